"""Gives a topic its stable id."""

from collections.abc import Container
from itertools import count

from insightnet.events import digest
from insightnet.taxonomy import topic_key


def new_id(name: str, taken: Container[str] = ()) -> str:
    """It comes from the first name, so a second build gives the same one.

    The prefix keeps a spreadsheet from reading it as a number.
    """
    ids = (f"t-{digest([topic_key(name), attempt])[:10]}" for attempt in count())
    return next(found for found in ids if found not in taken)
