"""The one reader of users' reviews: export files, store feeds and web pages."""
