"""Opens Kafka clients, and tells an outage, which is waited out, from a refusal, which is not."""

import asyncio
import logging
import math
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.protocol.metadata import MetadataRequest

from insightnet.errors import InsightNetError
from streams.kafka.security import security_options
from streams.monitoring import metrics
from streams.settings import BrokerSettings

T = TypeVar("T")
log = logging.getLogger(__name__)

LOCAL_BROKER = "127.0.0.1:9092"
MAX_MESSAGE_BYTES = 1_000_000
"""No record that we write is larger. Kafka's default limit is 1,048,588."""
REQUEST_TIMEOUT_MS = 15_000
RETRY_SECONDS = 1

_LOGIN_ERRORS = (
    ssl.SSLError,
    errors.SaslAuthenticationFailed,
    errors.AuthenticationFailedError,
    errors.UnsupportedSaslMechanismError,
    errors.IllegalSaslStateError,
)


def is_outage(error: BaseException) -> bool:
    if isinstance(error, errors.KafkaError):
        # aiokafka raises a bare KafkaError when no broker answers a request for metadata.
        is_silence = isinstance(error, errors.KafkaTimeoutError) or type(error) is errors.KafkaError
        return bool(error.retriable or is_silence)
    return isinstance(error, ConnectionError | TimeoutError)


class Connection:
    """A `patient` connection waits for as long as Kafka is away; any other gives up at once."""

    def __init__(self, settings: BrokerSettings, *, patient: bool = False) -> None:
        listed = (settings.broker or LOCAL_BROKER).replace(";", ",").split(",")
        self.servers = [server.strip().removeprefix("kafka://") for server in listed]
        try:
            self._hosts = collect_hosts(self.servers, randomize=False)
        except ValueError:
            raise InsightNetError("--broker takes HOST:PORT[,HOST:PORT]") from None
        self._security = security_options(settings)
        self._patient = patient
        self._has_logged_in = False
        self.outage_at = -math.inf
        """When Kafka was last seen to be away, by the monotonic clock."""

    async def retrying(self, operation: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await operation()
            except Exception as error:
                if not is_outage(error):
                    raise
                await self.wait_after(error)

    async def wait_after(self, outage: BaseException) -> None:
        where = f"{','.join(self.servers)} over {self._security['security_protocol']}"
        self._note_outage()
        if not self._patient:
            raise InsightNetError(f"can't reach Kafka at {where}: {type(outage).__name__}")
        log.warning("waiting for Kafka", extra={"broker": where, "error": type(outage).__name__})
        await asyncio.sleep(RETRY_SECONDS)

    async def probe(self) -> None:
        """Notes an outage if no bootstrap server answers."""
        for host, port, _ in self._hosts:
            with suppress(errors.KafkaError, OSError):
                await self._log_in(host, port)
                return
        self._note_outage()

    def _note_outage(self) -> None:
        self.outage_at = time.monotonic()
        metrics.OUTAGES.inc()

    @asynccontextmanager
    async def admin(self) -> AsyncIterator[AIOKafkaAdminClient]:
        admin = await self._start(AIOKafkaAdminClient)
        try:
            yield admin
        finally:
            await admin.close()

    @asynccontextmanager
    async def producer(self) -> AsyncIterator[AIOKafkaProducer]:
        producer = await self._start(
            AIOKafkaProducer, acks="all", max_batch_size=2**18, max_request_size=MAX_MESSAGE_BYTES
        )
        try:
            yield producer
        finally:
            await producer.stop()

    @asynccontextmanager
    async def consumer(self, **options: Any) -> AsyncIterator[AIOKafkaConsumer]:
        consumer = await self.start_consumer(**options)
        try:
            yield consumer
        finally:
            await consumer.stop()

    async def start_consumer(self, **options: Any) -> AIOKafkaConsumer:
        """The consumer commits nothing by itself, and never sees an aborted transaction."""
        defaults = {
            "enable_auto_commit": False,
            "auto_offset_reset": "earliest",
            "isolation_level": "read_committed",
        }
        return await self._start(AIOKafkaConsumer, **defaults | options)

    async def _start(self, client_type: Any, **options: Any) -> Any:
        async def attempt() -> Any:
            await self._check_login()
            client = client_type(
                bootstrap_servers=self.servers,
                client_id="insightnet",
                request_timeout_ms=REQUEST_TIMEOUT_MS,
                **self._security,
                **options,
            )
            try:
                await client.start()
            except BaseException:
                await (client.close() if client_type is AIOKafkaAdminClient else client.stop())
                raise
            return client

        return await self.retrying(attempt)

    async def _check_login(self) -> None:
        """aiokafka's bootstrap takes a wrong password or certificate for a broker that is away."""
        for host, port, _ in self._hosts:
            try:
                self._has_logged_in = self._has_logged_in or await self._log_in(host, port)
            except (errors.KafkaError, OSError) as error:
                cause = error.__cause__ or error
                if isinstance(cause, _LOGIN_ERRORS) and not isinstance(cause, ssl.SSLEOFError):
                    raise InsightNetError(f"can't log in to {host}:{port}: {cause}") from None
        if not self._has_logged_in:
            raise errors.KafkaConnectionError

    async def _log_in(self, host: str, port: int) -> bool:
        connection = await create_conn(host, port, request_timeout_ms=5000, **self._security)
        try:
            answered = bool((await connection.send(MetadataRequest([]))).brokers)
        finally:
            connection.close()
        # aiokafka overlooks a rejected token, after which the broker's answers are empty.
        if not answered and self._security.get("sasl_mechanism") == "OAUTHBEARER":
            raise errors.SaslAuthenticationFailed("the token was not accepted")
        return True
