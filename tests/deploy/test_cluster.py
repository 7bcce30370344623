"""The CPU overlay's three pods, on a Kafka that asks for a password and a certificate."""

import json
import math
import random
import re
import subprocess
from contextlib import ExitStack, suppress
from itertools import islice

import httpx
import pytest
import yaml
from confluent_kafka import Consumer, TopicPartition

from tests.deploy.manifests import COMPONENTS
from tools.local_kafka import LocalKafka, free_port
from tools.outside_client import OutsideClient
from tools.worker_process import wait_for
from tools.workload import fresh_reviews

pytestmark = pytest.mark.deploy

WAVE = 300
SPANISH = "La cremallera se rompió a los dos días, y nadie contesta."
GRAFANA_VARIABLES = {"$namespace": "insightnet", "$__rate_interval": "10m", "$__range": "1h"}


@pytest.fixture(scope="module")
def kafka(tmp_path_factory, secrets):
    login = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
    password = (secrets / "insightnet-kafka-sasl/password").read_text()
    with LocalKafka(
        tmp_path_factory.mktemp("kafka"),
        listeners={"PODS": "SASL_SSL"},
        properties={
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": secrets / "broker/store.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": secrets / "insightnet-kafka-authority/ca.crt",
            "listener.name.pods.ssl.client.auth": "required",
            "listener.name.pods.sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.pods.scram-sha-512.sasl.jaas.config": login,
        },
        format_arguments=[f"--add-scram=SCRAM-SHA-512=[name=shop,password={password}]"],
    ) as running:
        yield running


@pytest.fixture(scope="module")
def built(edited, kafka):
    broker = f"127.0.0.1:{kafka.ports['PODS']}"
    return edited({"kafka.kafka.svc:9093": broker, "  # - ../components": "  - ../components"})


@pytest.fixture(scope="module")
def pods(image, built, secrets, tmp_path_factory):
    """All start at once, on a Kafka with no topics."""
    folder = tmp_path_factory.mktemp("pods")
    pods = {name: built.as_container(name, image, folder, secrets) for name in COMPONENTS}
    with ExitStack() as stack:
        for name, pod in pods.items():
            stack.callback(pod.kill)
            pod.start(built.container(name)["args"])
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            for name, pod in pods.items():
                pod.wait_until_it_answers(built.container(name)[probe]["httpGet"]["path"])
        yield pods


def scrape_configs(built, pods):
    """What the Prometheus operator makes of the ServiceMonitor."""
    monitor = built.named("insightnet", "ServiceMonitor")["spec"]
    (endpoint,) = monitor["endpoints"]
    targets = []
    for service in built.of_kind("Service"):
        labels, spec = service["metadata"]["labels"], service["spec"]
        has_port = any(port["name"] == endpoint["port"] for port in spec["ports"])
        if has_port and monitor["selector"]["matchLabels"].items() <= labels.items():
            (component,) = built.selected({"matchLabels": spec["selector"]})
            added = {
                "job": labels[monitor["jobLabel"]],
                "namespace": service["metadata"]["namespace"],
            }
            targets.append({"targets": [f"127.0.0.1:{pods[component].port}"], "labels": added})
    return [{"job_name": "monitor", "metrics_path": endpoint["path"], "static_configs": targets}]


class Prometheus:
    def __init__(self):
        self.address = f"127.0.0.1:{free_port()}"

    def ask(self, path, **parameters):
        url = f"http://{self.address}/api/v1/{path}"
        return httpx.get(url, params=parameters, trust_env=False).raise_for_status().json()["data"]

    def values(self, query):
        numbers = (float(row["value"][1]) for row in self.ask("query", query=query)["result"])
        return list(filter(math.isfinite, numbers))

    def wait_until(self, query):
        def holds():
            with suppress(httpx.HTTPError):
                return self.values(query)

        wait_for(holds, query)


@pytest.fixture(scope="module")
def prometheus(built, pods, kafka, tmp_path_factory):
    """It has watched two waves of reviews go through, each with a Spanish one and a bad one."""
    folder, prometheus = tmp_path_factory.mktemp("prometheus"), Prometheus()
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": ["rules.yaml"],
        "scrape_configs": scrape_configs(built, pods),
    }
    (folder / "prometheus.yml").write_text(yaml.dump(config))
    (folder / "rules.yaml").write_text(
        yaml.dump(built.named("insightnet", "PrometheusRule")["spec"])
    )
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command += [f"--web.listen-address={prometheus.address}", "--log.level=error"]
    with subprocess.Popen(command, cwd=folder) as process, ExitStack() as stack:
        stack.callback(process.kill)
        prometheus.wait_until("sum(up) == 2")
        reviews = fresh_reviews(random.Random(1), products=20, days=30)
        for sent in (WAVE, 2 * WAVE):
            foreign = next(reviews) | {"text": SPANISH, "title": None, "pros": None, "cons": None}
            wave = [*islice(reviews, WAVE - 1), foreign, b"{"]
            OutsideClient(kafka.address).send("reviews", wave)
            prometheus.wait_until(f"sum(insightnet_reviews_total) == {sent}")
            prometheus.wait_until(f"sum(insightnet_counted_events_total) == {sent}")
        prometheus.wait_until("sum(insightnet_windows_published_total) > 0")
        yield prometheus


