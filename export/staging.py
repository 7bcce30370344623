"""Writes a serving bundle beside its place, so that a failure leaves an old one whole."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from insightnet.errors import InsightNetError
from insightnet.model.bundle import ADD_ONS, MANIFEST, PROBE


@contextmanager
def staged_bundle(out: Path) -> Iterator[Path]:
    """An empty folder, whose files take the place of the bundle in `out` if the block ends well."""
    is_bundle = (out / MANIFEST).exists() and (out / PROBE).exists()
    if out.exists() and not is_bundle and any(out.iterdir()):
        raise InsightNetError(f"{out} holds something other than a serving bundle: choose another")
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".staging-") as temporary:
        yield Path(temporary)
        out.mkdir(exist_ok=True)
        for stale in out.glob(ADD_ONS):
            stale.unlink()
        # Renaming leaves the old weights intact for a process that has them mapped.
        for file in sorted(Path(temporary).iterdir(), key=lambda file: file.name == MANIFEST):
            file.replace(out / file.name)
