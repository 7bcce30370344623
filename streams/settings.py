"""Every setting of the stream. Each field is a flag and an INSIGHTNET_* variable."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import click

from insightnet.cli.options import EXISTING_FILE, FOLDER, POSITIVE, setting
from insightnet.errors import InsightNetError
from insightnet.events import MAX_GENERATION


def _one_of(*choices: str) -> click.Choice[str]:
    return click.Choice(choices, case_sensitive=False)


@dataclass(frozen=True)
class BrokerSettings:
    broker: str | None = setting(
        None, "Bootstrap servers, as HOST:PORT[,HOST:PORT]. By default 127.0.0.1:9092."
    )
    security_protocol: str | None = setting(
        None,
        "By default SASL_SSL with --sasl-mechanism, SSL with a --tls file, else PLAINTEXT.",
        type=_one_of("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"),
    )
    tls_ca_file: Path | None = setting(
        None, "PEM authorities to trust, instead of the system's.", type=EXISTING_FILE
    )
    tls_cert_file: Path | None = setting(
        None, "The client's PEM certificate, for mutual TLS.", type=EXISTING_FILE
    )
    tls_key_file: Path | None = setting(None, "The client's PEM key.", type=EXISTING_FILE)
    tls_key_password: str | None = setting(None, "The key's password.", secret=True)
    tls_key_password_file: Path | None = setting(None, "The same, in a file.", type=EXISTING_FILE)
    sasl_mechanism: str | None = setting(
        None,
        "How to log in.",
        type=_one_of("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"),
    )
    sasl_username: str | None = setting(None, "The user name, or the OAuth client id.")
    sasl_password: str | None = setting(
        None, "The password, or the OAuth client secret.", secret=True
    )
    sasl_password_file: Path | None = setting(None, "The same, in a file.", type=EXISTING_FILE)
    oauth_token: str | None = setting(None, "A bearer token for OAUTHBEARER.", secret=True)
    oauth_token_file: Path | None = setting(
        None, "The same, in a file that is read for each connection.", type=EXISTING_FILE
    )
    oauth_token_url: str | None = setting(None, "Where to get tokens with client credentials.")
    oauth_scope: str | None = setting(None, "The scope to ask tokens for.")


@dataclass(frozen=True)
class TopicSettings:
    reviews_topic: str = setting("reviews", "The topic of reviews.")
    insights_topic: str = setting("insights", "The topic of insight events.")
    counts_topic: str = setting("topic-counts", "The topic of windowed counts.")
    dead_letters_topic: str = setting("dead-letters", "The topic of refused records.")
    corrections_topic: str = setting("corrections", "The topic of analysts' corrections.")
    alerts_topic: str = setting("alerts", "The topic of alerts.")
    rollouts_topic: str = setting("", "The topic of model rollouts. By default GROUP-rollouts.")
    group: str = setting("insightnet", "The consumer groups' prefix, as in GROUP-infer.")
    partitions: int | None = setting(
        None, "Partitions of new topics. By default as the existing ones, else 6.", type=POSITIVE
    )
    replication: int | None = setting(
        None, "Replicas of new topics. By default 3, or all brokers if fewer.", type=POSITIVE
    )
    retention_days: int = setting(
        30, "Retention of new insights, alerts and dead-letters topics; -1 for ever.", type=int
    )
    reviews_retention_days: int = setting(
        -1, "The same for a new reviews topic, which is what `reprocess` reads.", type=int
    )

    def __post_init__(self) -> None:
        # Two deployments on one cluster must never follow each other's rollouts.
        object.__setattr__(self, "rollouts_topic", self.rollouts_topic or f"{self.group}-rollouts")
        if len(set(self.names)) < len(self.names):
            raise InsightNetError("each topic needs a name of its own")
        if not all(d == -1 or d > 0 for d in (self.retention_days, self.reviews_retention_days)):
            raise InsightNetError("a retention is a positive number of days, or -1 for ever")

    @property
    def changelog_topic(self) -> str:
        return f"{self.counts_topic}-changelog"

    @property
    def names(self) -> tuple[str, ...]:
        outputs = (self.insights_topic, self.counts_topic, self.dead_letters_topic)
        features = (self.corrections_topic, self.alerts_topic, self.rollouts_topic)
        return (self.reviews_topic, *outputs, self.changelog_topic, *features)

    def prefixed(self, prefix: str) -> Self:
        """Topics and groups of their own, for a run that shares a cluster."""
        named = [field.name for field in fields(self) if field.name.endswith(("_topic", "group"))]
        changes: dict[str, Any] = {name: prefix + getattr(self, name) for name in named}
        return replace(self, **changes)


@dataclass(frozen=True)
class InferSettings:
    map: tuple[str, ...] = setting(
        (),
        "Read a field from elsewhere: text=body.text, brand=:Acme, review_id=@key. Repeatable.",
        multiple=True,
        metavar="FIELD=SOURCE",
    )
    schema_registry: str | None = setting(
        None, "A schema registry's URL, to read Avro and JSON Schema records."
    )
    schema_registry_auth: str | None = setting(None, "Its USER:PASSWORD.", secret=True)
    schema_registry_auth_file: Path | None = setting(
        None, "The same, in a file.", type=EXISTING_FILE
    )
    schema_registry_ca_file: Path | None = setting(
        None, "PEM authorities to trust for the registry.", type=EXISTING_FILE
    )
    event_text: bool = setting(True, "Carry text, quotes and metadata in events.")
    generation: int | None = setting(
        None,
        "Of two results for one record, the higher generation's counts. By default the bundle's "
        "export time or the rollout's in a worker, and the present time in `reprocess`.",
        type=click.IntRange(0, MAX_GENERATION),
    )
    batch_size: int = setting(256, "The most reviews in a micro-batch.", type=POSITIVE)
    batch_wait_ms: int = setting(
        1, "How long a micro-batch waits for more reviews.", type=click.IntRange(min=0)
    )


@dataclass(frozen=True)
class CountSettings:
    windows: str = setting("1h,1d,1w", "Window sizes, in minutes (m), h, d or w.")
    alerts: bool = setting(True, "Emit an alert when a topic's negative share jumps.")
    alert_max_age_hours: int = setting(
        72, "Older reviews are history, and set off no alert.", type=POSITIVE
    )
    alert_settle_seconds: int = setting(
        30,
        "How long a product's alerts wait after an older review of it has come in.",
        type=click.IntRange(min=0),
    )
    alert_webhook: str | None = setting(None, "A URL to post each alert to.", secret=True)
    alert_webhook_file: Path | None = setting(None, "The same, in a file.", type=EXISTING_FILE)


@dataclass(frozen=True)
class WorkerSettings:
    role: str = setting("all", "Which agents to run.", type=_one_of("all", "infer", "count"))
    start_offset: str = setting(
        "earliest",
        "Where a new group starts in the reviews topic.",
        type=_one_of("earliest", "latest"),
    )
    state_dir: Path = setting(
        Path("insightnet-state"), "Where counts and copies of bundles are kept.", type=FOLDER
    )
    http_host: str = setting("127.0.0.1", "The address for /metrics, /healthz and /readyz.")
    http_port: int = setting(9464, "Their port; 0 takes a free one.", type=click.IntRange(0, 65535))
    session_seconds: int = setting(
        10, "How long a silent worker keeps its partitions.", type=click.IntRange(min=6)
    )
    stall_seconds: int = setting(
        120, "How long a step may take before /healthz fails.", type=POSITIVE
    )
    drain_seconds: int = setting(25, "How long SIGTERM waits for work in progress.", type=POSITIVE)
    log_level: str = setting(
        "info", "The least severe logs to write.", type=_one_of("info", "warning", "error")
    )

    @property
    def infers(self) -> bool:
        return self.role != "count"

    @property
    def counts(self) -> bool:
        return self.role != "infer"
