"""An `insightnet worker` in a process of its own, for tests and fault runs to watch and to hurt."""

import json
import os
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil
from prometheus_client.parser import text_string_to_metric_families

T = TypeVar("T")
ROOT = Path(__file__).parents[1]


def wait_for(condition: Callable[[], T | None], what: str, seconds: float = 90) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.1)
    return result


class WorkerProcess:
    """`module` is what runs the command line, so that a run can plant a fault in the worker."""

    def __init__(
        self,
        log: Path,
        *arguments: object,
        environment: Mapping[str, str] | None = None,
        module: str = "insightnet",
    ) -> None:
        self.log = log
        command = [sys.executable, "-m", module, "worker", "--http-port", "0", *map(str, arguments)]
        # With English alone, a worker downloads nothing.
        variables = {"INSIGHTNET_LANGUAGES": "en", **os.environ, **(environment or {})}
        with log.open("wb") as file:
            self.process = subprocess.Popen(command, stderr=file, cwd=ROOT, env=variables)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()

    def logged(self, message: str) -> list[dict[str, Any]]:
        lines = self.log.read_bytes().split(b"\n")[:-1]
        return [entry for entry in map(json.loads, lines) if entry["message"] == message]

    @property
    def port(self) -> int:
        return int(self._while_alive(lambda: self.logged("listening"), "the port")[0]["port"])

    def get(self, path: str) -> tuple[int, str]:
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=30) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def wait_until_ready(self, seconds: float = 90) -> None:
        self._while_alive(lambda: self.get("/readyz")[0] == 200, "/readyz", seconds)

    @property
    def megabytes(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    def terminate(self, seconds: float = 60) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self.process.terminate()
        return self.process.wait(seconds)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def freeze(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def _while_alive(self, condition: Callable[[], T], what: str, seconds: float = 90) -> T:
        def checked() -> T:
            if self.process.poll() is not None:
                raise RuntimeError(f"the worker exited:\n{self.log.read_text()[-3000:]}")
            return condition()

        return wait_for(checked, what, seconds)
