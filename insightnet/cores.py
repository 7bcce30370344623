"""How many cores this process can keep busy."""

import math
import os
from contextlib import suppress
from pathlib import Path

_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def usable_cores(root: Path = Path("/")) -> int:
    """The fewest that its affinity and the CPU quota of its cgroup, or of one above it, allow."""
    has_affinity = hasattr(os, "sched_getaffinity")
    limits = [len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1]
    mount, own = root / "sys/fs/cgroup", Path()
    with suppress(OSError, IndexError):
        own = Path((root / "proc/self/cgroup").read_text().split("0::/")[1].strip())
    for group in (own, *own.parents):
        for files in _QUOTA_FILES:
            # Without a quota there is no such file, or it says "max" or -1.
            with suppress(OSError, ValueError):
                written = " ".join((mount / group / name).read_text() for name in files)
                quota, period = map(int, written.split())
                limits += [math.ceil(quota / period)] if quota > 0 else []
    return min(limits)
