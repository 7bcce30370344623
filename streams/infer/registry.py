"""Decodes Avro and JSON Schema records through a schema registry's client."""

from collections.abc import Callable
from typing import Any

import httpx
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.json_schema import JSONDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

from insightnet.cli.options import read_secret
from insightnet.errors import InsightNetError, InvalidReviewError
from streams.settings import InferSettings

_SCHEMA_NOT_FOUND = 40403


class Registry:
    def __init__(self, settings: InferSettings) -> None:
        auth = read_secret(
            "schema-registry-auth",
            settings.schema_registry_auth,
            settings.schema_registry_auth_file,
        )
        config = {
            "url": settings.schema_registry,
            "basic.auth.user.info": auth,
            "ssl.ca.location": settings.schema_registry_ca_file
            and str(settings.schema_registry_ca_file),
            "timeout": 10,
            "max.retries": 0,
        }
        try:
            self._client = SchemaRegistryClient({k: v for k, v in config.items() if v is not None})
        except ValueError:
            raise InsightNetError(
                "--schema-registry takes an http(s) URL, and its auth is USER:PASSWORD"
            ) from None
        # Records are read by the schema that they were written with, under whatever subject.
        by_topic = {"subject.name.strategy.type": "TOPIC"}
        self._deserializers: dict[str, Callable[[bytes, SerializationContext], Any]] = {
            "AVRO": AvroDeserializer(self._client, conf=by_topic),
            "JSON": JSONDeserializer(None, schema_registry_client=self._client, conf=by_topic),
        }

    def decode(self, raw: bytes, topic: str, *, is_key: bool) -> object:
        """Raises ConnectionError while the registry is away, which is no fault of the record."""
        schema_id = int.from_bytes(raw[1:5])
        context = SerializationContext(topic, MessageField.KEY if is_key else MessageField.VALUE)
        try:
            kind = self._client.get_schema(schema_id).schema_type or "AVRO"
            if kind not in self._deserializers:
                raise InvalidReviewError("undecodable", f"schema {schema_id} is of type {kind}")
            return self._deserializers[kind](raw, context)
        except InvalidReviewError:
            raise
        except httpx.TransportError as error:
            raise ConnectionError(f"the schema registry failed: {type(error).__name__}") from None
        except SchemaRegistryError as error:
            status = error.http_status_code
            if error.error_code == _SCHEMA_NOT_FOUND:
                raise InvalidReviewError("undecodable", f"there is no schema {schema_id}") from None
            is_passing = status >= 500 or status in (408, 429)
            failure = ConnectionError if is_passing else InsightNetError
            raise failure(f"the schema registry answered HTTP {status}") from None
        except Exception as error:
            # Decoders raise all kinds, with messages that quote the record.
            detail = f"the record doesn't fit schema {schema_id}: {type(error).__name__}"
            raise InvalidReviewError("undecodable", detail) from None
