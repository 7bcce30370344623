"""Where ledgers live on disk, and when one found there can be trusted."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import filelock

from insightnet.events import digest
from streams.count.changelog import Header
from streams.count.ledger import Ledger
from streams.count.windows import parse_sizes
from streams.kafka.reader import Offsets
from streams.settings import CountSettings

log = logging.getLogger(__name__)

LEDGER_LAYOUT = 2
"""Part of a ledger's folder name. A new layout starts a new ledger, which the changelog fills."""


@contextmanager
def claim_folder(state_dir: Path) -> Iterator[Path]:
    """The first numbered folder that no other worker holds, so workers may share a --state-dir."""
    for number in count():
        folder = state_dir / str(number)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(folder / "lock").acquire(blocking=False)
        except filelock.Timeout:
            continue
        with lock:
            yield folder
        return


def open_ledger(
    claimed: Path, partition: int, header: Header, settings: CountSettings, ends: Offsets
) -> Ledger:
    """Starts anew unless the ledger on disk is of this changelog and these windows."""
    sizes, live_seconds = parse_sizes(settings.windows), settings.alert_max_age_hours * 3600
    folder = claimed / f"partition-{partition}-{digest([LEDGER_LAYOUT, header.id, sizes])}"
    for other in set(claimed.glob(f"partition-{partition}-*")) - {folder}:
        shutil.rmtree(other)
    ledger = Ledger(folder, sizes, live_seconds)
    if all(ledger.position(place.topic) <= end for place, end in ends.items()):
        return ledger
    log.warning("state is ahead of its topics; rebuilding", extra={"partition": partition})
    ledger.close()
    shutil.rmtree(folder)
    return Ledger(folder, sizes, live_seconds)
