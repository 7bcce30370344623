"""The answers of the API. Each is a function of the store and a query, with no HTTP in it."""
