"""Finds what is wrong in a taxonomy, and how well it fits reviews."""
