"""Structured insights from customer reviews: topic, polarity and the exact words."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from insightnet.api import InsightNet
    from insightnet.errors import InsightNetError, InvalidReviewError
    from insightnet.events import Insight, InsightEvent
    from insightnet.reading.sources import read_reviews
    from insightnet.review import Review

__all__ = [
    "Insight",
    "InsightEvent",
    "InsightNet",
    "InsightNetError",
    "InvalidReviewError",
    "Review",
    "read_reviews",
]

_MODULES = {
    "Insight": "events",
    "InsightEvent": "events",
    "InsightNet": "api",
    "InsightNetError": "errors",
    "InvalidReviewError": "errors",
    "Review": "review",
    "read_reviews": "reading.sources",
}


def __getattr__(name: str) -> object:
    """Loads on first use, so that `insightnet --help` doesn't wait for ONNX Runtime."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
