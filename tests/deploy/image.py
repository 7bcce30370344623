"""Follows the Dockerfile with no Docker engine, and runs what it installs in a bubblewrap sandbox.

The machine's own system folders and Python stand in for the base image. Stages are kept in
.cache, under a digest of all that went into them.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from string import Template

from dockerfile_parse import DockerfileParser

from tools.worker_process import ROOT

TOOLS = ROOT / ".cache" / "deploy"
PROGRAMS = TOOLS / "conda" / "bin"
BWRAP = (PROGRAMS / "bwrap", "--unshare-user", "--die-with-parent")
CACHE_MOUNT = re.compile(r"--mount=type=cache,target=/(\w+) ")
SYSTEM = ("/bin", "/etc", "/lib", "/lib64", "/proc", "/sys", "/usr", sys.base_prefix)


@dataclass(frozen=True)
class Image:
    folder: Path | None
    env: dict
    workdir: str = "/"
    user: str = "0:0"
    entrypoint: tuple = ()

    def sandbox(self, mounts, *, network=True):
        """The start of a command that runs as the image's user, and can write to `mounts` alone."""
        uid, gid = self.user.split(":")
        command = [*BWRAP, *_system(), "--uid", uid, "--gid", gid]
        for entry in self.folder.iterdir():
            command += ["--ro-bind", entry, f"/{entry.name}"]
        for target, source in mounts.items():
            command += ["--bind", source, target]
        isolation = [] if network else ["--unshare-net"]
        return [*command, "--remount-ro", "/", "--chdir", self.workdir, *isolation]


def instructions():
    with (ROOT / "Dockerfile").open("rb") as file:
        parsed = DockerfileParser(fileobj=file).structure
    return [(i["instruction"], i["value"]) for i in parsed if i["instruction"] != "COMMENT"]


@cache
def build(target):
    parent, steps = _stages()[target]
    base = Image(None, {"PATH": f"{sys.base_prefix}/bin:/usr/bin:/bin"})
    image = build(parent) if parent in _stages() else base
    digest = hashlib.sha256(repr((image, steps)).encode())
    for kind, value in steps:
        for source in _sources(value) if kind == "COPY" else ():
            digest.update(_identity(source))
    folder = TOOLS / "stages" / target / digest.hexdigest()[:16]
    is_built = (done := folder.with_suffix(".done")).exists()
    if not is_built:
        shutil.rmtree(folder.parent, ignore_errors=True)
        folder.mkdir(parents=True)
        if image.folder:
            _link(image.folder, folder)
    image = replace(image, folder=folder)
    for kind, value in steps:
        image = _configured(image, kind, value)
        if not is_built:
            _change_files(image, kind, value)
    done.touch()
    return image


def _stages():
    stages = {}
    for kind, value in instructions():
        if kind == "FROM":
            parent, _, name = value.split()
            stages[name] = (parent, steps := [])
        else:
            steps.append((kind, value))
    return stages


def _configured(image, kind, value):
    match kind:
        case "ENV":
            pairs = (word.split("=", 1) for word in shlex.split(value))
            added = {name: Template(text).substitute(image.env) for name, text in pairs}
            return replace(image, env=image.env | added)
        case "WORKDIR" | "USER":
            return replace(image, **{kind.lower(): value})
        case "ENTRYPOINT":
            return replace(image, entrypoint=tuple(json.loads(value)))
    assert kind in ("RUN", "COPY", "CMD", "EXPOSE"), f"{kind} is not followed here"
    return image


def _change_files(image, kind, value):
    workdir = image.folder / image.workdir.lstrip("/")
    workdir.mkdir(exist_ok=True)
    if kind == "RUN":
        _run(image, value)
    elif kind == "COPY":
        written = value.split()[-1]
        target = image.folder / written[1:] if written.startswith("/") else workdir / written
        for source in _sources(value):
            if source.is_file():
                shutil.copy(source, target)
            elif source.is_relative_to(TOOLS):
                _link(source, target)
            else:
                shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))


def _run(image, script):
    """The machine's settings of pip and the hub apply, as a builder's would."""
    ours = ("INSIGHTNET_", "PYTHON")
    outside = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    before = set(image.folder.iterdir())
    command = [*BWRAP, "--bind", image.folder, "/", *_system()]
    if mount := CACHE_MOUNT.match(script):
        (kept := TOOLS / "mounts" / mount[1]).mkdir(parents=True, exist_ok=True)
        command += ["--bind", kept, f"/{mount[1]}"]
        script = script[mount.end() :]
    command += ["--tmpfs", "/tmp", "--chdir", image.workdir, "sh", "-c", script]
    subprocess.run(command, env=outside | image.env, check=True)
    mount_points = {Path(path).parts[1] for path in (*SYSTEM, "/dev", "/tmp")}
    for entry in set(image.folder.iterdir()) - before:
        if entry.name in mount_points:
            shutil.rmtree(entry)


def _system():
    binds = [word for path in SYSTEM for word in ("--ro-bind-try", path, path)]
    return [*binds, "--dev", "/dev"]


def _sources(copy):
    *sources, _ = copy.split()
    if sources[0].startswith("--from="):
        stage = build(sources[0].removeprefix("--from="))
        return [stage.folder / source.lstrip("/") for source in sources[1:]]
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    kept = [line[1:] for line in lines if line.startswith("!")]
    for source in sources:
        assert any(fnmatch(source, pattern) for pattern in kept), f".dockerignore hides {source}"
    return [ROOT / source for source in sources]


def _identity(source):
    if source.is_relative_to(TOOLS):
        return bytes(source)
    files = [p for p in (source, *source.rglob("*")) if p.is_file() and p.suffix != ".pyc"]
    return b"".join(bytes(p) + hashlib.sha256(p.read_bytes()).digest() for p in sorted(files))


def _link(source, target):
    target.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "--archive", "--link", "--force", f"{source}/.", target], check=True)
