"""Grows a taxonomy by the new topics that a model reports."""
