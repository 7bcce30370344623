"""Opens Kafka clients, and tells an outage, which is waited out, from a refusal, which is not."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import collect_hosts, create_conn

from insightnet.errors import InsightNetError
from streams.kafka.security import security_options
from streams.settings import BrokerSettings

T = TypeVar("T")
log = logging.getLogger(__name__)

LOCAL_BROKER = "127.0.0.1:9092"
MAX_MESSAGE_BYTES = 1_000_000
"""No record that we write is larger. Kafka's default limit is 1,048,588."""
REQUEST_TIMEOUT_MS = 15_000
RETRY_SECONDS = 1

_LOGIN_ERRORS = (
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

    async def retrying(self, operation: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await operation()
            except Exception as error:
                if not is_outage(error):
                    raise
                await self.wait_after(error)

    async def wait_after(self, outage: BaseException) -> None:
        if not self._patient:
            raise InsightNetError(f"can't reach Kafka at {','.join(self.servers)}: {outage!r}")
        log.warning("waiting for Kafka", extra={"error": type(outage).__name__})
        await asyncio.sleep(RETRY_SECONDS)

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
            client = client_type(
                bootstrap_servers=self.servers,
                client_id="insightnet",
                request_timeout_ms=REQUEST_TIMEOUT_MS,
                **self._security,
                **options,
            )
            try:
                await client.start()
            except BaseException as error:
                await (client.close() if client_type is AIOKafkaAdminClient else client.stop())
                if isinstance(error, errors.KafkaConnectionError):
                    await self._raise_if_refused()
                raise
            return client

        return await self.retrying(attempt)

    async def _raise_if_refused(self) -> None:
        """aiokafka's bootstrap reports a wrong password or certificate as a broker that is away."""
        for host, port, _ in self._hosts:
            try:
                connection = await create_conn(
                    host, port, request_timeout_ms=5000, **self._security
                )
                connection.close()
            except (errors.KafkaError, OSError) as error:
                cause = error.__cause__ or error
                if isinstance(cause, (ssl.SSLError, *_LOGIN_ERRORS)):
                    raise InsightNetError(f"can't log in to {host}:{port}: {cause}") from None
