import json
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.deploy.containers import Container
from tests.deploy.image import CACHE_MOUNT, PROGRAMS, TOOLS, instructions
from tools.worker_process import ROOT

pytestmark = pytest.mark.deploy


@pytest.fixture
def container(image, tmp_path):
    return Container(image, tmp_path, {}, {"/data": None, "/tmp": None})


def test_the_dockerfile_and_its_shell_commands_are_lint_free():
    linter = [TOOLS / "node_modules/.bin/dockerfile-utils", "lint", "--json", ROOT / "Dockerfile"]
    assert json.loads(subprocess.run(linter, capture_output=True).stdout) == []
    script = "\n".join(CACHE_MOUNT.sub("", text) for kind, text in instructions() if kind == "RUN")
    shellcheck = [PROGRAMS / "shellcheck", "--shell", "sh", "-"]
    checked = subprocess.run(shellcheck, input=script, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


def test_the_locks_are_what_make_lock_would_write(tmp_path):
    shutil.copytree(ROOT / "docker", tmp_path / "docker")
    (tmp_path / "tools").mkdir()
    for name in ("pyproject.toml", "constraints.txt", "tools/lock_image.sh"):
        shutil.copy(ROOT / name, tmp_path / name)
    uv = Path(sys.executable).with_name("uv")
    subprocess.run(["env", f"UV={uv}", "bash", tmp_path / "tools/lock_image.sh"], check=True)
    for kind in ("build", "cpu", "gpu"):
        name = f"docker/requirements-{kind}.txt"
        locked = (ROOT / name).read_text()
        assert locked == (tmp_path / name).read_text(), "run `make lock`"
        assert "://" not in locked
        assert "torch" not in locked


def test_the_locked_libraries_are_all_that_is_needed(container):
    assert "No broken requirements" in container.run("pip", "check").stdout


def test_it_runs_as_a_user_who_can_read_everything_and_change_nothing(image, container):
    assert container.run("id", "-u").stdout == "10001\n"
    assert "Read-only" in container.run("touch", "/app/venv/x", status=1).stderr
    # The sandbox's user owns the files, which in a container root does.
    hidden = [path for path in image.folder.rglob("*") if not path.lstat().st_mode & stat.S_IROTH]
    assert hidden == []
    assert (image.folder / "data").stat().st_mode & stat.S_IWOTH


@pytest.mark.parametrize("engine", ["t5", "segmentnet"])
def test_every_model_serves_with_no_network(container, engine):
    texts = {
        "en": "The zipper broke after two days, and nobody answered my emails.",
        "es": "La batería dura muy poco y el servicio al cliente fue pésimo.",
    }
    reviews = "".join(json.dumps({"text": text}) + "\n" for text in texts.values())
    command = ("insightnet", "analyze", "-", "--engine", engine)
    lines = container.run(*command, input=reviews, network=False).stdout.splitlines()
    events = [json.loads(line) for line in lines]
    assert [event["detected_language"] for event in events] == list(texts)
    assert all(event["insights"] for event in events)


def test_the_hub_has_a_writable_cache_for_rollouts(container):
    script = "import os, huggingface_hub.constants as c; os.makedirs(c.HF_HUB_CACHE); print('made')"
    assert container.run("python", "-c", script).stdout == "made\n"
