"""Manifests, and the code that writes the dashboard."""
