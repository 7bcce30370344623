"""Detectors that a user trained, which a bundle serves in place of its own heads."""
