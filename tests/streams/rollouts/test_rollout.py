import dataclasses
import json
import os
import random

import pytest

from insightnet.model.bundle import graph_name, seal_bundle
from tools.local_hub import COMMIT, local_hub
from tools.worker_process import wait_for
from tools.workload import unruly_records


def await_serving(worker, model):
    wait_for(lambda: worker.metric("insightnet_model_info", model=model), f"the model {model}")


def fastener(topic):
    renamed = dataclasses.replace(topic, l3="fastener", formerly=("zipper",))
    return renamed if topic.l3 == "zipper" else topic


@pytest.mark.kafka
def test_a_folder_that_is_exported_over_rolls_out_and_back_under_load(
    kafka_site, edited_bundle, cli, tmp_path
):
    site, folder = kafka_site, tmp_path / "model"
    old = edited_bundle(folder, "old").model_id
    worker = site.start("--model", folder, "--partitions", 2)
    new = edited_bundle(folder, "new").model_id
    records, sent = iter(unruly_records(random.Random(3), 3000)), []

    def switch(*command, to):
        cli("model", *command, *site.flags)
        while not worker.metric("insightnet_model_info", model=to):
            sent.extend(site.publish([next(records) for _ in range(5)]))
        sent.extend(site.publish([next(records) for _ in range(20)]))

    sent.extend(site.publish([next(records) for _ in range(20)]))
    switch("rollout", folder, to=new)
    assert "already rolled out" in cli("model", "rollout", folder, *site.flags).stderr
    edited_bundle(folder, "never-rolled-out")
    assert "leave out --model" in cli("reprocess", "--model", folder, *site.flags, status=1).stderr
    # A worker on a new host has no copy of its own.
    other = site.start("--model", folder, "--role", "infer", "--state-dir", tmp_path / "other")
    assert [entry["model"] for entry in other.logged("serving")] == [new]
    assert other.terminate() == 0
    switch("rollback", to=old)

    assert site.assert_exact(sent).events == len(sent)
    generations = sorted({(event["rank"][-12:], event["model"]) for event in site.events(1)})
    assert [model for _, model in generations] == [old, new, old]
    assert f"by {old}" in cli("reprocess", *site.flags).stderr
    assert f"in force: {old}" in cli("model", "status", *site.flags).stdout
    assert "no earlier model" in cli("model", "rollback", *site.flags, status=1).stderr


def test_a_missing_bundle_leaves_the_old_serving_and_a_rename_keeps_its_history(
    site, edited_bundle, review, cli, tmp_path, net
):
    worker = site.start()
    site.publish([review(1), review(2)])
    site.await_negative({"zipper": 2})
    folder = tmp_path / "volume" / "model"
    new = edited_bundle(folder, "new", fastener).model_id
    worker.freeze()
    cli("model", "rollout", folder, *site.flags)
    folder.parent.rename(tmp_path / "unmounted")
    worker.thaw()

    wait_for(lambda: worker.logged("rollout failed"), "the failure")
    assert worker.metric("insightnet_rollout_failures_total") > 0
    assert worker.metric("insightnet_rollout_pending") == 1
    site.publish([review(3)])
    site.await_negative({"fastener": 3})
    assert {event["model"] for event in site.events(3)} == {net.model_id}
    assert "failed: " in cli("model", "status", *site.flags, status=1).stdout

    (tmp_path / "unmounted").rename(folder.parent)
    await_serving(worker, new)
    assert worker.metric("insightnet_rollout_pending") == 0
    cli("model", "rollback", *site.flags)
    await_serving(worker, net.model_id)
    site.await_negative({"zipper": 3})


@pytest.mark.parametrize("site", ["in-process"], indirect=True)
def test_a_bundle_that_does_not_run_is_not_rolled_out(site, edited_bundle, cli, tmp_path):
    bundle = edited_bundle(tmp_path / "model", "broken")
    (bundle.folder / graph_name("decoder", "int8")).write_bytes(b"no graph")
    rollout = ("model", "rollout", bundle.folder, *site.flags)
    assert "checksum" in cli(*rollout, status=1).stderr
    seal_bundle(bundle.folder, bundle.manifest)
    assert "can't be loaded" in cli(*rollout, status=1).stderr
    assert "there is no topic" in cli("model", "status", *site.flags, status=1).stderr


@pytest.mark.kafka
def test_a_hub_name_is_pinned_to_its_commit(kafka_site, edited_bundle, cli, tmp_path):
    site, bundle = kafka_site, edited_bundle(tmp_path / "model", "from-hub")
    with local_hub("acme/reviews", bundle.folder) as url:

        def variables(cache):
            return {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / cache), "HF_HUB_OFFLINE": "0"}

        here = {"env": os.environ | variables("here")}
        # This opens the weights through the cache's symbolic links.
        event = cli("analyze", "-", "--model", "acme/reviews", input='{"text": "Leaks."}', **here)
        assert json.loads(event.stdout)["model"] == bundle.model_id
        cli("model", "rollout", "acme/reviews", *site.flags, **here)
        assert "hub" in cli("model", "rollout", "acme/none", *site.flags, status=1, **here).stderr
        worker = site.start("--role", "infer", environment=variables("there"))
        await_serving(worker, bundle.model_id)
    entry = json.loads(cli("model", "status", "--json", *site.flags).stdout)
    assert entry["release"]["bundle"] == f"acme/reviews@{COMMIT}"
