"""The stateless role: reviews in, insight events out."""
