import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insightnet import InsightNetError
from insightnet.languages.codes import SERVED, chosen_languages, language_code
from insightnet.languages.detection import detect_language, review_language
from tools.workload import SAMPLES

SHORT_ENGLISH = (
    "ok|Good|Excellent|Super|Meh|Bad|Perfect fit|Nice hat|Great shop|LOVE IT!!!|Five Stars|Junk|"
    "No go|So so|Terrible|Die hard fan|Excelent|Sooooo goooood|Fast ship, thx|Samsung Galaxy S24|"
    "Top notch|Total rip off|Hang on|𝐠𝐫𝐞𝐚𝐭 𝐯𝐚𝐥𝐮𝐞|Très chic dress, fits well|ok ¯\\_(ツ)_/¯"
)


@pytest.mark.parametrize("text", SHORT_ENGLISH.split("|"))
def test_short_english_stays_english(text):
    assert detect_language(text) == "en"


def test_the_samples_and_their_titles_are_english():
    texts = [sample.get(field) for sample in SAMPLES for field in ("title", "text")]
    assert {detect_language(text) for text in texts if text} <= {"en", None}


@pytest.mark.parametrize(
    "text", ["👍👍", "10/10", "...", "A+++", ":)", "https://a.example/la/casa"]
)
def test_a_text_without_words_has_no_language(text):
    assert detect_language(text) is None


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("vi", "Áo đẹp"),
        ("vi", "tệ"),
        ("vi", unicodedata.normalize("NFD", "vải hơi mỏng")),
        ("vi", "san pham tot, giao hang nhanh"),
        ("vi", "sp ok nhung shop ship hoi lau"),
        ("es", "Muy bueno"),
        ("es", "NO ME GUSTÓ LA CALIDAD"),
        ("es", "Lleg&oacute; roto y nadie contesta<br />"),
        ("de", "Die Hose war super"),
        ("fr", "Très déçue"),
        ("it", "Ottimo prodotto, spedizione veloce"),
        ("pt", "Gostei muito, chegou antes do prazo"),
        ("nl", "De batterij is na een week al kapot"),
        ("ru", "Ужасное качество"),
        ("zh", "iPhone 很好用，电池也不错"),
        ("ja", "すぐに壊れました"),
        ("hi", "बहुत अच्छा उत्पाद है"),
        ("ta", "மிகவும் நல்ல பொருள்"),
    ],
)
def test_detects(language, text):
    assert detect_language(text) == language


@pytest.mark.parametrize(
    "text",
    [
        "Bidhaa hii ni mbaya sana, iliharibika baada ya siku mbili",
        "bahut bekar cheez hai paisa barbad ho gaya mera",
        "Ang ganda ng tela pero medyo maliit sa akin",
    ],
)
def test_a_language_that_is_hard_to_name_is_still_not_english(text):
    assert detect_language(text) not in ("en", None)


@pytest.mark.parametrize(
    ("code", "tags"),
    [
        ("en", ["en", "EN", "en-US", "en_GB.UTF-8", " English ", "English (US)", "eng"]),
        ("vi", ["vi_VN", "vie", "Vietnamese"]),
        ("de", ["ger", "deu", "de-CH"]),
        ("zh", ["zh-Hant-TW"]),
        ("sw", ["sw"]),
        (
            None,
            [None, "", "und", "unknown", "N/A", "NA", "nan", "auto", "mul", "vn", "no data", "7"],
        ),
    ],
)
def test_tags_as_people_write_them(code, tags):
    assert {language_code(tag) for tag in tags} == {code}


def test_a_tag_is_believed_and_an_unusable_one_is_not():
    assert review_language(["Super"], "de-AT") == "de"
    assert review_language([None, "Muy bueno"], "und") == "es"
    assert review_language([None, " "], "de") is None


def test_the_setting_names_served_languages():
    assert chosen_languages("ALL") == SERVED
    assert chosen_languages("vi, Spanish") == {"en", "vi", "es"}
    with pytest.raises(InsightNetError, match="'sw' is no language that can be served"):
        chosen_languages("vi,sw")


@given(st.text(), st.text(max_size=12))
def test_any_text_and_tag_give_a_code_or_none(text, tag):
    code = review_language([text], tag)
    assert code is None or (code.isascii() and code.isalpha() and len(code) in (2, 3))
