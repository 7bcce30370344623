"""The commands that use a broker."""
