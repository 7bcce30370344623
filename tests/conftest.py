import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings
from msgspec.structs import replace

from insightnet import InsightNet
from insightnet.model.bundle import seal_bundle
from tools.local_site import local_site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


# Other languages need a download, so the commands that tests run read English alone.
os.environ["INSIGHTNET_LANGUAGES"] = "en"


@pytest.fixture(autouse=True)
def all_languages_with_the_hub(request, monkeypatch):
    if request.node.get_closest_marker("hub"):
        monkeypatch.delenv("INSIGHTNET_LANGUAGES")


@pytest.fixture(scope="session")
def net():
    return InsightNet(languages="en")


@pytest.fixture(scope="session")
def timid_bundle(net, tmp_path_factory):
    """The shipped model, reporting only what it is very sure of."""
    folder = shutil.copytree(net.bundle.folder, tmp_path_factory.mktemp("timid") / "bundle")
    manifest = net.bundle.manifest
    seal_bundle(folder, replace(manifest, thresholds=replace(manifest.thresholds, insight=0.9)))
    return folder


@pytest.fixture(scope="session")
def cli(tmp_path_factory):
    """Runs `insightnet` in a process of its own, and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "insightnet", *map(str, arguments)]
        options.setdefault("cwd", tmp_path_factory.getbasetemp())
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def modules_loaded_by():
    """Runs Python statements in a process of their own, and gives the modules that it loaded."""

    def run(*statements):
        program = "\n".join([*statements, "import sys", "print(*sys.modules)"])
        return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())

    return run


@pytest.fixture
def shop():
    with local_site() as site:
        yield site


@pytest.fixture
def other_shop():
    with local_site() as site:
        yield site
