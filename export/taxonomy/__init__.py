"""Builds, checks and grows a taxonomy (InsightNet, section 4.2)."""
