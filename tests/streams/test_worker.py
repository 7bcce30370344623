"""One suite for the worker, run against the in-process broker and against Apache Kafka."""

import json
import random
import shutil
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise

import jsonschema
import psutil
import pytest

from insightnet.review import MAX_RECORD_BYTES
from streams.contract import documents
from tools.local_site import review_page
from tools.worker_process import wait_for
from tools.workload import SAMPLES, unruly_records

FAULTY = "tests.streams.faulty_worker"


def test_counts_are_exact_and_events_follow_the_contract(site):
    worker = site.start()
    sent = site.publish(unruly_records(random.Random(1), 200))
    assert site.assert_exact(sent).events == len(sent)

    events = site.read(site.topics.insights_topic, len(sent))
    counts = site.read(site.topics.counts_topic, 1)
    for name, records in (("review", sent), ("insight-event", events), ("window-counts", counts)):
        validator = jsonschema.Draft202012Validator(documents()[f"{name}.schema.json"])
        for record in records:
            validator.validate(record.json)
    for event in events:
        assert event.key.decode() == event.json["product_id"]
        assert event.headers["ce_id"].decode() == event.json["event_id"]
        assert event.headers["ce_specversion"] == b"1.0"
    # librdkafka's murmur2, which is Java's, puts the same keys in the same partitions.
    placed = site.client.send_keyed(site.topics.insights_topic, [(e.key, e.value) for e in events])
    assert [record.partition for record in placed] == [event.partition for event in events]

    wait_for(lambda: worker.metric("insightnet_counted_events_total") == 2 * len(sent), "repeats")
    site.assert_exact(sent)
    assert worker.metric("insightnet_reviews_total") == len(sent)
    assert worker.metric("insightnet_batch_size_sum", role="infer") == len(sent)
    assert worker.metric("insightnet_end_to_end_seconds_count", role="infer") == len(sent)
    for stage in (
        "parse",
        "segment",
        "encode",
        "topics",
        "polarities",
        "verbatims",
        "send",
        "count",
    ):
        assert worker.metric("insightnet_stage_seconds_sum", stage=stage) > 0
    insights = [i for event in events for i in event.json["insights"] if i["status"] != "new"]
    assert worker.metric("insightnet_insight_confidence_count") == len(insights)
    assert worker.metric("insightnet_review_outcomes_total") == len(sent)
    assert worker.metric("insightnet_feature_blocked") == 0
    assert "insightnet_consumer_lag{" in worker.get("/metrics")[1]
    wait_for(lambda: worker.metric("insightnet_consumer_lag") == 0, "no lag")


def test_bad_records_are_dead_lettered_and_the_stream_goes_on(site, review):
    worker = site.start()
    huge = json.dumps(review("huge", "SECRET " * 140_000)).encode()
    bad = {b"SECRET {": "not_json", b'{"text": "SECRET"}': "missing_id", huge: "too_large"}
    bad |= {None: "no_value", b'"\xff"': "not_json"}
    refused = site.publish(bad, key=b"k")
    good = site.publish([review("empty", ""), review("fine", "SECRET. It leaks.")], key=b"k")

    letters = sorted(site.letters(len(bad)), key=lambda letter: int(letter.headers["offset"]))
    for letter, record, reason in zip(letters, refused, bad.values(), strict=True):
        is_cut = len(record.value or b"") > MAX_RECORD_BYTES
        assert letter.headers["reason"].decode() == reason
        assert letter.headers["topic"].decode() == site.topics.reviews_topic
        assert int(letter.headers["partition"]) == record.partition
        assert int(letter.headers["offset"]) == record.offset
        assert letter.headers["truncated"] == (b"true" if is_cut else b"false")
        assert (letter.key, letter.value) == (b"k", (record.value or b"")[:900_000])
    site.assert_exact(good)
    assert {e["review_id"]: len(e["insights"]) for e in site.events(2)} == {"empty": 0, "fine": 1}
    assert worker.metric("insightnet_dead_letters_total", reason="not_json") == 2
    assert len(worker.logged("dead letter")) == len(bad)
    assert "SECRET" not in worker.log.read_text()


