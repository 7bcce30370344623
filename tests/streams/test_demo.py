import json

import pytest
from confluent_kafka.admin import AdminClient

from streams.demo.broker import RETAINED_BYTES
from tools import recount
from tools.workload import SAMPLES


def saved(folder, name):
    return [json.loads(line) for line in (folder / f"{name}.jsonl").read_bytes().splitlines()]


def assert_counts_equal_a_recount(folder):
    expected = recount.recount(saved(folder, "insights"))
    assert recount.published(saved(folder, "topic-counts")) == expected


def test_plays_the_samples(cli, tmp_path):
    shown = cli("demo", "--out", "out", cwd=tmp_path).stdout
    assert f"{len(SAMPLES)} events and 0 dead letters" in shown
    assert "tent-wisp" in shown
    assert "zipper" in shown
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len(saved(tmp_path / "out", "insights")) == len(SAMPLES)
    assert_counts_equal_a_recount(tmp_path / "out")


def test_loses_nothing_of_a_file_larger_than_the_broker_keeps(cli, tmp_path, review):
    padding = {"padding": "x" * 40_000}
    reviews = [review(n, metadata=padding) for n in range(5 * RETAINED_BYTES // 40_000)]
    lines = [*map(json.dumps, reviews), "not json", "{}", *["x" * 3_000_000] * 12]
    (path := tmp_path / "large.jsonl").write_text("\n".join(lines))
    cli("demo", path, "--out", tmp_path, status=1)
    assert len(saved(tmp_path, "rejects")) == 14

    assert len(saved(tmp_path, "insights")) == len(reviews)
    assert_counts_equal_a_recount(tmp_path)
    letters = sorted((row["reason"], row["truncated"]) for row in saved(tmp_path, "dead-letters"))
    assert letters == [("missing_id", False), ("not_json", False), *[("too_large", True)] * 12]


def test_an_empty_file_ends_cleanly(cli):
    assert "0 records in" in cli("demo", "-", input="").stdout


@pytest.mark.kafka
def test_leaves_no_topic_on_a_real_broker(cli, kafka, tmp_path):
    cli("demo", "--broker", kafka.address, "--out", tmp_path)
    assert len(saved(tmp_path, "insights")) == len(SAMPLES)
    assert_counts_equal_a_recount(tmp_path)
    admin = AdminClient({"bootstrap.servers": kafka.address})
    assert not [topic for topic in admin.list_topics(timeout=10).topics if "demo" in topic]
