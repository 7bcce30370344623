import shutil

import pytest
import trustme

from tests.deploy.image import PROGRAMS, build
from tests.deploy.manifests import Manifests
from tools.certificates import pkcs8
from tools.worker_process import ROOT


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(ROOT / "tests" / "deploy"):
            # Whichever test is the first to need the image waits for its downloads.
            item.add_marker(pytest.mark.timeout(900))


@pytest.fixture(scope="session", autouse=True)
def _tools():
    assert PROGRAMS.is_dir(), "run `make test-deploy`, which installs the tools"


@pytest.fixture(scope="session")
def image():
    return build("cpu")


@pytest.fixture(scope="session")
def edited(tmp_path_factory):
    """Builds an overlay of a copy of k8s/, in whose base some text is replaced."""

    def edit(replacements, overlay="cpu"):
        folder = shutil.copytree(ROOT / "k8s", tmp_path_factory.mktemp("edited") / "k8s")
        files = [folder / "base" / name for name in ("settings.env", "kustomization.yaml")]
        for old, new in replacements.items():
            (file,) = (file for file in files if old in file.read_text())
            file.write_text(file.read_text().replace(old, new))
        return Manifests(folder / "overlays" / overlay)

    return edit


@pytest.fixture(scope="session")
def secrets(tmp_path_factory):
    """The Secrets that docs/deployment.md names, and the broker's key and certificate."""
    folder, authority = tmp_path_factory.mktemp("secrets"), trustme.CA()
    broker, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("shop.example")
    files = {
        "insightnet-kafka-sasl/username": b"shop",
        "insightnet-kafka-sasl/password": b"swordfish-41",
        "insightnet-kafka-authority/ca.crt": authority.cert_pem.bytes(),
        "insightnet-kafka-certificate/tls.crt": client.cert_chain_pems[0].bytes(),
        "insightnet-kafka-certificate/tls.key": client.private_key_pem.bytes(),
        "insightnet-observer/token": b"open-sesame-7",
        "broker/store.pem": pkcs8(broker) + broker.cert_chain_pems[0].bytes(),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
