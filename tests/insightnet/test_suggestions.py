import json
import os
import pty
import subprocess
import sys

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insightnet import suggestions
from insightnet.events import Suggestion
from insightnet.model.similarity import PhraseVectors
from insightnet.suggestions import Request, rank_requests


@pytest.fixture(scope="module")
def vectors(net):
    return PhraseVectors(net.bundle)


def grouped(vectors, texts, language=None):
    requests = [Request(str(n), text, language=language) for n, text in enumerate(texts)]
    return [{r.text for r in group.requests} for group in rank_requests(requests, vectors)]


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("en", "I wish the cord was longer", "The power cable should be longer"),
        ("en", "wish it came in more colors", "Please offer other colours"),
        ("en", "Order a size up", "I recommend buying one size larger"),
        ("en", "remove the ads", "fewer advertisements<br />please"),
        ("es", "Ojalá tuviera bolsillos", "Deberían añadir un bolsillo"),
        ("de", "Bitte ein längeres Kabel", "Das Kabel sollte länger sein"),
        ("fr", "J'aurais aimé une housse", "Il faudrait ajouter une housse"),
        ("vi", "Mong shop thêm màu đen", "nên có màu đen"),
    ],
)
def test_like_requests_are_one_group(vectors, language, one, other):
    assert grouped(vectors, [one, other], language) == [{one, other}]


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("en", "I really wish it came with pockets", "I really wish it came with a hood"),
        ("en", "I wish the cord was longer", "I wish the sleeves were longer"),
        ("en", "Order a size up", "Order a size down"),
        ("en", "Please add a content filter", "Please remove the content filter"),
        ("en", "wish it came in a black color", "wish it came in a red color"),
        ("es", "Ojalá tuviera bolsillos", "Ojalá tuviera capucha"),
        ("vi", "Mong shop đóng gói kỹ hơn", "Mong shop giao hàng nhanh hơn"),
        ("pl", "Szkoda, że nie ma kieszeni", "Szkoda, że nie ma kaptura"),
        ("ja", "ポケットが欲しい", "フードが欲しい"),
    ],
)
def test_unlike_requests_stay_apart(vectors, language, one, other):
    assert len(grouped(vectors, [one, other], language)) == 2


def test_groups_rank_by_distinct_reviews_and_vague_ones_last(vectors):
    requests = [
        *[Request("a", "add a hood")] * 5,
        Request("b", "wish it had pockets", topic="pockets"),
        Request("c", "needs pockets"),
        *(Request(review, "please fix it") for review in "def"),
    ]
    ranked = [(g.reviews, g.topic, g.vague) for g in rank_requests(requests, vectors)]
    assert ranked == [(2, "pockets", False), (1, None, False), (3, None, True)]


def test_a_request_with_no_direction_joins_the_commoner_one(vectors):
    texts = ["remove the ads", "fewer ads", "fix the ads", "add ads"]
    assert grouped(vectors, texts) == [set(texts[:3]), {"add ads"}]


def test_requests_without_text_group_by_topic(vectors):
    requests = [Request(str(n), None, topic=t) for n, t in enumerate(["fit", "color", "fit"])]
    ranked = [(g.reviews, g.topic, g.quote) for g in rank_requests(requests, vectors)]
    assert ranked == [(2, "fit", None), (1, "color", None)]


def test_groups_past_the_compared_ones_still_count(vectors, monkeypatch):
    monkeypatch.setattr(suggestions, "MAX_COMPARED_GROUPS", 1)
    texts = ["add pockets", "needs pockets", "wish it had pockets", "a hood please", "needs a hood"]
    assert grouped(vectors, texts) == [set(texts[:3]), set(texts[3:])]


_WORDS = st.sampled_from(["wish", "cord", "cable", "longer", "shorter", "no", "màu", "<b>", "😀"])
_REQUESTS = st.builds(
    Request,
    st.sampled_from("abcd"),
    st.none() | st.text(max_size=5) | st.lists(_WORDS, max_size=4).map(" ".join),
    st.sampled_from([0.5, 0.9]),
    st.sampled_from([None, "fit", "color"]),
    st.sampled_from([None, "maker", "buyers"]),
    st.sampled_from([None, "en", "vi", "pl"]),
)


@settings(max_examples=60)
@given(st.lists(_REQUESTS, max_size=20), st.randoms())
def test_each_request_is_in_one_group_whatever_the_order(vectors, requests, random):
    groups = rank_requests(requests, vectors)
    assert sorted(str(r) for g in groups for r in g.requests) == sorted(map(str, requests))
    for group in groups:
        assert {r.language or "en" for r in group.requests} == {group.language}
        assert {r.addressee for r in group.requests} <= {group.addressee, None}
    assert rank_requests(random.sample(requests, len(requests)), vectors) == groups


@pytest.fixture(scope="module")
def events(net, tmp_path_factory):
    rows = [
        ("coat", "1", "wish it had pockets", "maker", {}),
        ("coat", "1", "wish it had pockets", "maker", {}),
        ("coat", "2", "please add a pocket", "maker", {}),
        ("coat", "3", "order a size up \x1b[2J[red]", "buyers", {}),
        ("coat", "4", "needs pockets", "maker", {}),
        ("coat", "4", "", "maker", {"deleted": True, "updated_at": "2026-01-01T00:00:00Z"}),
        ("lamp", "1", "needs pockets", "maker", {}),
    ]
    path = tmp_path_factory.mktemp("suggestions") / "events.jsonl"
    with path.open("wb") as file:
        for product, review, text, addressee, more in rows:
            [event] = net.analyze({"product_id": product, "review_id": review, "text": text} | more)
            found = [Suggestion("text", 0, len(text), text, 0.9, None, addressee)]
            event = msgspec.structs.replace(event, suggestions=found, detected_language="en")
            file.write(msgspec.json.encode(event) + b"\n")
    return path


def test_the_command_ranks_each_products_latest_reviews(cli, events):
    def ranked(*options):
        lines = map(json.loads, cli("suggestions", events, *options).stdout.splitlines())
        return [(g["product_id"], g["rank"], g["reviews"], g["addressee"]) for g in lines]

    assert ranked() == [("coat", 1, 2, "maker"), ("coat", 2, 1, "buyers"), ("lamp", 1, 1, "maker")]
    assert ranked("--addressee", "buyers", "--product", "coat") == [("coat", 1, 1, "buyers")]
    assert "no review of" in cli("suggestions", events, "--product", "hat", status=1).stderr


def test_a_terminal_gets_quotes_as_plain_text(events):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "insightnet", "suggestions", events]
    subprocess.run(command, stdout=terminal, check=True)
    shown = os.read(screen, 2**16).decode()
    os.close(screen)
    os.close(terminal)
    assert '"order a size up [2J[red]"' in shown
    assert "to buyers" in shown
