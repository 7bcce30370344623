"""Reviews in other languages than English: telling the language, and reading them."""
