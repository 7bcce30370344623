"""A seeded fault run on Apache Kafka, which ends with an independent recount."""

import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import click

from streams.settings import TopicSettings
from tools.audit import Audit, audit
from tools.local_kafka import LocalKafka
from tools.outside_client import OutsideClient, Stored
from tools.worker_process import WorkerProcess, wait_for
from tools.workload import unruly_records

TOPICS = TopicSettings()
ROLES = ("infer", "count", "all")
SESSION_SECONDS = 10
HASTY_SHARE = 0.3
"""How often the next fault comes before the group has got over this one."""


class Result(NamedTuple):
    audit: Audit
    records: int
    resume_seconds: list[float]
    """For each kill of an inferring worker that no other fault overlapped: the time until every
    partition of reviews had a new event."""


class Cluster:
    """A broker and one worker of each role. Its public methods are the faults."""

    def __init__(self, folder: Path, kafka: LocalKafka, rng: random.Random, module: str) -> None:
        self._folder = folder
        self._kafka = kafka
        self._rng = rng
        self._module = module
        self._numbers = count()
        self.workers = {role: self._start(role, role) for role in ROLES}

    def kill(self, name: str) -> None:
        self.workers[name].kill()
        self.workers[name] = self._start(name, name)

    def lose_state(self) -> None:
        self.workers["count"].kill()
        shutil.rmtree(self._folder / "state-count")
        self.workers["count"] = self._start("count", "count")

    def join(self) -> None:
        self.workers["guest"] = self._start("guest", "all")
        self.workers["guest"].wait_until_ready()

    def leave(self) -> None:
        if status := (guest := self.workers.pop("guest")).terminate():
            raise RuntimeError(f"SIGTERM gave exit status {status}: see {guest.log}")

    def freeze(self) -> None:
        """Long enough for the others to take over its partitions and count on."""
        self.workers["all"].freeze()
        time.sleep(2 * SESSION_SECONDS + self._rng.uniform(0, 3))
        self.workers["all"].thaw()

    def restart_broker(self) -> None:
        self._kafka.kill()
        time.sleep(self._rng.uniform(2, 8))
        self._kafka.start()

    def check_alive(self) -> None:
        for worker in self.workers.values():
            if worker.process.poll() is not None:
                raise RuntimeError(f"a worker stopped by itself:\n{worker.log.read_text()[-3000:]}")

    def _start(self, name: str, role: str) -> WorkerProcess:
        return WorkerProcess(
            self._folder / f"worker-{next(self._numbers)}-{name}.log",
            *("--broker", self._kafka.address, "--role", role),
            *("--state-dir", self._folder / f"state-{name}"),
            module=self._module,
        )


def run(
    folder: Path, *, seed: int, reviews: int, kills: int, acknowledge_early: bool = False
) -> Result:
    rng = random.Random(seed)
    records = unruly_records(rng, reviews)
    faults = _plan(rng, kills, only_kills=acknowledge_early)
    module = "benchmarks.acknowledging_early" if acknowledge_early else "insightnet"
    sent: list[Stored] = []
    resume_seconds = []
    with LocalKafka(folder / "kafka") as kafka:
        client = OutsideClient(kafka.address)
        cluster = Cluster(folder, kafka, rng, module)
        try:
            for worker in cluster.workers.values():
                worker.wait_until_ready()
            was_calm = True
            for index, fault in enumerate(faults):
                # Most of this fault's share is in progress when it strikes. The rest comes after.
                share = records[index :: len(faults)]
                sent += client.send(TOPICS.reviews_topic, share[60:])
                time.sleep(rng.uniform(0.2, 2.5))
                click.echo(f"{index + 1}/{len(faults)}: {fault}", err=True)
                name, _, target = fault.partition(" ")
                strike: Callable[..., None] = getattr(cluster, name)
                strike(*target.split())
                struck_at, ends = time.time(), client.ends(TOPICS.insights_topic)
                sent += (after := client.send(TOPICS.reviews_topic, share[:60]))
                is_hasty = rng.random() < HASTY_SHARE
                if is_hasty:
                    time.sleep(rng.uniform(0, SESSION_SECONDS + 2))
                else:
                    resumed_at = _await_events(client, ends, after, struck_at)
                    if was_calm and target in ("infer", "all"):
                        resume_seconds.append(resumed_at - struck_at)
                was_calm = not is_hasty
                cluster.check_alive()
            result = Result(audit(client, TOPICS, sent), len(sent), resume_seconds)
            cluster.check_alive()
            return result
        finally:
            for worker in cluster.workers.values():
                worker.kill()


def _plan(rng: random.Random, kills: int, *, only_kills: bool) -> list[str]:
    faults = [f"kill {ROLES[number % len(ROLES)]}" for number in range(kills)]
    if only_kills:
        return faults
    faults += ["lose_state", "freeze", "restart_broker"]
    rng.shuffle(faults)
    for _ in range(1 + kills // 10):
        # A guest leaves before the next one joins.
        first = max((i + 1 for i, fault in enumerate(faults) if fault == "leave"), default=0)
        joins = rng.randint(first, (first + len(faults)) // 2)
        faults.insert(joins, "join")
        faults.insert(joins + rng.randint(1, 3), "leave")
    return faults


def _await_events(
    client: OutsideClient, starts: dict[int, int], waiting: list[Stored], since: float
) -> float:
    """When each partition with `waiting` reviews has had an event made after `since`."""
    first_at: dict[int, float] = {}

    def all_resumed() -> bool:
        for event in client.read(TOPICS.insights_topic, starts):
            starts[event.partition] = event.offset + 1
            if (made_at := event.timestamp_ms / 1000) > since:
                source = event.json["source"]["partition"]
                first_at[source] = min(made_at, first_at.get(source, made_at))
        return first_at.keys() >= {record.partition for record in waiting}

    wait_for(all_resumed, "inference to resume", 180)
    return max(first_at.values())


@click.command(help=__doc__)
@click.option("--seed", default=1)
@click.option("--reviews", default=20_000)
@click.option("--kills", default=20)
@click.option("--acknowledge-early", is_flag=True, help="Plant a fault, which the check must find.")
@click.option("--keep", type=Path, help="A new folder in which to keep the logs and the topics.")
def main(seed: int, reviews: int, kills: int, acknowledge_early: bool, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory(prefix="chaos-") as temporary:
        folder = (keep or Path(temporary)).resolve()
        checked, records, resumed = run(
            folder, seed=seed, reviews=reviews, kills=kills, acknowledge_early=acknowledge_early
        )
    click.echo(f"{records:,} records of {reviews:,} reviews gave {checked.events:,} events")
    click.echo(f"records without an event: {checked.records_without_event:,}")
    click.echo(f"wrong windows: {checked.wrong_windows:,} of {checked.windows:,}")
    click.echo(f"seconds until inference resumed: {', '.join(f'{s:.1f}' for s in resumed)}")
    sys.exit(0 if checked.is_exact else 1)


if __name__ == "__main__":
    main()
