"""Trains a complaint or suggestion detector on a two-class file."""
