"""Makes what serves other languages: the heads, the encoder's graph and the word tables."""
