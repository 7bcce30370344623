"""Records written by Confluent's serialisers, against a local stand-in for the registry's API."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from insightnet import InsightNetError, InvalidReviewError
from streams.infer.intake import Intake
from streams.kafka.records import Record
from streams.settings import InferSettings
from tools.worker_process import wait_for

AVRO = {
    "type": "record",
    "name": "Feedback",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "body", "type": ["null", "string"]},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    ],
}
JSON_SCHEMA = {"title": "Feedback", "type": "object", "properties": {"id": {"type": "integer"}}}
FEEDBACK = {"id": 7, "body": "It leaks.", "at": 1772323200000}
MAPPING = ("review_id=id", "product_id=@key", "text=body", "created_at=at")


class Api(BaseHTTPRequestHandler):
    def do_POST(self):
        schema = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.schemas.append(schema)
        self.reply(200, {"id": len(self.server.schemas), **schema})

    def do_GET(self):
        number = int(self.path.split("?")[0].removeprefix("/schemas/ids/"))
        if status := self.server.failure:
            self.reply(status, {"error_code": status * 100, "message": "no"})
        elif 1 <= number <= len(self.server.schemas):
            self.reply(200, self.server.schemas[number - 1])
        else:
            self.reply(404, {"error_code": 40403, "message": "Schema not found"})

    def reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def registry():
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        server.schemas, server.failure = [], None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def serialise(registry, schema, value):
    client = SchemaRegistryClient({"url": registry.url})
    kind = JSONSerializer if schema is JSON_SCHEMA else AvroSerializer
    conf = {"subject.name.strategy.type": "TOPIC"}
    serialiser = kind(schema_registry_client=client, schema_str=json.dumps(schema), conf=conf)
    return serialiser(value, SerializationContext("reviews", MessageField.VALUE))


def read(registry, value, key=b"mug"):
    intake = Intake(InferSettings(map=MAPPING, schema_registry=registry and registry.url))
    return intake.read(Record("reviews", 0, 0, 0, key, value))


@pytest.mark.parametrize("schema", [AVRO, JSON_SCHEMA])
def test_reads_the_same_review_as_from_plain_json(registry, schema):
    key = serialise(registry, {"type": "string"}, "mug")
    review = read(registry, serialise(registry, schema, FEEDBACK), key)
    assert review == read(registry, json.dumps(FEEDBACK).encode())
    assert (review.product_id, review.text, review.created_at.year) == ("mug", "It leaks.", 2026)


def test_a_record_that_fits_no_schema_is_refused(registry):
    whole = serialise(registry, AVRO, FEEDBACK)
    for value in (whole[:9], b"\0\0\0\0\x63" + whole[5:]):
        with pytest.raises(InvalidReviewError) as refusal:
            read(registry, value)
        assert refusal.value.reason == "undecodable"
    with pytest.raises(InvalidReviewError, match="--schema-registry"):
        read(None, whole)


@pytest.mark.parametrize(("status", "error"), [(503, ConnectionError), (401, InsightNetError)])
def test_the_registrys_failure_is_not_the_records(registry, status, error):
    key = serialise(registry, {"type": "string"}, "mug")
    registry.failure = status
    with pytest.raises(error, match=f"HTTP {status}") as failure:
        read(registry, json.dumps(FEEDBACK).encode(), key)
    assert not isinstance(failure.value, InvalidReviewError)


def test_a_worker_waits_for_the_registry(site, registry):
    mapping = [flag for rule in MAPPING for flag in ("--map", rule)]
    worker = site.start("--role", "infer", "--schema-registry", registry.url, *mapping)
    registry.failure = 503
    site.publish([serialise(registry, AVRO, FEEDBACK)], key=b"mug")
    wait_for(lambda: worker.logged("waiting for the schema registry"), "the worker to wait")
    registry.failure = None
    assert site.events(1)[0]["insights"][0]["l3"] == "leaking"
    assert site.letters(0) == []
