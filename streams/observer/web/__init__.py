"""Serves the views, the pages and the exports over HTTP."""
