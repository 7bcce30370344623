"""The records of the rollouts topic, and what follows from them: which bundle and taxonomy rule."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Annotated, Literal

import msgspec

from insightnet.events import MAX_GENERATION
from insightnet.taxonomy import Taxonomy, Topic


class Release(msgspec.Struct, frozen=True, kw_only=True):
    """A bundle, as it was when it was rolled out."""

    bundle: str | None
    """An absolute path, or `owner/name@commit` on the hub. Null is the shipped bundle."""
    digest: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$", max_length=64)]
    """SHA-256 of the manifest, which holds that of every other file."""
    model: str
    """The `model` of its events."""
    engine: str = "t5"
    topics: tuple[Topic, ...]
    """Its taxonomy without keywords, so that those who count need no bundle."""

    def __post_init__(self) -> None:
        self.taxonomy  # noqa: B018 (raises if the topics make none)

    @property
    def taxonomy(self) -> Taxonomy:
        return Taxonomy(self.topics)


class Rollout(msgspec.Struct, frozen=True, kw_only=True, tag="rollout"):
    """From here on, `release` is the one to serve. A worker writes `start` for the model that it
    was started with, which rules only until the first `rollout`."""

    format: Literal[1]
    action: Literal["start", "rollout", "rollback"]
    at: datetime
    generation: Annotated[int, msgspec.Meta(ge=0, le=MAX_GENERATION)]
    release: Release


class Report(msgspec.Struct, frozen=True, kw_only=True, tag="report"):
    """A worker has switched to a rollout, or has failed to."""

    format: Literal[1]
    at: datetime
    generation: int
    host: str
    error: str | None


@dataclass(frozen=True)
class History:
    rollouts: tuple[Rollout, ...] = ()
    """Those that took effect, the oldest first."""
    stack: tuple[Rollout, ...] = ()
    """The one in force, and before it those that rollbacks would return to."""
    reports: tuple[Report, ...] = ()
    """Each host's last on the one in force."""

    @property
    def current(self) -> Rollout | None:
        return self.stack[-1] if self.stack else None

    @property
    def is_rolled_out(self) -> bool:
        """Whether the topic says what to serve, and not each worker's own settings."""
        return bool(self.stack) and self.stack[-1].action != "start"

    @property
    def generation(self) -> int:
        return max((rollout.generation for rollout in self.rollouts), default=0)

    def after(self, entries: Iterable[Rollout | Report]) -> "History":
        history = self
        for entry in entries:
            if isinstance(entry, Rollout):
                history = history._after_rollout(entry)
            elif history.current and entry.generation == history.current.generation:
                others = (report for report in history.reports if report.host != entry.host)
                history = replace(history, reports=(*others, entry))
        return history

    def _after_rollout(self, new: Rollout) -> "History":
        is_repeat = any((new.at, new.release) == (old.at, old.release) for old in self.rollouts)
        if is_repeat or (new.action == "start" and self.is_rolled_out):
            return self
        if new.action != "start":
            # Two commands that ran at once may have chosen the same.
            generation = max(new.generation, self.generation + 1)
            new = msgspec.structs.replace(new, generation=generation)
        below = {"start": (), "rollout": self.stack, "rollback": self.stack[:-2]}[new.action]
        return History((*self.rollouts, new), (*below, new))

    @cached_property
    def taxonomy(self) -> Taxonomy | None:
        """The one to count by. It also knows the names that other releases gave its topics, so
        what a model found before it was rolled back joins its topic's history."""
        if not self.current:
            return None
        taxonomy = self.current.release.taxonomy
        aliases: dict[int, set[str]] = defaultdict(set)
        for topic in {topic for rollout in self.rollouts for topic in rollout.release.topics}:
            origins = {taxonomy.successor(former, former) for former in topic.formerly} - {None}
            if len(origins) == 1 and taxonomy.successor(topic.l3, topic.id) is None:
                aliases[origins.pop() or 0].add(topic.l3)
        return Taxonomy(
            replace(topic, formerly=(*topic.formerly, *sorted(aliases[index])))
            for index, topic in enumerate(taxonomy.topics)
        )
