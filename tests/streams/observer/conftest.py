import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx
import msgspec
import pytest

from insightnet.events import Findings, Insight, SegmentSentiment, Verbatim, build_event
from insightnet.model.bundle import DEFAULT_BUNDLE, TAXONOMY
from insightnet.review import Review
from insightnet.taxonomy import load_taxonomy
from streams.observer.service import open_store
from streams.observer.store.store import Arrival

SHIPPED = {topic.l3: topic for topic in load_taxonomy(DEFAULT_BUNDLE / TAXONOMY).topics}
LAST_DAY = datetime(2026, 3, 31, 12, tzinfo=UTC)


def _event(review_id, *opinions, product="tent", days_ago=0, generation=1, **fields):
    """An opinion is `-zipper`, `+weight`, or (`-zipper`, its words, its confidence)."""
    stated = [(o, f"{o[1:]} is {o[0]}", 0.9) if isinstance(o, str) else o for o in opinions]
    fields.setdefault("text", ". ".join(words for _, words, _ in stated) or "No opinion")
    fields.setdefault("created_at", LAST_DAY - timedelta(days_ago))
    review = Review(review_id=str(review_id), product_id=product, **fields)
    insights, segments = [], []
    for signed, words, confidence in stated:
        name, _, subtopic = signed[1:].partition(":")
        topic, start = SHIPPED.get(name), review.text.index(words)
        polarity = "positive" if signed[0] == "+" else "negative"
        segments.append(SegmentSentiment("text", start, start + len(words), polarity))
        insights.append(
            Insight(
                l1=topic and topic.l1,
                l2=topic and topic.l2,
                l3=name,
                l4=subtopic or None,
                status="subtopic" if subtopic else "known" if topic else "new",
                polarity=polarity,
                confidence=confidence,
                verbatims=[Verbatim("text", start, start + len(words), words)],
            )
        )
    complaint = any(insight.polarity == "negative" for insight in insights)
    findings = Findings(insights=insights, segments=segments, complaint=complaint, suggestions=[])
    return build_event(review, findings, None, f"model-{generation}", generation)


@pytest.fixture(scope="session")
def event():
    return _event


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "observer.db") as opened:
        yield opened


@pytest.fixture
def fill(store):
    return lambda events: store.ingest(Arrival(event, 0) for event in events)


@pytest.fixture(scope="session")
def write_events():
    def write(path, events):
        path.write_bytes(msgspec.json.Encoder().encode_lines(list(events)))
        return path

    return write


@pytest.fixture(scope="session")
def served():
    """Runs a command that serves the Observer, and gives a client of it. It must end cleanly."""

    @contextmanager
    def serve(*arguments, cwd):
        command = [sys.executable, "-m", "insightnet", *map(str, arguments), "--port=0"]
        with subprocess.Popen(command, cwd=cwd, stderr=subprocess.PIPE, text=True) as process:
            said = []
            try:
                while "is at" not in (line := process.stderr.readline()):
                    assert line, "".join(said)
                    said.append(line)
                url = line.split()[-1].replace("0.0.0.0", "127.0.0.1")
                with httpx.Client(base_url=url, trust_env=False, timeout=30) as http:
                    yield http
            finally:
                process.terminate()
                rest = process.communicate(timeout=30)[1]
            assert process.returncode == 0, rest
            assert "traceback" not in rest.lower()

    return serve
