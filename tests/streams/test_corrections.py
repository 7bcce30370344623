import msgspec

from insightnet.corrections import correct, stated_insight, withdraw
from insightnet.events import InsightEvent, Verbatim
from streams.corrections import correction_record


def send(site, *corrections):
    records = (correction_record("", correction)[1:3] for correction in corrections)
    site.client.send_keyed(site.topics.corrections_topic, records)


def test_corrections_change_the_counts_for_as_long_as_they_stand(site, review, cli):
    worker = site.start("--partitions", 4)
    sent = site.publish([review(n, "The zipper broke. SECRET") for n in range(4)])
    events = sorted(site.events(4), key=lambda event: event["review_id"])
    events = msgspec.convert(events, list[InsightEvent])
    pegs = stated_insight("pegs", "negative", [Verbatim("text", 18, 24, "SECRET")], None)
    send(site, *(correct(event, [pegs], complaint=False) for event in events))
    site.await_negative({"pegs": 4})
    assert site.counts()["complaints"] == 0

    # Sent again as it was, edited, deleted, and withdrawn.
    again = review(0, "The zipper broke. SECRET")
    sent += site.publish([again, review(1), review(2, deleted=True)])
    send(site, withdraw(events[3]))
    site.client.send(site.topics.corrections_topic, [b"SECRET?", None], key=b"k")
    site.await_negative({"pegs": 1, "zipper": 2})
    assert [letter.headers["reason"] for letter in site.letters(1)] == [b"invalid_correction"]
    assert worker.metric("insightnet_corrections_total") == 5

    assert "scored 7 reviews" in cli("reprocess", *site.flags).stderr
    assert site.assert_exact(sent).events == 2 * (7 + 5)
    assert site.counts()["negative"] == {"pegs": 1, "zipper": 2}
    stored = [r.value for r in site.client.read(site.topics.corrections_topic) if r.key != b"k"]
    assert len(stored) == 5
    assert not any(b"SECRET" in value for value in stored)
