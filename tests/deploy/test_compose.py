import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from streams.settings import WorkerSettings
from tests.deploy.containers import Container
from tests.deploy.image import PROGRAMS
from tools.local_kafka import LocalKafka, free_port
from tools.outside_client import OutsideClient
from tools.worker_process import ROOT, wait_for

pytestmark = pytest.mark.deploy

TOKEN = "open-sesame-7"


def compose_config(**env):
    command = [PROGRAMS / "docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    parsed = compose_config(INSIGHTNET_TOKEN=TOKEN)
    assert (parsed.returncode, parsed.stderr) == (0, "")
    return json.loads(parsed.stdout)["services"]


def files_of(service):
    return {v["target"]: Path(v["source"]) for v in service["volumes"] if v["type"] == "bind"}


def test_there_is_no_default_password():
    refused = compose_config()
    assert refused.returncode != 0
    assert "set the Observer's password in .env" in refused.stderr


def test_ports_are_published_on_loopback_alone(services):
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"] * 4


def test_prometheus_finds_its_rules_and_the_worker(services, tmp_path):
    for target, source in files_of(services["prometheus"]).items():
        shutil.copy(source, tmp_path / Path(target).relative_to("/etc/prometheus"))
    config = tmp_path / "prometheus.yml"
    checked = subprocess.run(
        ["promtool", "check", "config", config], capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stderr
    assert "1 rule files found" in checked.stdout
    (job,) = yaml.safe_load(config.read_text())["scrape_configs"]
    (group,) = job["static_configs"]
    assert job["job_name"] == "insightnet"
    assert group["targets"] == [f"worker:{WorkerSettings().http_port}"]
    assert group["labels"]["namespace"]


def test_grafana_finds_the_dashboard_and_prometheus(services):
    files = files_of(services["grafana"])

    def provisioned(kind):
        return yaml.safe_load(
            files[f"/etc/grafana/provisioning/{kind}/insightnet.yaml"].read_text()
        )

    (provider,) = provisioned("dashboards")["providers"]
    home = services["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    assert Path(home).parent == Path(provider["options"]["path"])
    assert json.loads(files[home].read_text())["title"] == "InsightNet"
    (source,) = provisioned("datasources")["datasources"]
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0]['target']}"


def test_a_review_goes_through_its_kafka_worker_and_observer(services, image, tmp_path):
    ports = {port: free_port() for port in ("19092", "9092", "9093")}

    def on_loopback(text):
        address = rf"(?:kafka|localhost|127\.0\.0\.1|(?<=//))[:/]({'|'.join(ports)})\b"
        return re.sub(address, lambda found: f"127.0.0.1:{ports[found[1]]}", text)

    # Apache's image turns KAFKA_NODE_ID into node.id, and so on.
    properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): on_loopback(value)
        for name, value in services["kafka"]["environment"].items()
        if name != "KAFKA_LOG_DIRS"
    }
    with ExitStack() as stack:
        kafka = stack.enter_context(LocalKafka(tmp_path, ports["9092"], properties=properties))
        *check, script = services["kafka"]["healthcheck"]["test"][1:]
        subprocess.run([*check, script.replace("19092", str(ports["19092"]))], check=True)
        running = {}
        for name in ("worker", "observer"):
            service = services[name]
            assert service["read_only"]
            env = {key: on_loopback(value) for key, value in service["environment"].items()}
            mounts = dict.fromkeys([*service["tmpfs"], *(v["target"] for v in service["volumes"])])
            running[name] = container = Container(image, tmp_path, env, mounts)
            stack.callback(container.kill)
            container.start(service["command"])
        for name, container in running.items():
            container.wait_until_it_answers("/readyz")
            *check, script = services[name]["healthcheck"]["test"][1:]
            container.run(*check, re.sub(r"http://[\d.:]+", container.url, script))

        review = {"review_id": "1", "product_id": "tent", "text": "The zipper broke."}
        running["worker"].run("insightnet", "publish", "-", input=json.dumps(review))
        outside = OutsideClient(kafka.address)
        wait_for(lambda: list(outside.read("topic-counts")), "counts", 60)
        running["observer"].wait_until_it_shows(1, Authorization=f"Bearer {TOKEN}")
