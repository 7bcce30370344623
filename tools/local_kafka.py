"""One Apache Kafka node in KRaft mode on loopback, from the jars that `make` fetches."""

import argparse
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

JARS = Path(__file__).parents[1] / ".cache" / "kafka"
CLUSTER_ID = "aW5zaWdodG5ldC1sb2NhbA"
START_SECONDS = 90


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class LocalKafka:
    """`listeners` adds named listeners by their security protocol, each on a port in `ports`."""

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        *,
        listeners: Mapping[str, str] | None = None,
        properties: Mapping[str, object] | None = None,
        format_arguments: Sequence[str] = (),
    ) -> None:
        if not any(JARS.glob("kafka_2*.jar")):
            raise FileNotFoundError(f"no Kafka jars in {JARS}: run `make kafka-jars`")
        protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **(listeners or {})}
        self.ports = {name: free_port() for name in protocols} | {"PLAINTEXT": port or free_port()}
        self.address = f"127.0.0.1:{self.ports['PLAINTEXT']}"
        self.log = folder / "kafka.log"
        self._config = folder / "server.properties"
        self._process: subprocess.Popen[bytes] | None = None
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{self.ports['CONTROLLER']}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "PLAINTEXT",
            "listeners": ",".join(f"{name}://127.0.0.1:{at}" for name, at in self.ports.items()),
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
            "log.dirs": folder.resolve() / "data",
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "offsets.topic.num.partitions": 2,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 2,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            **(properties or {}),
        }
        folder.mkdir(parents=True, exist_ok=True)
        self._config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        formatting = ["format", "--ignore-formatted", "-t", CLUSTER_ID, "-c", str(self._config)]
        if self._java("kafka.tools.StorageTool", *formatting, *format_arguments).wait():
            raise RuntimeError(f"Kafka could not format its folder:\n{self._log_end()}")

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        """Returns when the broker takes requests."""
        known = self.log.stat().st_size
        self._process = self._java("kafka.Kafka", str(self._config))
        deadline = time.monotonic() + START_SECONDS
        while b"Kafka Server started" not in self.log.read_bytes()[known:]:
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Kafka did not start:\n{self._log_end()}")
            time.sleep(0.1)

    def wait(self) -> int:
        return self._process.wait() if self._process else 0

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
        self.wait()

    def kill(self) -> None:
        if self._process:
            self._process.kill()
        self.wait()

    def _java(self, *arguments: str) -> subprocess.Popen[bytes]:
        options = [
            "-Xmx1g",
            # Quick to start, and light beside the workers that it shares the machine with.
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
        ]
        with self.log.open("ab") as log:
            command = ["java", *options, "-cp", f"{JARS}/*", *arguments]
            return subprocess.Popen(command, stdout=log, stderr=log)

    def _log_end(self) -> str:
        return self.log.read_text(errors="replace")[-3000:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder to keep; by default a temporary one")
    parser.add_argument("--port", type=int, default=9092)
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="kafka-") as temporary:
        try:
            with LocalKafka(arguments.data or Path(temporary), arguments.port) as kafka:
                print(f"Kafka is at {kafka.address}, logging to {kafka.log}", flush=True)
                sys.exit(kafka.wait())
        except KeyboardInterrupt:
            pass
        except (RuntimeError, FileNotFoundError) as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
