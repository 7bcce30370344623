"""Reads a Kafka record as a review: decodes it, maps its fields, and checks it."""

from functools import partial
from typing import TYPE_CHECKING

from insightnet.errors import InsightNetError, InvalidReviewError
from insightnet.mapping import FieldMap, parse_rules
from insightnet.review import Review, check_size, decode_record, to_review
from streams.kafka.records import Record
from streams.settings import InferSettings

if TYPE_CHECKING:
    from streams.infer.registry import Registry


class Intake:
    def __init__(self, settings: InferSettings) -> None:
        self._map = FieldMap(parse_rules(settings.map))
        self._registry = _open_registry(settings) if settings.schema_registry else None

    def read(self, record: Record) -> Review:
        """Raises InvalidReviewError for a bad record, and anything else for a fault of ours."""
        decoded = self._decode(record.value, record.topic, is_key=False)
        return to_review(self._map.apply(decoded, partial(self._read_key, record)))

    def _decode(self, raw: bytes | None, topic: str, *, is_key: bool) -> object:
        if not raw or not _is_framed(raw):
            return decode_record(raw)
        if not self._registry:
            raise InvalidReviewError(
                "not_json", "the record isn't JSON; if it has a schema id, set --schema-registry"
            )
        check_size(raw)
        return self._registry.decode(raw, topic, is_key=is_key)

    def _read_key(self, record: Record, structured: bool) -> object:
        if not record.key:
            return None
        try:
            if structured or _is_framed(record.key):
                return self._decode(record.key, record.topic, is_key=True)
            return record.key.decode()
        except (InvalidReviewError, UnicodeDecodeError):
            form = "JSON" if structured else "UTF-8 text"
            raise InvalidReviewError("invalid_key", f"the record's key is not {form}") from None


def _is_framed(raw: bytes) -> bool:
    """Whether it starts as a registry's records do: a zero byte and a four-byte schema id."""
    return raw[0] == 0 and len(raw) >= 5


def _open_registry(settings: InferSettings) -> "Registry":
    try:
        from streams.infer.registry import Registry
    except ImportError as error:
        raise InsightNetError(
            "--schema-registry needs `pip install '.[registry]'`, in the project's folder"
        ) from error
    return Registry(settings)