def test_every_query_of_every_panel_has_data(built, prometheus):
    dashboard = json.loads(
        built.named("insightnet-dashboard", "ConfigMap")["data"]["insightnet.json"]
    )
    queries = [(p["title"], t["expr"]) for p in dashboard["panels"] for t in p.get("targets", ())]
    assert len(queries) > 30

    def filled(query):
        return re.sub(r"\$\w+", lambda variable: GRAFANA_VARIABLES[variable[0]], query)

    prometheus.wait_until("count(insightnet_feature_blocked)")
    assert [(title, q) for title, q in queries if not prometheus.values(filled(q))] == []
    _, namespaces = dashboard["templating"]["list"]
    selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", namespaces["query"]).groups()
    assert prometheus.ask(f"label/{label}/values", **{"match[]": selector}) == ["insightnet"]


def test_every_rule_runs_on_series_that_exist_and_none_fires(prometheus):
    rules = [rule for group in prometheus.ask("rules")["groups"] for rule in group["rules"]]
    for rule in rules:
        if rule["type"] == "recording":
            prometheus.wait_until(f"{rule['name']} >= 0 <= 1")
    rules = [rule for group in prometheus.ask("rules")["groups"] for rule in group["rules"]]
    assert {rule["health"] for rule in rules} == {"ok"}
    selector = r"\b(?:up\b|process_|(?:namespace:)?insightnet_)[\w:]*(?:\{.*?\})?"
    selectors = {found for rule in rules for found in re.findall(selector, rule["query"])}
    assert len(selectors) > 20
    assert [found for found in selectors if not prometheus.values(found)] == []
    assert prometheus.values('ALERTS{alertstate="firing"}') == []


def test_no_label_grows_with_products_or_topics(prometheus):
    labels = prometheus.ask("labels", **{"match[]": '{__name__=~"insightnet_.+"}'})
    of_targets = {"__name__", "instance", "job", "namespace"}
    of_models = {"model", "generation", "device", "precision"}
    of_reviews = {"language", "supported", "outcome", "polarity", "status", "reason"}
    of_work = {"role", "partition", "stage", "feature", "le", "percentile"}
    assert set(labels) <= of_targets | of_models | of_reviews | of_work


def test_the_lag_that_keda_reads_has_come_down_to_nothing(built, kafka, prometheus):
    lag = built.named("insightnet-infer", "ScaledObject")["spec"]["triggers"][0]["metadata"]
    group = Consumer({"bootstrap.servers": kafka.address, "group.id": lag["consumerGroup"]})
    numbers = group.list_topics(lag["topic"], 30).topics[lag["topic"]].partitions
    partitions = [TopicPartition(lag["topic"], number) for number in numbers]

    def committed():
        return sum(max(0, partition.offset) for partition in group.committed(partitions, 30))

    wait_for(lambda: committed() == 2 * (WAVE + 1), "the offsets", 30)
    group.close()


def test_the_observer_shows_the_reviews_to_those_with_its_token(pods, secrets, prometheus):
    observer, host = pods["observer"], "insightnet-observer.insightnet.svc:8750"
    token = (secrets / "insightnet-observer/token").read_text()
    assert observer.get("/api/status", headers={"Host": host}).status_code == 401
    observer.wait_until_it_shows(2 * WAVE, Host=host, Authorization=f"Bearer {token}")


def test_each_pod_is_within_the_memory_that_it_requests(built, pods, prometheus):
    assert prometheus.values('insightnet_review_languages_total{language="es",supported="true"}')
    for name, pod in pods.items():
        requested = built.container(name)["resources"]["requests"]["memory"]
        used = pod.program.memory_info().rss
        print(name, used // 10**6, "MB")
        assert used < int(requested[:-2]) * {"Mi": 2**20, "Gi": 2**30}[requested[-2:]], name


def test_an_operator_can_run_commands_in_a_pod(pods):
    review = '{"review_id": "1", "product_id": "tent", "text": "The zipper broke."}'
    command = ("insightnet", "publish", "-", "--reviews-topic", "trial")
    assert "sent 1 review" in pods["infer"].run(*command, input=review).stderr
    assert "in force: insightnet" in pods["infer"].run("insightnet", "model", "status").stdout


def test_each_pod_stops_cleanly_within_its_grace_period(built, pods):
    for name, pod in pods.items():
        status = pod.terminate(built.pod(name)["terminationGracePeriodSeconds"])
        assert status == 0, pod.log.read_text()[-3000:]
