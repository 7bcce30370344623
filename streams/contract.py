"""The topics' contract as JSON Schema and AsyncAPI, generated from the types that the code uses."""

from typing import Any

import msgspec

from insightnet.corrections import Correction
from insightnet.events import InsightEvent
from insightnet.review import MAX_ID_CHARS, Review
from streams import dead_letters
from streams.alerts.records import Alert
from streams.count.tallies import WindowCounts
from streams.infer.encoding import FIXED_HEADERS
from streams.settings import TopicSettings

Json = dict[str, Any]

CONTRACT_VERSION = "1"
_TYPES = {
    "review": Review,
    "insight-event": InsightEvent,
    "window-counts": WindowCounts,
    "correction": Correction,
    "alert": Alert,
}

# What `to_review` takes beyond the Review type, which is what it gives.
_ID = {"type": ["string", "integer"], "minLength": 1, "maxLength": MAX_ID_CHARS}
_TIME = {
    "type": ["string", "number", "null"],
    "description": "ISO 8601, in UTC unless it names a zone, or epoch seconds or milliseconds.",
}
_ACCEPTED = {
    "review_id": _ID,
    "product_id": _ID,
    "created_at": _TIME,
    "updated_at": _TIME,
    "deleted": {"type": ["boolean", "null"], "default": False},
    "metadata": {"type": ["object", "null"]},
}


def documents() -> dict[str, Json]:
    """Each document by its file name."""
    schemas = {f"{name}.schema.json": _json_schema(name) for name in _TYPES}
    return {**schemas, "asyncapi.json": _asyncapi()}


def _components(names: list[str], reference: str) -> Json:
    _, components = msgspec.json.schema_components(
        [_TYPES[n] for n in names], ref_template=reference
    )
    if "Review" in components:
        components["Review"]["properties"] |= _ACCEPTED
    return components


def _json_schema(name: str) -> Json:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$ref": f"#/$defs/{_TYPES[name].__name__}",
        "$defs": _components([name], "#/$defs/{name}"),
    }


def _asyncapi() -> Json:
    topics = TopicSettings()
    event_headers = {
        **{name: {"const": value} for name, value in FIXED_HEADERS.items()},
        "ce_id": {"description": "The event's `event_id`."},
        "ce_time": {"description": "The source record's timestamp."},
    }
    letter_headers: Json = {name: {"description": t} for name, t in dead_letters.HEADERS.items()}
    letter_headers["reason"]["enum"] = list(dead_letters.REASONS)
    channels = {
        topics.reviews_topic: _message(Review, "Any key."),
        topics.insights_topic: _message(
            InsightEvent, "The product's id, under Java's murmur2 partitioner.", event_headers
        ),
        topics.counts_topic: _message(
            WindowCounts, "A JSON array of product, window and start. The topic is compacted."
        ),
        topics.corrections_topic: _message(
            Correction, "A JSON array of product and review. The topic is compacted."
        ),
        topics.alerts_topic: _message(Alert, "The product's id."),
        topics.dead_letters_topic: _message(None, "The original key.", letter_headers),
    }
    inputs = (topics.reviews_topic, topics.corrections_topic)
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "InsightNet", "version": CONTRACT_VERSION},
        "defaultContentType": "application/json",
        "channels": {
            topic: {"address": topic, "messages": {"record": message}}
            for topic, message in channels.items()
        },
        "operations": {
            topic: {
                "action": "receive" if topic in inputs else "send",
                "channel": {"$ref": f"#/channels/{topic}"},
            }
            for topic in channels
        },
        "components": {"schemas": _components(list(_TYPES), "#/components/schemas/{name}")},
    }


def _message(payload: type | None, key: str, headers: Json | None = None) -> Json:
    message: Json = {"bindings": {"kafka": {"key": {"type": "string", "description": key}}}}
    if payload:
        message["payload"] = {"$ref": f"#/components/schemas/{payload.__name__}"}
    else:
        message["contentType"] = "application/octet-stream"
        message["payload"] = {"description": "The original bytes."}
    if headers:
        properties = {name: {"type": "string", **about} for name, about in headers.items()}
        message["headers"] = {"type": "object", "properties": properties, "required": [*headers]}
    return message
