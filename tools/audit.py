"""Compares what is in Kafka with an independent recount of what was sent."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from streams.settings import TopicSettings
from tools import recount
from tools.outside_client import OutsideClient, Stored
from tools.worker_process import wait_for


class Audit(NamedTuple):
    records_without_event: int
    wrong_windows: int
    windows: int
    events: int

    @property
    def is_exact(self) -> bool:
        return not (self.records_without_event or self.wrong_windows)


def audit(
    client: OutsideClient, topics: TopicSettings, sent: Sequence[Stored], seconds: float = 90
) -> Audit:
    """Waits for both groups to commit everything, and then up to `seconds` for counts to agree."""
    for role, topic in (("infer", topics.reviews_topic), ("count", topics.insights_topic)):
        wait_until_committed(client, f"{topics.group}-{role}", topic, max(90, len(sent) / 20))
    events = [record.json for record in client.read(topics.insights_topic)]
    winners, missing = recount.winning_events(sent, events)
    expected = recount.recount(winners)
    deadline = time.monotonic() + seconds
    while True:
        found = recount.published(record.json for record in client.read(topics.counts_topic))
        wrong = recount.wrong_windows(expected, found)
        if not wrong or missing or time.monotonic() > deadline:
            return Audit(missing, len(wrong), len(expected), len(events))
        time.sleep(1)


def wait_until_committed(client: OutsideClient, group: str, topic: str, seconds: float) -> None:
    wait_for(lambda: not client.lag(group, topic), f"{group} to catch up", seconds)