@pytest.mark.parametrize("site", ["in-process"], indirect=True)
def test_without_the_hub_english_is_served_and_other_languages_are_kept(site, review, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "INSIGHTNET_LANGUAGES": "en,vi"}
    worker = site.start(environment=offline)
    assert worker.logged("other languages go to dead letters")
    foreign = [review("vi", "Khóa kéo bị hỏng.", language="vi"), review("de", language="de")]
    site.publish([review(1), *foreign, review(2)], key=b"k")
    assert [letter.headers["reason"] for letter in site.letters(1)] == [b"model_unavailable"]
    assert sorted(event["review_id"] for event in site.events(3)) == ["1", "2", "de"]
    languages = "insightnet_review_languages_total"
    assert worker.metric(languages, language="de", supported="false") == 1
    assert worker.metric(languages, language="en", supported="true") == 2


def test_a_window_is_published_at_most_once_a_second_and_at_last_as_empty(site, review):
    site.start("--windows", "1d")
    for number in range(25):
        site.publish([review(number)])
        site.events(number + 1)
    site.publish([review(number, deleted=True) for number in range(25)])
    topic = site.topics.counts_topic
    wait_for(lambda: site.read(topic, 2)[-1].json["reviews"] == 0, "the window to empty")

    values = site.read(topic, 2)
    assert {value.key for value in values} == {b'["tent","1d","2026-03-01T00:00:00Z"]'}
    assert min(b.timestamp_ms - a.timestamp_ms for a, b in pairwise(values)) >= 999
    assert [values[-1].json[name] for name in ("topics", "l2", "l1")] == [[], [], []]


def test_sigterm_drains_and_nothing_is_sent_twice(site):
    worker = site.start()
    sent = site.publish(SAMPLES * 3)
    site.events(1)
    assert worker.terminate() == 0
    unread = site.client.lag(f"{site.prefix}-infer", site.topics.reviews_topic)
    assert len(site.events(1)) == len(sent) - unread
    site.start()
    assert site.assert_exact(sent).events == len(sent)


def test_counts_survive_a_kill_and_a_lost_state_folder(site):
    records = unruly_records(random.Random(2), 300)
    worker = site.start()
    sent = site.publish(records[:200])
    site.assert_exact(sent)
    sent += site.publish(records[200:300])
    worker.kill()
    shutil.rmtree(site.folder / "state")
    sent += site.publish(records[300:])
    site.start()
    site.assert_exact(sent)


def test_a_stale_count_is_repaired_and_a_misplaced_event_refused(site, review):
    site.start()
    sent = site.publish([review(1), review(2)])
    site.assert_exact(sent)
    count = site.read(site.topics.counts_topic, 1)[-1]
    stale = {**count.json, "reviews": 99}
    site.client.send(site.topics.counts_topic, [stale], key=count.key, partition=count.partition)
    event = site.read(site.topics.insights_topic, 1)[0]
    elsewhere = 0 if event.partition else 1
    site.client.send(site.topics.insights_topic, [event.value], key=event.key, partition=elsewhere)

    assert site.letters(1)[0].headers["reason"] == b"misplaced_event"
    site.assert_exact(sent)


def test_a_poisonous_review_is_isolated_and_can_be_replayed(site, review, cli):
    worker = site.start(module=FAULTY)
    sent = site.publish([review(n, "POISON" if n in (7, 8) else "It leaks.") for n in range(30)])
    assert [letter.headers["reason"] for letter in site.letters(2)] == [b"inference_failed"] * 2
    assert len(site.events(28)) == 28
    sent += site.publish([review(8, "Edited: it is very comfortable.")])
    site.events(29)
    assert worker.terminate() == 0
    assert "POISON" not in worker.log.read_text()

    site.start()
    assert "replayed 0" in cli("replay", *site.flags, "--reason", "not_json").stderr
    for _ in range(2):
        assert "replayed 2" in cli("replay", *site.flags).stderr
    # Review 7 counts once, and the replayed review 8 doesn't undo its edit.
    site.assert_exact(sent)


