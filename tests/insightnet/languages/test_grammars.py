import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insightnet.languages.grammars import grammar_of
from insightnet.languages.inputs import read_segments
from insightnet.segmentation import segment


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("vi", "[Áo đẹp], [giao nhanh] nhưng [vải hơi mỏng] và [màu xấu]"),
        ("vi", "[ao dep] nhung ma [vai mong]"),
        ("vi", "[Vải nhung rất mềm 😍] [giá 1.200.000đ hơi cao :((] [mong giảm giá]"),
        ("es", "[Pesa aprox. 2,5 kg], pero [se lleva bien] y [no hace ruido]. [¿Lo recomiendo]?"),
        ("es", "[El único pero es el precio]"),
        ("de", "[Schade, dass der Akku nur ca. 2 Std. hält], aber [der Klang ist gut]."),
        ("de", "[Die Farbe ist aber schön]. [Am 3. Tag ging z. B. der Griff ab]"),
        ("fr", "[Très joli] mais [trop petit] ! [Livré en un jour et demi]"),
        ("zh", "[质量很好]，[物流太慢]。[不推荐]"),
        ("hi", "[कपड़ा अच्छा है]। [रंग फीका है]"),
    ],
)
def test_segments(language, marked, form):
    marked = unicodedata.normalize(form, marked)
    text = marked.replace("[", "").replace("]", "")
    expected = [part.partition("]")[0] for part in marked.split("[")[1:]]
    assert [text[s.start : s.end] for s in segment(text, "text", language)] == expected


def test_readings_are_normalised_and_spans_are_not():
    text = "sp depppp<br>ko giong hinh"
    found = read_segments({"text": text}, "vi")
    assert [s.reading for s in found] == ["sản phẩm đẹp.", "không giống hình."]
    assert [text[s.start : s.end] for s in found] == ["sp depppp", "ko giong hinh"]


def test_unpunctuated_text_is_wrapped_with_no_stub():
    lengths = [s.end - s.start for s in segment("hàng đẹp lắm " * 43, "text", "vi")]
    assert 20 < min(lengths) <= max(lengths) <= grammar_of("vi").max_chars


PARTS = ["và ", " nhưng", "aber ", " y ", "\u0301", "a\u0323\u0302", "<br>", "&eacute;", "。", ", "]


@given(
    st.lists(st.text(max_size=6) | st.sampled_from(PARTS)).map("".join),
    st.sampled_from(["vi", "es", "de", "fr", "zh", "sw"]),
)
def test_segments_are_ordered_disjoint_and_inside_the_text(text, language):
    found = read_segments({"text": text}, language)
    assert all(0 <= s.start < s.end <= len(text) for s in found)
    assert all(one.end <= following.start for one, following in pairwise(found))
