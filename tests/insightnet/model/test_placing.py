import pytest

from insightnet.model.placing import Placer
from insightnet.model.similarity import PhraseVectors


@pytest.fixture(scope="module")
def place(net):
    placer, taxonomy = Placer(net.bundle), net.bundle.taxonomy

    def named(name, verbatim, polarity="negative", under=None):
        if under:
            topic, rest = placer.place_subtopic(taxonomy.find(under), name, verbatim)
        else:
            topic, rest = placer.place_name(name, polarity, verbatim)
        return None if topic is None else taxonomy.topics[topic].l3, rest

    return named


@pytest.mark.parametrize(
    ("name", "verbatim", "expected"),
    [
        ("zippers", "both zippers split", ("zipper", None)),
        ("battery", "the battery dies in an hour", ("battery life", None)),
        ("quality", "the sound is muddy and tinny", ("sound quality", None)),
        ("quality", "the photos are blurry", ("camera quality", None)),
        ("bluetooth range", "bluetooth drops in the next room", ("bluetooth", "bluetooth range")),
        ("bluetooth range", "my uncle plants turnips", (None, "bluetooth range")),
        ("parking", "there was nowhere to park", (None, "parking")),
    ],
)
def test_a_name_becomes_a_topic_a_subtopic_or_a_new_topic(place, name, verbatim, expected):
    assert place(name, verbatim) == expected


def test_a_topic_is_not_given_a_polarity_that_it_lacks(place):
    assert place("overheat", "it never gets hot", "negative")[0] == "overheating"
    assert place("overheat", "it never gets hot", "positive")[0] != "overheating"


def test_a_subtopic_must_be_stated_and_add_something(place):
    assert place("hinge", "both hinges snapped", under="durability") == ("durability", "hinge")
    assert place("hinge", "it snapped", under="durability") == ("durability", None)
    assert place("battery", "the battery is weak", under="battery life") == ("battery life", None)


def test_the_distilled_vectors_know_synonyms(net):
    odor, smell, delivery, shipping = PhraseVectors(net.bundle).of(
        ["odor", "smell", "delivery", "shipping"]
    )
    assert (
        min(odor @ smell, delivery @ shipping) > 0.6 > 0.5 > max(odor @ delivery, smell @ shipping)
    )


def test_the_model_names_subtopics_and_topics_outside_the_taxonomy(net):
    parts = ["hinge", "kickstand", "drawstring", "propeller", "faceplate", "nozzle"]
    parts += ["bracket", "antenna", "pedal", "dial", "tripod", "spring"]
    events = net.analyze(f"The {part} broke after a week." for part in parts)
    assert sum(i.l4 in parts and i.status == "subtopic" for e in events for i in e.insights) >= 4
    (stay,) = net.analyze("Parking was a nightmare, but the room was lovely.")
    assert ("new", None, "parking") in [(i.status, i.l1, i.l3) for i in stay.insights]
