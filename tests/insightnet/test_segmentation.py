from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insightnet.languages.grammars import grammar_of
from insightnet.markup import strip_markup
from insightnet.segmentation import segment, segment_fields


def spans(text, field="text"):
    return [text[found.start : found.end] for found in segment(text, field)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Easy to pitch, but the zipper broke.", ["Easy to pitch", "the zipper broke"]),
        ("Great! Is it loud? No.", ["Great", "Is it loud", "No"]),
        ("It is warm and it is light", ["It is warm", "it is light"]),
        ("It is soft and warm", ["It is soft and warm"]),
        ("So far, no problems at all", ["So far, no problems at all"]),
        ("Looks good; however, it leaks", ["Looks good", "it leaks"]),
        ("I had nothing but trouble", ["I had nothing but trouble"]),
        ("The butter is handy", ["The butter is handy"]),
        ("It weighs 2.5 kg at $1,299.99. Heavy", ["It weighs 2.5 kg at $1,299.99", "Heavy"]),
        ("Only .5 inch thick", ["Only .5 inch thick"]),
        ("Dr. Sole is ok vs. the rest", ["Dr. Sole is ok vs. the rest"]),
        (
            "Holds 12 oz. of tea. Mine is 8 oz. Too small",
            ["Holds 12 oz. of tea", "Mine is 8 oz", "Too small"],
        ),
        ("Made in the U.S. for years", ["Made in the U.S. for years"]),
        ("Small parts e.g. Screws are lost", ["Small parts e.g. Screws are lost"]),
        ("I plugged it in. it died", ["I plugged it in", "it died"]),
        ("See https://a.example/x.y?z=1&b=2. Bad", ["See https://a.example/x.y?z=1&b=2", "Bad"]),
        ("I wrote to help@shop.example twice", ["I wrote to help@shop.example twice"]),
        ("Bought on shop.com today", ["Bought on shop.com today"]),
        ("Works well.Battery is weak!returned", ["Works well", "Battery is weak", "returned"]),
        ("Love it 😍 Strap broke 👎🏽", ["Love it 😍", "Strap broke 👎🏽"]),
        ("I ❤️ this mug", ["I ❤️ this mug"]),
        ("Fast\r\n\r\n- Cheap\n• Loud", ["Fast", "Cheap", "Loud"]),
        ("Fast<br /><BR>Loud<p class='x'>Hot</p>", ["Fast", "Loud", "Hot"]),
        ("Fast&lt;br /&gt;Loud", ["Fast", "Loud"]),
        ("It&#39;s a &quot;pro&quot; tool for sure", ["It&#39;s a &quot;pro&quot; tool for sure"]),
        ("The lid leaks &amp; the base wobbles", ["The lid leaks", "the base wobbles"]),
        ("&nbsp;Good&#33;&nbsp;Caf&eacute;", ["Good", "Caf&eacute;"]),
        ('Get <a href="/a.b?c">this one</a> too', ['Get <a href="/a.b?c">this one</a> too']),
        ("I <3 it <sigh>", ["I <3 it <sigh>"]),
        (" ... !!! <br> ", []),
    ],
)
def test_splits_at_opinions(text, expected):
    assert spans(text) == expected


def test_pros_and_cons_are_lists():
    assert spans("light, cheap and quiet", "pros") == ["light", "cheap", "quiet"]


def test_reads_every_field_without_markup():
    fields = {"title": "Leaks", "text": "It&#39;s fine, but <b>loud</b>!", "cons": "heavy"}
    assert [(found.field, found.reading) for found in segment_fields(fields)] == [
        ("title", "Leaks."),
        ("text", "It's fine,"),
        ("text", "but loud!"),
        ("cons", "cons: heavy."),
    ]


FRAGMENTS = [*" .,;!?\n&<>-\"'", " and ", " but ", "<br />", "<b>", "&amp;", "&#128077;", "&#0;"]
FRAGMENTS += ["&x;", "Zq", "Zq Zq Zq", "3.5", "e.g.", "www.", "😀", "\ufe0f", "\x00", "é", "İ"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=40).map("".join))
def test_segments_are_ordered_trimmed_and_lose_no_word(text):
    found = segment(text)
    assert all(0 <= s.start < s.end <= len(text) for s in found)
    assert all(before.end <= after.start for before, after in pairwise(found))
    assert all(span == span.strip() for span in spans(text))
    assert sum(s.reading.count("Zq") for s in found) == strip_markup(text).text.count("Zq")


@pytest.mark.parametrize("unit", ["word ", "x", "a, ", "<a ", "www.", "@a", "- ", "a.", " ", "&"])
def test_long_runs_are_wrapped(unit):
    text = f"start {unit * (200_000 // len(unit))} end"
    found = segment(text)
    assert max(s.end - s.start for s in found) <= grammar_of("en").max_chars
    assert (found[0].start, found[-1].end) == (0, len(text))
