"""Builds the manifests, and reads them as the cluster would."""

import subprocess

import yaml

from tests.deploy.containers import Container
from tests.deploy.image import PROGRAMS

COMPONENTS = ("infer", "count", "observer")


class Manifests:
    def __init__(self, folder):
        built = subprocess.run(
            [PROGRAMS / "kustomize", "build", folder], capture_output=True, text=True
        )
        assert (built.returncode, built.stderr) == (0, "")
        self.all = list(yaml.safe_load_all(built.stdout))

    def of_kind(self, *kinds):
        return [resource for resource in self.all if resource["kind"] in kinds]

    def named(self, name, *kinds):
        (found,) = (r for r in self.of_kind(*kinds) if r["metadata"]["name"] == name)
        return found

    def workload(self, component):
        return self.named(f"insightnet-{component}", "Deployment", "StatefulSet")

    def pod(self, component):
        return self.workload(component)["spec"]["template"]["spec"]

    def container(self, component):
        (container,) = self.pod(component)["containers"]
        return container

    def selected(self, selector):
        """The components whose pods a label selector takes."""
        wanted = {key: [value] for key, value in selector["matchLabels"].items()}
        for expression in selector.get("matchExpressions", ()):
            assert expression["operator"] == "In"
            wanted[expression["key"]] = expression["values"]

        def matches(component):
            labels = self.workload(component)["spec"]["template"]["metadata"]["labels"]
            return all(labels.get(key) in values for key, values in wanted.items())

        return set(filter(matches, COMPONENTS))

    def environment(self, component, secrets):
        """`secrets` is a folder with one for each Secret, and in that a file for each key."""
        container, env = self.container(component), {}
        for source in container["envFrom"]:
            env |= self.named(source["configMapRef"]["name"], "ConfigMap")["data"]
        for variable in container.get("env", ()):
            if "value" in variable:
                env[variable["name"]] = variable["value"]
                continue
            reference = variable["valueFrom"]["secretKeyRef"]
            file = secrets / reference["name"] / reference["key"]
            if file.exists() or not reference.get("optional"):
                env[variable["name"]] = file.read_text()
        return env

    def as_container(self, component, image, folder, secrets):
        claims = self.workload(component)["spec"].get("volumeClaimTemplates", ())
        volumes = {claim["metadata"]["name"]: None for claim in claims}
        for volume in self.pod(component)["volumes"]:
            secret = volume.get("secret")
            volumes[volume["name"]] = secret and secrets / secret["secretName"]
        mounted = self.container(component)["volumeMounts"]
        mounts = {mount["mountPath"]: volumes[mount["name"]] for mount in mounted}
        return Container(image, folder, self.environment(component, secrets), mounts)
