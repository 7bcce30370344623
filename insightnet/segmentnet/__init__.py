"""SegmentNet (InsightNet, section 4.3): insights on any taxonomy, with no training."""
