"""The labelled files that an export is checked on, when none is given."""

from pathlib import Path

HELD_OUT = "held-out.jsonl"
"""In a checkpoint: the reviews that its training never saw. No bundle holds any review."""
PRECISION_CHECK = "precision-check.jsonl"
"""Those, filled up with others: on a small set, a single flipped answer would fail the gate."""
GATE_REVIEWS = Path(__file__).with_name("gate_reviews.jsonl")
"""Invented reviews on the shipped taxonomy, for a checkpoint that brings none."""