def test_a_fault_in_every_review_stops_the_worker_and_loses_nothing(site, review):
    worker = site.start(module=FAULTY)
    sent = site.publish([review(0, "BREAK"), *map(review, range(1, 10))], key=b"k")
    assert worker.process.wait(60) == 1
    assert "the model fails on every review" in worker.log.read_text()
    assert site.letters(0) == []
    site.start()
    site.assert_exact(sent)


def test_probes_listen_on_loopback_and_notice_a_stall(site, review):
    worker = site.start("--stall-seconds", 3, module=FAULTY, ready=False)
    assert worker.get("/readyz")[0] == 503
    worker.wait_until_ready()
    sockets = psutil.Process(worker.process.pid).net_connections()
    assert [s.laddr for s in sockets if s.status == "LISTEN"] == [("127.0.0.1", worker.port)]
    assert [worker.get(path)[0] for path in ("/healthz", "/table/", "/")] == [200, 404, 404]
    site.publish([review(1, "HANG")])
    wait_for(lambda: worker.get("/healthz")[0] == 503, "the stall to show", 30)


def test_reprocess_replaces_old_results_beside_live_traffic(site, review, cli):
    # The first results are of the titles alone, so that the second differ.
    site.start("--map", "text=title")
    sent = site.publish([review(n, title="Very comfortable") for n in range(20)])
    sent += site.publish([review(3, deleted=True)])
    site.assert_exact(sent)

    flags = (*site.flags, "--generation", 10**11)
    assert "scored 21 reviews" in cli("reprocess", *flags).stderr
    assert "scored 0 reviews" in cli("reprocess", *flags).stderr
    sent += site.publish([review("live", title="Very comfortable")])
    site.assert_exact(sent)
    weekly = defaultdict(list)
    for record in site.read(site.topics.counts_topic, 1):
        weekly[record.json["window"]].append(record.json)
    last = weekly["1w"][-1]
    faulted = {topic["l3"]: topic["negative"] for topic in last["topics"]}
    assert (last["reviews"], faulted["zipper"]) == (20, 19)


def test_publish_and_tail(site, review, cli):
    site.start("--no-event-text")
    lines = "\n".join([json.dumps(review(1, metadata={"name": "x"})), "oops"])
    assert "line 2" in cli("publish", "-", *site.flags, input=lines, status=1).stderr
    site.client.send(site.topics.reviews_topic, [b"oops"])
    site.events(1), site.letters(1)

    def tail(topic):
        return json.loads(cli("tail", topic, "--broker", site.broker, "--no-follow").stdout)

    event = tail(site.topics.insights_topic)
    assert (event["text"], event["metadata"]) == (None, {})
    assert event["insights"][0]["verbatims"] == [
        {"field": "text", "start": 0, "end": 16, "text": None}
    ]
    letter = tail(site.topics.dead_letters_topic)
    assert (letter["reason"], letter["value"]) == ("not_json", "oops")


def test_a_watch_publishes_only_what_is_new_and_outlasts_an_outage(site, shop, tmp_path):
    site.start()
    shop.pages["/mug"] = review_page(["It leaks."])
    arguments = ["publish", f"{shop.url}/mug", "--watch", "--interval", "1", *site.flags]
    with subprocess.Popen([sys.executable, "-m", "insightnet", *arguments], cwd=tmp_path) as watch:
        try:
            site.events(1)
            shop.pages["/mug"], asked = (503, {}, b""), shop.paths.count("/mug")
            wait_for(lambda: shop.paths.count("/mug") > asked, "another reading")
            shop.pages["/mug"] = review_page(["Very sturdy.", "It leaks."])
            assert sorted(event["text"] for event in site.events(2)) == [
                "It leaks.",
                "Very sturdy.",
            ]
        finally:
            watch.kill()
    assert len(site.read(site.topics.reviews_topic, 2)) == 2
