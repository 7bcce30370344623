import asyncio
import socket

import httpx
import msgspec

from insightnet.corrections import correct
from streams.corrections import correction_record
from streams.demo.broker import in_process_broker
from streams.kafka.connection import Connection
from streams.observer.service import serving
from streams.observer.settings import SiteSettings
from streams.settings import BrokerSettings, TopicSettings
from tools.outside_client import OutsideClient
from tools.worker_process import wait_for


def following(store, broker, check):
    """Calls `check` with a client of an Observer that follows the broker."""

    async def run():
        kafka = Connection(BrokerSettings(broker)), TopicSettings()
        async with serving(store, SiteSettings(port=0), kafka) as observer:
            with httpx.Client(base_url=f"{observer.url}/api", trust_env=False) as http:
                await asyncio.to_thread(check, http)

    asyncio.run(run())


def until_status(**expected):
    def check(http):
        wait_for(lambda: expected.items() <= http.get("/status").json().items(), str(expected), 20)

    return check


def publish(broker, events):
    records = [(b"tent", b"no event"), *((b"tent", msgspec.json.encode(e)) for e in events)]
    OutsideClient(broker).send_keyed("insights", records)


def test_a_topic_that_was_made_anew_is_read_from_its_start(event, store):
    for numbers in (range(3), range(3, 10)):
        with in_process_broker() as broker:
            publish(broker, map(event, numbers))
            following(store, broker, until_status(reviews=numbers.stop))


def test_a_correction_is_found_in_its_own_topic_when_insights_lacks_it(event, store):
    with in_process_broker() as broker:
        publish(broker, [scored := event(1, "-zipper")])
        record = correction_record("corrections", correct(scored, []))
        OutsideClient(broker).send_keyed(record.topic, [(record.key, record.value)])
        following(store, broker, until_status(reviews=1, corrected=1))


def test_while_kafka_is_away_the_site_says_so_and_refuses_corrections(event, store, fill):
    fill([scored := event(1, "-zipper")])
    edit = {"product_id": "tent", "review_id": "1", "text_digest": scored.text_digest}

    def check(http):
        (problem,) = wait_for(lambda: http.get("/status").json()["problems"], "a problem", 20)
        assert "can't reach Kafka" in problem
        assert http.post("/corrections", json=edit | {"insights": []}).status_code == 503
        assert http.get("/quotes?topic=l3:zipper").json()["total"] == 1

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        following(store, f"127.0.0.1:{silent.getsockname()[1]}", check)
