import json

import pytest
from confluent_kafka.admin import AdminClient, ConfigResource, NewPartitions, NewTopic

from tools.worker_process import wait_for

pytestmark = pytest.mark.kafka


@pytest.fixture
def admin(kafka):
    return AdminClient({"bootstrap.servers": kafka.address})


def create(admin, name, partitions, config=None):
    admin.create_topics([NewTopic(name, partitions, 1, config=config or {})])[name].result()


def config_of(admin, name):
    (future,) = admin.describe_configs([ConfigResource("topic", name)]).values()
    return {key: entry.value for key, entry in future.result().items()}


def test_topics_are_created_as_set(kafka_site, admin):
    kafka_site.start("--partitions", 3, "--retention-days", 2, "--reviews-retention-days", 9)
    topics = kafka_site.topics
    assert [len(kafka_site.client.ends(name)) for name in topics.names] == [3] * 7 + [1]
    policies = [config_of(admin, name)["cleanup.policy"] for name in topics.names]
    assert policies == [
        "delete",
        "delete",
        "compact",
        "delete",
        *["compact"] * 2,
        "delete",
        "compact",
    ]
    kept = (topics.reviews_topic, topics.insights_topic, topics.dead_letters_topic)
    assert [int(config_of(admin, name)["retention.ms"]) / 86_400_000 for name in kept] == [9, 2, 2]


def test_mismatches_are_reported_by_name(kafka_site, admin, cli):
    topics = kafka_site.topics
    create(admin, topics.insights_topic, 2, {"cleanup.policy": "compact"})
    create(admin, topics.counts_topic, 3, {"max.message.bytes": "9999"})
    flags = (*kafka_site.flags, "--http-port", 0, "--replication", 2, "--languages", "en")
    logged = cli("worker", *flags, status=1).stderr
    assert f"{topics.insights_topic} has 2, {topics.counts_topic} has 3" in logged
    assert f"{topics.insights_topic} has cleanup.policy=compact and needs delete" in logged
    assert f"{topics.counts_topic} has cleanup.policy=delete and needs compact" in logged
    assert f"{topics.counts_topic} has max.message.bytes=9999" in logged
    assert f'"topic":"{topics.counts_topic}","setting":"replication","wanted":2,"found":1' in logged


def test_adding_partitions_under_the_counts_is_refused(kafka_site, admin):
    assert kafka_site.start("--role", "count", "--partitions", 2).terminate() == 0
    topics = kafka_site.topics
    for name in (topics.insights_topic, topics.counts_topic, topics.changelog_topic):
        admin.create_partitions([NewPartitions(name, 3)])[name].result()
    worker = kafka_site.start("--role", "count", ready=False)
    assert worker.process.wait(60) == 1
    assert "written with 2 partitions and now has 3" in worker.log.read_text()


def test_the_changelog_compacts_to_one_row_for_each_review(kafka_site, review):
    kafka_site.start("--partitions", 1)
    sent = []
    for text in ("It leaks.", "Very comfortable.", "Too loud."):
        sent += kafka_site.publish([review(1, text)])
        kafka_site.assert_exact(sent)
    rows = {row.key: row.value for row in kafka_site.client.read(kafka_site.topics.changelog_topic)}
    assert [value is not None for value in rows.values()] == [True, False, False, True]


def test_state_on_disk_is_not_used_for_recreated_topics(kafka_site, admin, review):
    worker = kafka_site.start()
    kafka_site.assert_exact(kafka_site.publish([review("old")]))
    assert worker.terminate() == 0
    for deletion in admin.delete_topics(list(kafka_site.topics.names)).values():
        deletion.result()
    kafka_site.start()
    kafka_site.assert_exact(kafka_site.publish([review("new")]))


def test_an_existing_topic_is_previewed_and_then_read_from_its_end(kafka_site, admin, cli):
    def order(number):
        return f"o{number}".encode(), json.dumps({"body": {"words": "It leaks."}}).encode()

    topic = kafka_site.topics.reviews_topic
    create(admin, topic, 2)
    kafka_site.client.send_keyed(topic, map(order, range(30)))
    mapping = ("--map", "review_id=@key", "--map", "product_id=:mug", "--map", "text=body.words")

    assert "--map" in cli("worker", *kafka_site.flags, "--dry-run", status=1).stderr
    preview = cli("worker", *kafka_site.flags, *mapping, "--dry-run")
    found = [json.loads(line)["insights"][0]["l3"] for line in preview.stdout.splitlines()]
    assert found == ["leaking"] * 20
    made = [*admin.list_topics(timeout=10).topics]
    made += [group.group_id for group in admin.list_consumer_groups().result().valid]
    assert [name for name in made if kafka_site.prefix in name] == [topic]

    # A review that arrives while no worker runs isn't skipped by the next start.
    latest = (*mapping, "--start-offset", "latest")
    assert kafka_site.start(*latest).terminate() == 0
    kafka_site.client.send_keyed(topic, [order(30)])
    kafka_site.start(*latest)
    wait_for(lambda: not kafka_site.client.lag(f"{kafka_site.prefix}-infer", topic), "a commit")
    assert [(e["product_id"], e["review_id"]) for e in kafka_site.events(1)] == [("mug", "o30")]
