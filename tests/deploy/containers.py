"""What a manifest or a compose service would run, run on loopback from the image's files."""

import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from tools.local_kafka import free_port
from tools.worker_process import wait_for


class Container:
    """`mounts` gives each writable or secret path a folder, or None for an empty one."""

    def __init__(self, image, folder, env, mounts):
        self._image, self.folder = image, Path(tempfile.mkdtemp(dir=folder))
        self._mounts = {
            target: source or tempfile.mkdtemp(dir=self.folder) for target, source in mounts.items()
        }
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        # There is no network of its own here. Other tests check the addresses that these replace.
        listening = {
            f"INSIGHTNET_{server}{name}": value
            for server in ("", "HTTP_")
            for name, value in (("HOST", "127.0.0.1"), ("PORT", str(self.port)))
        }
        self._env = image.env | env | listening
        self.log = self.folder / "log"
        self._process = None

    def start(self, arguments):
        command = [*self._image.sandbox(self._mounts), *self._image.entrypoint, *arguments]
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(command, env=self._env, stdout=log, stderr=log)

    def run(self, *command, status=0, network=True, **options):
        """As `kubectl exec` does."""
        sandbox = self._image.sandbox(self._mounts, network=network)
        result = subprocess.run(
            [*sandbox, *command], env=self._env, capture_output=True, text=True, **options
        )
        assert result.returncode == status, result.stderr
        return result

    def get(self, path, **options):
        return httpx.get(self.url + path, timeout=30, trust_env=False, **options)

    def wait_until_it_answers(self, path):
        def answers():
            assert self._process.poll() is None, self.log.read_text()[-3000:]
            with suppress(httpx.TransportError):
                return self.get(path).status_code == 200

        wait_for(answers, path)

    def wait_until_it_shows(self, reviews, **headers):
        """For the Observer."""

        def shows():
            status = self.get("/api/status", headers=headers).raise_for_status().json()
            return status["reviews"] == reviews and not status["problems"]

        wait_for(shows, f"{reviews} reviews")

    @property
    def program(self):
        """The process inside the sandbox, which passes on no signals."""
        (child,) = psutil.Process(self._process.pid).children()
        return child

    def terminate(self, grace_seconds):
        """Returns the exit status."""
        self.program.terminate()
        return self._process.wait(grace_seconds)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()
