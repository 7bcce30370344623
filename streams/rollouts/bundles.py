"""Names a bundle for good, and keeps copies of it, since the next export may overwrite a folder."""

import logging
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from insightnet.api import InsightNet
from insightnet.errors import InsightNetError
from insightnet.model.bundle import DEFAULT_BUNDLE, MANIFEST, find_bundle, load_bundle, sha256
from streams.rollouts.history import Release

log = logging.getLogger(__name__)

KEPT_COPIES = 8


def locate(name: str | None) -> tuple[str | None, Path]:
    """The name under which any worker finds the same bundle, and its checked folder here."""
    folder = find_bundle(name).folder
    if name is None:
        return None, folder
    if folder == Path(name):
        # Links stay unresolved, as a volume's own folders may be elsewhere on another host.
        return os.path.abspath(folder), folder  # noqa: PTH100
    return f"{name.partition('@')[0]}@{folder.name}", folder


def release_of(net: InsightNet, name: str | None, engine: str) -> Release:
    topics = tuple(replace(topic, keywords=()) for topic in net.engine.taxonomy.topics)
    digest = sha256(net.bundle.folder / MANIFEST)
    return Release(bundle=name, digest=digest, model=net.model_id, engine=engine, topics=topics)


def find_release(release: Release, store: Path) -> Path:
    """A folder with the very bundle of `release`: a copy in `store`, where one can be made."""
    if release.bundle is None:
        return DEFAULT_BUNDLE
    shared = shared_store(release.bundle)
    copies = (folder / release.digest for folder in (store, shared) if folder)
    source = next(filter(_is_whole, copies), None) or find_bundle(release.bundle).folder
    if sha256((folder := keep_copy(source, store)) / MANIFEST) != release.digest:
        raise InsightNetError(f"{release.bundle} is no longer the bundle that was rolled out")
    # After a rollback to the model that it began with, a worker may hold the only copy.
    if shared and os.access(shared.parent, os.W_OK):
        keep_copy(folder, shared)
    return folder


def shared_store(name: str | None) -> Path | None:
    """Beside a rolled-out folder, so that workers which see the one see the other."""
    return Path(name).parent / ".insightnet-bundles" if name and Path(name).is_absolute() else None


def keep_copy(source: Path, store: Path) -> Path:
    """Returns the copy, which is named by its digest, or `source` if `store` can't be written."""
    try:
        if not _is_whole(copy := store / sha256(source / MANIFEST)):
            copy = _copy(source, store)
    except OSError as error:
        log.warning("can't keep a copy of the bundle", extra={"cause": str(error)})
        return source
    with suppress(OSError):  # Workers may share a store, and another user may have made it.
        copy.touch()
        kept = sorted(store.glob("[0-9a-f]" * 64), key=lambda folder: -folder.stat().st_mtime)
        for old in kept[KEPT_COPIES:]:
            shutil.rmtree(old)
    return copy


def _copy(source: Path, store: Path) -> Path:
    store.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=store, prefix=".copy-") as temporary:
        (staging := Path(temporary) / "bundle").mkdir()
        for name in (MANIFEST, *load_bundle(source).manifest.sha256):
            shutil.copyfile(source / name, staging / name)
        load_bundle(staging)  # The source may have changed meanwhile.
        if not _is_whole(copy := store / sha256(staging / MANIFEST)):
            shutil.rmtree(copy, ignore_errors=True)
            staging.rename(copy)
    return copy


def _is_whole(copy: Path) -> bool:
    try:
        load_bundle(copy)
    except InsightNetError:
        return False
    return sha256(copy / MANIFEST) == copy.name
