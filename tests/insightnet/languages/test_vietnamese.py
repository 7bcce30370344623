import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insightnet.languages.diacritics import restore_diacritics
from insightnet.languages.syllables import without_diacritics
from insightnet.languages.vietnamese import normalize_vietnamese

SYLLABLES = ["hàng", "đẹp", "hoà", "thuỷ", "người", "quá", "giá", "gì", "của", "cứu", "ngoài"]


@pytest.mark.parametrize(
    ("typed", "normal"),
    [
        (unicodedata.normalize("NFD", "Vải  ĐẸP"), "vải đẹp"),
        ("Ðẹp lắm", "đẹp lắm"),
        ("hòa thủy khỏe qúa gìa cuả ngừơi", "hoà thuỷ khoẻ quá già của người"),
        ("sp này ko dùng dc", "sản phẩm này không dùng được"),
        ("đt này ship lâu", "điện thoại này giao hàng lâu"),
        ("đẹpppp quáaaa, mêeee rồii, koooo", "đẹp quá, mê rồi, không"),
        ("cái xoong của shopee, ưu điểm là full hộp", "cái xoong của shopee, ưu điểm là full hộp"),
        ("giá 50 k mà k bền, uống vitamin b đều", "giá 50 k mà không bền, uống vitamin b đều"),
        ("lỗi rồi :((( 😭😭", "lỗi rồi buồn"),
        ("đẹp lắm <3 :D", "đẹp lắm yêu thích cười"),
        ("lưu ý:(hàng dễ vỡ) lúc 10:30", "lưu ý:(hàng dễ vỡ) lúc 10:30"),
        ("Sao vậy??? Tệ, rất tệ!", "sao vậy??? tệ, rất tệ!"),
        ("xem ở https://a.example/sp/k nhé bạn", "xem ở https://a.example/sp/k nhé bạn"),
        ("chat luong kem, giao hang cham", "chất lượng kém, giao hàng chậm"),
        ("sp nay ko giong hinh", "sản phẩm này không giống hình"),
    ],
)
def test_normalises(typed, normal):
    assert normalize_vietnamese(typed) == normal


def test_a_plain_word_among_marked_ones_is_left_alone():
    assert normalize_vietnamese("cây kem này rất ngon") == "cây kem này rất ngon"


@given(st.lists(st.tuples(st.sampled_from(SYLLABLES), st.integers(0, 4)), min_size=1))
def test_form_case_and_stretching_change_nothing(stretched):
    typed = " ".join(word + word[-1] * more for word, more in stretched)
    plain = " ".join(word for word, _ in stretched)
    assert normalize_vietnamese(unicodedata.normalize("NFD", typed.upper())) == plain


@given(st.lists(st.sampled_from([*map(without_diacritics, SYLLABLES), "iphone", "tốt"])))
def test_restoring_only_adds_diacritics(words):
    restored = restore_diacritics(words)
    assert list(map(without_diacritics, restored)) == list(map(without_diacritics, words))


@given(st.text(max_size=40))
def test_any_text_keeps_its_question_marks(text):
    assert normalize_vietnamese(text).count("?") >= text.count("?")
