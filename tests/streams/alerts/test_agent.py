import asyncio
import json
import shutil
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jsonschema
import msgspec
import pytest

from insightnet.errors import InsightNetError
from insightnet.events import Findings, Insight, Verbatim, build_event
from insightnet.review import Review
from streams.alerts.records import Alert, Share
from streams.alerts.webhook import Webhook
from streams.contract import documents
from streams.kafka.records import Record
from tools.audit import wait_until_committed
from tools.worker_process import wait_for

CALM, BAD = ("." * 49 + "x") * 6, "x..." * 15


@pytest.fixture
def hook():
    """Answers with its `status`, and keeps the posts that it accepted."""

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if (status := server.status) == 200:
                server.posts.append((self.headers["Idempotency-Key"], body))
            self.send_response(status)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.status, server.posts = 200, []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def send(site, product, marks, hours_ago, model="m", generation=1):
    """Events of one review a second. An x is negative about the zipper."""
    records = []
    start = site.began - timedelta(hours=hours_ago)
    for number, mark in enumerate(marks):
        text = f"zipper {number} broke"
        review = Review(
            review_id=f"{hours_ago}-{number}",
            product_id=product,
            product_name=f"<!channel> {product}",
            text=text,
            created_at=start + timedelta(seconds=number),
        )
        place = {"l1": "build", "l2": "parts", "l3": "zipper", "status": "known"}
        quotes = [Verbatim("text", 0, len(text), text)]
        zipper = Insight(**place, polarity="negative", confidence=1, verbatims=quotes)
        found = Findings(
            insights=[zipper] * (mark == "x"), segments=[], complaint=False, suggestions=[]
        )
        event = build_event(review, found, None, model, generation)
        records.append((product.encode(), msgspec.json.encode(event)))
    site.client.send_keyed(site.topics.insights_topic, records)
    wait_until_committed(site.client, f"{site.prefix}-count", site.topics.insights_topic, 60)


@pytest.mark.kafka
def test_an_episode_pages_once_and_history_never_does(kafka_site, hook):
    site = kafka_site
    site.began = datetime.now(UTC)
    flags = ("--role", "count", "--alert-settle-seconds", 1, "--windows", "1w")
    secret = {"INSIGHTNET_ALERT_WEBHOOK": f"http://127.0.0.1:{hook.server_port}/SECRET"}
    hook.status = 503
    worker = site.start(*flags, environment=secret)
    send(site, "backfilled", CALM + BAD + "x", hours_ago=100)
    send(site, "backfilled", "x", hours_ago=1)
    send(site, "rescored", CALM, hours_ago=9)
    send(site, "rescored", BAD * 2, hours_ago=8, model="next", generation=2)
    send(site, "tent", CALM, hours_ago=100)
    send(site, "tent", "." * 30 + BAD, hours_ago=8)

    (alert,) = (record.json for record in site.read(site.topics.alerts_topic, 1))
    jsonschema.validate(alert, documents()["alert.schema.json"])
    assert (alert["product_id"], alert["l3"]) == ("tent", "zipper")
    assert alert["baseline"] == {"reviews": 330, "negative": 6}
    assert alert["recent"] == {"reviews": 21, "negative": 6}
    assert alert["quotes"][0] == {"review_id": "8-50", "text": "zipper 50 broke"}
    assert len(alert["quotes"]) == 5

    # The episode goes on through a failing webhook, a kill, a lost state and a replay.
    wait_for(lambda: worker.metric("insightnet_webhook_posts_total", outcome="failed") > 1, "retry")
    assert worker.metric("insightnet_alerts_total") == 1
    worker.kill()
    shutil.rmtree(site.folder / "state")
    hook.status = 200
    successor = site.start(*flags, environment=secret)
    send(site, "tent", "." * 30 + BAD, hours_ago=8, generation=3)
    send(site, "tent", BAD, hours_ago=7)
    send(site, "tent", CALM + BAD * 2, hours_ago=6)
    wait_for(lambda: len(hook.posts) == 2, "the second episode")
    assert successor.terminate() == 0

    alerts = [record.json for record in site.read(site.topics.alerts_topic, 2)]
    assert [key for key, _ in hook.posts] == [alert["alert_id"] for alert in alerts]
    assert alerts[1]["quotes"][0]["review_id"].startswith("6-")
    assert hook.posts[0][1] == alert | {
        "text": "&lt;!channel&gt; tent: 6 of the last 21 reviews are negative about zipper (29%), "
        "against 1.8% of 330 before."
    }
    assert not any("SECRET" in each.log.read_text() for each in site.workers)


@pytest.mark.parametrize(
    ("status", "hours_old", "is_done"), [(400, 0, True), (302, 0, False), (200, 25, True)]
)
def test_only_a_refused_or_a_stale_alert_is_dropped(hook, status, hours_old, is_done):
    hook.status, at = status, datetime.now(UTC) - timedelta(hours=hours_old)
    times = dict.fromkeys(("raised_at", "since", "until"), at)
    names = dict.fromkeys(("alert_id", "product_id", "l1", "l2", "l3", "topic_id", "model"), "é\n")
    shares = {"recent": Share(9, 5), "baseline": Share(99, 1)}
    alert = Alert(format=1, status="known", **times, **names, **shares)
    records = [Record("", 0, 0, 0, None, value) for value in (b"?", msgspec.json.encode(alert))]
    webhook = Webhook(f"http://127.0.0.1:{hook.server_port}")
    assert (asyncio.run(webhook.deliver(records)), hook.posts) == (is_done, [])


@pytest.mark.parametrize(
    "url", ["SECRET", "file:///SECRET", "http://", "http://a:SECRET", "http://a:99999"]
)
def test_a_webhook_that_is_no_url_is_refused_unquoted(url):
    with pytest.raises(InsightNetError, match=r"^--alert-webhook takes an http\(s\) URL$"):
        Webhook(url)
