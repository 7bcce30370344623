import shutil

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from insightnet import InsightNet
from insightnet.detectors.stored import Description, Lexicon, detector_files
from insightnet.detectors.texts import MAX_SENTENCE_CHARS, sentences
from insightnet.errors import InsightNetError
from insightnet.model.bundle import seal_bundle
from insightnet.segmentation import segment

ABOUT_ZIPPERS = Lexicon(-2, {"zipper": (1, 6)})


def with_detectors(net, folder, *descriptions):
    shutil.copytree(net.bundle.folder, folder, dirs_exist_ok=True)
    for description in descriptions:
        path = detector_files(folder, description.kind, description.language).description
        path.write_bytes(msgspec.json.encode(description))
    seal_bundle(folder, net.bundle.manifest)
    return folder


def detector(kind, language="en", **more):
    fields = {"kind": kind, "language": language, "encoder": None, "lexicon": ABOUT_ZIPPERS}
    return Description(**fields | more)


@pytest.fixture(scope="module")
def served(net, tmp_path_factory):
    descriptions = detector("complaint"), detector("suggestion"), detector("complaint", "pl")
    folder = with_detectors(net, tmp_path_factory.mktemp("bundle"), *descriptions)
    return InsightNet(folder, languages="en")


def test_a_detector_decides_complaints_and_leaves_the_insights(net, served):
    reviews = [{"title": "The zipper is great"}, "The strap broke on the first day.", {"rating": 1}]
    events = served.analyze(reviews)
    answers = [(event.complaint, event.complaint_confidence) for event in events]
    assert answers == [(True, 0.982), (False, 0.119), (False, None)]
    assert [e.insights for e in events] == [e.insights for e in net.analyze(reviews)]


def test_suggestions_are_sentences_with_their_topic(served):
    text = "Wish it came in red.<br />The zipper broke, so I sent it back! Never again."
    [event] = served.analyze(text)
    [found] = event.suggestions
    assert found.text == text[found.start : found.end] == "The zipper broke, so I sent it back"
    assert found.topic == "zipper"


def test_a_detector_serves_its_language_alone(served):
    polish, czech = served.analyze(
        {"text": "Ten zipper", "language": code} for code in ("pl", "cs")
    )
    assert (polish.complaint, polish.suggestions) == (True, [])
    assert (czech.complaint, czech.suggestions) == (False, [])


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"format_version": 2}, "detector format 2"), ({"encoder": "bert"}, "needs addon.complaint")],
)
def test_a_detector_that_cannot_be_served_is_refused(net, tmp_path, fields, message):
    with pytest.raises(InsightNetError, match=message):
        InsightNet(with_detectors(net, tmp_path, detector("complaint", **fields)))


def test_a_sentence_keeps_its_clauses_and_dotted_names():
    found = sentences({"text": "Nice, but slow. Add System.Net, e.g. sockets! But why?"}, "en")
    readings = [sentence.reading.strip() for sentence in found]
    assert readings == ["Nice, but slow.", "Add System.Net, e.g. sockets!", "But why?"]


_PARTS = st.sampled_from(["add a hood", " ", ". ", ".", ", ", " but ", "<br>", "&amp;", "ố " * 190])


@given(st.lists(_PARTS, max_size=12).map("".join))
def test_sentences_hold_every_segment_once(text):
    found = sentences({"text": text}, "en")
    assert "".join(sentence.reading for sentence in found) == (text if found else "")
    assert all(0 < s.end - s.start <= MAX_SENTENCE_CHARS for s in found)
    for part in segment(text):
        assert sum(s.start <= part.start and part.end <= s.end for s in found) == 1
