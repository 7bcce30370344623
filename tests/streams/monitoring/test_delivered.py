from msgspec.structs import replace
from prometheus_client import REGISTRY

from streams.monitoring.delivered import count_delivered


def samples(name):
    found = (s for family in REGISTRY.collect() for s in family.samples if s.name == name)
    return {tuple(sample.labels.values()): sample.value for sample in found}


def growth(name, events):
    before = samples(name)
    count_delivered(events)
    grown = {labels: value - before.get(labels, 0) for labels, value in samples(name).items()}
    return {labels: amount for labels, amount in grown.items() if amount}


def test_each_event_has_one_outcome_and_languages_have_few_labels(net):
    deletion = {"text": "It leaks.", "deleted": True}
    covered, empty, deleted = net.analyze(["The zipper broke.", "", deletion])
    unread = replace(empty, unsupported_language=True)
    events = [covered, replace(covered, insights=[]), unread, empty, deleted]
    outcomes = ("covered", "uncovered", "unsupported", "empty", "deleted")
    assert growth("insightnet_review_outcomes_total", events) == {(o,): 1 for o in outcomes}

    events = [replace(unread, detected_language=f"x{number}") for number in range(99)]
    events += [replace(covered, detected_language="vi"), replace(empty, detected_language=None)]
    expected = {("other", "false"): 99, ("vi", "true"): 1}
    assert growth("insightnet_review_languages_total", events) == expected
