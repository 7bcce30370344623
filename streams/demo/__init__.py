"""The demo: a broker, a worker, a producer and a reader in one process."""

from pathlib import Path

SAMPLE_REVIEWS = Path(__file__).parent / "sample_reviews.jsonl"
HISTORY_REVIEWS = Path(__file__).parent / "history_reviews.jsonl"
"""More reviews of two of the samples' products, so that each has a past for alerts to go by."""
