"""Alerts: a topic's negative share for a product has jumped above its own history."""
