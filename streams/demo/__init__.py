"""The demo: a broker, a worker, a producer and a reader in one process."""

from pathlib import Path

SAMPLE_REVIEWS = Path(__file__).parent / "sample_reviews.jsonl"
