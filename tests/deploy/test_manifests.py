import copy
import json
import re
from functools import cache

import jsonschema
import kubernetes_validate
import pytest
import yaml

from insightnet.cli import main
from streams.observer.settings import SiteSettings
from streams.settings import WorkerSettings
from tests.deploy.image import TOOLS, instructions
from tests.deploy.manifests import COMPONENTS
from tools.worker_process import ROOT

pytestmark = pytest.mark.deploy

KUBERNETES_VERSIONS = ("1.31", "1.37")
NO_LOGIN = {"components:\n  - ../components/kafka-sasl": ""}
EVERY_COMPONENT = {"  # - ../components": "  - ../components"}


@pytest.fixture(scope="module", params=["cpu", "gpu"])
def built(request, edited):
    return edited({}, request.param)


@cache
def custom_schema(api_version, kind):
    group, version = api_version.split("/")
    (file,) = (TOOLS / "crds").glob(f"{group}_{kind.lower()}s.yaml")
    versions = yaml.load(file.read_text(), yaml.CSafeLoader)["spec"]["versions"]
    (schema,) = (v["schema"]["openAPIV3Schema"] for v in versions if v["name"] == version)
    # Go takes a pattern's flags anywhere, and Python only at its start.
    return json.loads(json.dumps(schema).replace("^(?i)", "(?i)^"), object_hook=closed)


def closed(node):
    """A cluster may drop unknown fields in silence, so a misspelt one must fail here."""
    is_object = node.get("type") == "object" and "properties" in node
    return {"additionalProperties": False, **node} if is_object else node


def validate(resource, versions=KUBERNETES_VERSIONS):
    if resource["apiVersion"].startswith(("keda.sh/", "monitoring.coreos.com/")):
        jsonschema.validate(resource, custom_schema(resource["apiVersion"], resource["kind"]))
    else:
        for version in versions:
            kubernetes_validate.validate(resource, version, strict=True)


def test_every_resource_fits_its_schema(built):
    for resource in built.all:
        validate(resource)


@pytest.mark.parametrize("edits", [NO_LOGIN, EVERY_COMPONENT])
def test_the_kafka_components_fit_them_too(edited, edits):
    kinds = ("Deployment", "StatefulSet", "ScaledObject", "TriggerAuthentication")
    for resource in edited(edits).of_kind(*kinds):
        validate(resource, KUBERNETES_VERSIONS[-1:])


@pytest.mark.parametrize("kind", ["Deployment", "ScaledObject", "ServiceMonitor", "PrometheusRule"])
def test_a_misspelt_field_would_fail(built, kind):
    resource = copy.deepcopy(built.of_kind(kind)[0])
    resource["spec"]["replica"] = 2
    with pytest.raises(jsonschema.ValidationError, match="'replica' was unexpected"):
        validate(resource)


def test_keda_watches_what_the_workers_are_set_to_read(edited):
    settings = {"kafka.kafka.svc:9093": "a:1,b:2", "=reviews": "=feedback"}
    built = edited({**settings, "GROUP=insightnet": "GROUP=shop-eu"})
    scaled = built.named("insightnet-infer", "ScaledObject")["spec"]
    lag = scaled["triggers"][0]["metadata"]
    watched = [lag["bootstrapServers"], lag["topic"], lag["consumerGroup"]]
    assert watched == ["a:1,b:2", "feedback", "shop-eu-infer"]
    assert "replicas" not in built.named(scaled["scaleTargetRef"]["name"], "Deployment")["spec"]


def test_keda_logs_in_with_the_pods_secrets(edited, secrets):
    built = edited(EVERY_COMPONENT)
    trigger = built.named("insightnet-infer", "ScaledObject")["spec"]["triggers"][0]
    login = built.named(trigger["authenticationRef"]["name"], "TriggerAuthentication")["spec"]
    files = {r["parameter"]: secrets / r["name"] / r["key"] for r in login["secretTargetRef"]}
    assert set(files) == {"username", "password", "ca", "cert", "key"}
    assert all(file.is_file() for file in files.values())
    assert (trigger["metadata"]["sasl"], trigger["metadata"]["tls"]) == ("scram_sha512", "enable")


def test_no_more_workers_are_asked_for_than_there_are_partitions(built, secrets):
    most = built.named("insightnet-infer", "ScaledObject")["spec"]["maxReplicaCount"]
    assert most <= int(built.environment("infer", secrets)["INSIGHTNET_PARTITIONS"])


def test_every_variable_is_a_setting(built, secrets):
    commands = (main.get_command(None, name) for name in ("worker", "observer"))
    known = {parameter.envvar for command in commands for parameter in command.params}
    written = " ".join(value for kind, value in instructions() if kind == "ENV")
    written += (ROOT / "compose.yaml").read_text() + json.dumps(built.all)
    assert set(re.findall(r"INSIGHTNET_\w+", written)) - known == set()


@pytest.mark.parametrize("component", COMPONENTS)
def test_pods_are_confined_and_get_time_to_drain(built, component):
    pod, container = built.pod(component), built.container(component)
    assert pod["enableServiceLinks"] is pod["automountServiceAccountToken"] is False
    assert pod["terminationGracePeriodSeconds"] > WorkerSettings().drain_seconds
    user = pod["securityContext"]
    assert user["runAsNonRoot"]
    assert ("USER", f"{user['runAsUser']}:{user['runAsGroup']}") in instructions()
    assert container["securityContext"] == {
        "readOnlyRootFilesystem": True,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
    }


@pytest.mark.parametrize("component", COMPONENTS)
def test_probes_service_and_policy_reach_the_port_that_is_listened_on(
    built, image, secrets, component
):
    env, container = image.env | built.environment(component, secrets), built.container(component)
    host, port = ("INSIGHTNET_HTTP_HOST", WorkerSettings().http_port)
    if component == "observer":
        host, port = ("INSIGHTNET_HOST", SiteSettings().port)
    assert env[host] == "0.0.0.0"
    assert container["ports"] == [{"name": "http", "containerPort": port}]
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert container[probe]["httpGet"]["port"] == "http"
    service = built.named(f"insightnet-{component}", "Service")["spec"]
    assert built.selected({"matchLabels": service["selector"]}) == {component}
    assert [entry["targetPort"] for entry in service["ports"]] == ["http"]
    policies = [policy["spec"] for policy in built.of_kind("NetworkPolicy")]
    policies = [p for p in policies if component in built.selected(p["podSelector"])]
    (admitted,) = (rule for policy in policies for rule in policy.get("ingress", ()))
    assert admitted["from"]
    assert admitted["ports"] == [{"protocol": "TCP", "port": port}]


def test_each_role_has_a_disruption_budget(built):
    budgets = built.of_kind("PodDisruptionBudget")
    assert [built.selected(b["spec"]["selector"]) for b in budgets] == [{"count"}, {"infer"}]


def test_only_inference_takes_a_gpu(edited):
    built = edited({}, "gpu")
    containers = [built.container(component) for component in COMPONENTS]
    assert [c["image"] for c in containers] == ["insightnet:gpu", *["insightnet:cpu"] * 2]
    assert [c["resources"]["limits"].get("nvidia.com/gpu") for c in containers] == ["1", None, None]
