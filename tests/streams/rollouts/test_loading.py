import shutil
from datetime import UTC, datetime

import pytest

from insightnet.cli.settings import ModelSettings
from insightnet.errors import InsightNetError
from insightnet.model.bundle import WEIGHTS
from streams.rollouts import bundles
from streams.rollouts.history import History, Rollout
from streams.rollouts.loading import Loader, try_out
from streams.settings import InferSettings


def rolled_out(folder):
    release = try_out(str(folder))
    return Rollout(format=1, action="rollout", at=datetime.now(UTC), generation=7, release=release)


def test_a_worker_starts_on_the_last_rollout_that_it_can_verify(edited_bundle, tmp_path):
    first, second = tmp_path / "a" / "model", tmp_path / "b" / "model"
    kept = edited_bundle(first, "kept").model_id
    edited_bundle(second, "lost")
    history = History().after([rolled_out(first), rolled_out(second)])
    edited_bundle(second, "exported-since")
    shutil.rmtree(bundles.shared_store(str(second)))
    (damaged,) = bundles.shared_store(str(first)).iterdir()
    (damaged / WEIGHTS).write_bytes(b"")

    (unwritable := tmp_path / "file").touch()
    loader = Loader(ModelSettings(), InferSettings(), unwritable / "bundles")
    with pytest.raises(InsightNetError, match="no longer the bundle that was rolled out"):
        loader.load(history.current)
    net = loader.first(history).scorer.net
    assert (net.model_id, net.generation) == (kept, 7)


def test_a_store_keeps_the_copies_that_were_used_last(edited_bundle, tmp_path, monkeypatch):
    monkeypatch.setattr(bundles, "KEPT_COPIES", 2)
    store = tmp_path / "store"
    a, _, _, c = (
        bundles.keep_copy(edited_bundle(tmp_path / "model", name).folder, store) for name in "abac"
    )
    assert set(store.iterdir()) == {a, c}
