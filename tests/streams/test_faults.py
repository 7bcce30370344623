"""Faults that only Apache Kafka can stage."""

import json
import random
import shutil
import subprocess
import time
import urllib.request

import pytest
from confluent_kafka import Producer

from benchmarks import chaos
from tools.local_kafka import LocalKafka, free_port
from tools.worker_process import wait_for
from tools.workload import unruly_records

pytestmark = pytest.mark.kafka


@pytest.mark.timeout(600)
def test_a_short_fault_run_is_exact(tmp_path):
    result = chaos.run(tmp_path, seed=1, reviews=2000, kills=3)
    assert result.audit.is_exact, result


@pytest.mark.timeout(600)
def test_the_fault_run_catches_acknowledging_before_sending(tmp_path):
    result = chaos.run(tmp_path, seed=1, reviews=4000, kills=3, acknowledge_early=True)
    assert result.audit.records_without_event > 0


def test_roles_scale_alone(kafka_site):
    inferring = [kafka_site.start("--role", "infer") for _ in range(2)]
    counting = [kafka_site.start("--role", "count") for _ in range(2)]
    for worker in inferring + counting:
        wait_for(lambda w=worker: len(w.logged("assigned")[-1]["partitions"]) == 3, "a fair share")
    kafka_site.assert_exact(kafka_site.publish(unruly_records(random.Random(3), 600)))

    def work(worker):
        names = ("insightnet_reviews_total", "insightnet_counted_events_total")
        return tuple(worker.metric(name) > 0 for name in names)

    assert [work(worker) for worker in inferring] == [(True, False)] * 2
    assert [work(worker) for worker in counting] == [(False, True)] * 2


def test_a_spare_worker_takes_over(kafka_site, review):
    workers = [kafka_site.start("--role", "infer", "--partitions", 1) for _ in range(2)]
    kafka_site.start("--role", "count")
    sent = kafka_site.publish([review(1)])
    kafka_site.assert_exact(sent)
    max(workers, key=lambda worker: worker.logged("assigned")[-1]["partitions"]).kill()
    kafka_site.assert_exact(sent + kafka_site.publish([review(2)]))


def test_an_outage_is_waited_out_at_start_and_in_mid_stream(tmp_path, site_on, review):
    broker = LocalKafka(tmp_path / "kafka")
    site = site_on(broker.address)
    worker, impatient = site.start("--stall-seconds", 5, ready=False), site.start(ready=False)
    for each in (worker, impatient):
        wait_for(lambda w=each: w.logged("waiting for Kafka"), "the worker to wait")
    assert (worker.get("/healthz")[0], worker.get("/readyz")[0]) == (200, 503)
    assert impatient.terminate() == 0
    with broker:
        worker.wait_until_ready()
        sent = site.publish(map(review, range(1500)))
        broker.kill()
        time.sleep(20)  # Past the session and the request timeouts.
        assert worker.get("/healthz")[0] == 200
        broker.start()
        site.assert_exact(sent)
        assert worker.terminate() == 0


def test_aborted_reviews_are_not_counted(kafka_site, review):
    kafka_site.start()
    producer = Producer({"bootstrap.servers": kafka_site.broker, "transactional.id": "shop"})
    producer.init_transactions(60)
    for name, end in (
        ("aborted", producer.abort_transaction),
        ("kept", producer.commit_transaction),
    ):
        producer.begin_transaction()
        producer.produce(kafka_site.topics.reviews_topic, json.dumps(review(name)), partition=0)
        producer.flush()
        end(60)
    assert [event["review_id"] for event in kafka_site.events(1)] == ["kept"]


def test_prometheus_scrapes_the_worker(kafka_site, review, tmp_path):
    assert shutil.which("prometheus"), "install the system package prometheus"
    worker = kafka_site.start()
    kafka_site.publish(map(review, range(5)))
    target = {"job_name": "worker", "static_configs": [{"targets": [f"127.0.0.1:{worker.port}"]}]}
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [target]}
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"

    def query(expression):
        try:
            with urllib.request.urlopen(
                f"http://{address}/api/v1/query?query={expression}"
            ) as reply:
                return [float(row["value"][1]) for row in json.load(reply)["data"]["result"]]
        except OSError:
            return []

    # Debian's build has system-wide defaults for both paths.
    paths = ["--config.file=prometheus.yml", "--storage.tsdb.path=samples"]
    command = ["prometheus", f"--web.listen-address={address}", *paths]
    with subprocess.Popen(command, cwd=tmp_path) as server:
        try:
            wait_for(lambda: query("insightnet_reviews_total") == [5], "a scrape")
            assert query("histogram_quantile(0.5,insightnet_end_to_end_seconds_bucket)")[0] > 0
            assert query("insightnet_target_reviews_per_second")[0] > 100
            assert sorted(query("insightnet_target_latency_seconds")) == [0.05, 0.2]
            assert sorted(map(round, query("insightnet_paper_reviews_per_second"))) == [1, 2]
        finally:
            server.kill()
