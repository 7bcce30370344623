import csv
import json
import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from export.taxonomy.keywords import clean_keywords
from export.taxonomy.products import named_stems, product_stems
from export.taxonomy.sampling import draw_sample
from insightnet import InsightNet
from insightnet.review import Review
from insightnet.taxonomy import load_taxonomy

OPINIONS = {
    "breakfast": ("The breakfast was {}", "excellent", "wonderful", "terrible", "awful"),
    "staff": ("The staff were {}", "great", "lovely", "horrible", "awful"),
    "pool": ("=The pool is {}", "fantastic", "lovely", "disgusting", "terrible"),
    "price": ("It was {}", "affordable", "inexpensive", "expensive", "overpriced"),
}
VERDICTS = ["Great product", "Five stars", "Highly recommend", "Never again", "Would buy again"]
NAMED = ["I love this hotel", "This hotel is terrible", "This hotel was great", "Avoid this hotel"]


def hotel_reviews():
    said = [
        frame.format(degree + word)
        for frame, *words in OPINIONS.values()
        for degree, word in product(("", "really ", "so "), words)
    ]
    chance = random.Random(0)
    return [f"{text}. {chance.choice(VERDICTS + NAMED)}." for text in said * 2]


def as_file(folder, texts):
    (path := folder / "reviews.jsonl").write_text(
        "".join(json.dumps({"text": text}) + "\n" for text in texts)
    )
    return path


@pytest.fixture(scope="module")
def built(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    run("build", as_file(folder, hotel_reviews()), "--out", folder / "taxonomy.csv")
    return folder / "taxonomy.csv"


@pytest.mark.hub
def test_each_subject_is_one_topic_with_both_polarities(built):
    rows = {r["l3"]: r for r in csv.DictReader(built.read_text("utf-8-sig").splitlines())}
    assert set(rows) == set(OPINIONS)
    for row in rows.values():
        assert row["polarities"] == "positive|negative"
        assert min(int(row["positive"]), int(row["negative"])) > 3
        assert int(row["size"]) == int(row["positive"]) + int(row["negative"])
        assert not any(cell.startswith("=") for cell in row.values())
    assert (rows["breakfast"]["l1"], rows["breakfast"]["l2"]) == ("food and drink", "food")
    assert "breakfast" in rows["breakfast"]["examples"]
    assert len({topic.id for topic in load_taxonomy(built).topics}) == len(OPINIONS)


@pytest.mark.hub
def test_the_order_of_reviews_changes_nothing(run, built, tmp_path):
    assert run("build", as_file(tmp_path, hotel_reviews()[::-1])).stdout_bytes == built.read_bytes()


@pytest.mark.hub
def test_it_passes_its_check_and_labels_new_reviews(run, built):
    report = json.loads(run("check", built, built.with_name("reviews.jsonl"), "--json").stdout)
    assert report["findings"] == []
    assert report["fit"]["coverage"] > 0.9
    (event,) = InsightNet(engine="segmentnet", taxonomy=built).analyze(
        "The swimming pool was filthy, but we had a delicious breakfast."
    )
    found = [(insight.l3, insight.polarity) for insight in event.insights]
    assert found == [("pool", "negative"), ("breakfast", "positive")]


def noise(kind, chance):
    mash = ["asdf", "qwer", "zxcv", "hjkl"]
    return {
        "letters": "".join(chance.choices("abcdefghijklmnopqrstuvwxyz    ", k=30)),
        "keys": " ".join([chance.choice(["great", "terrible"]), *chance.choices(mash, k=2)]),
        "verdicts": ". ".join(chance.sample(VERDICTS + NAMED, 2)),
        "pasted": "The battery is terrible.",
    }[kind]


@pytest.mark.hub
@pytest.mark.parametrize("kind", ["letters", "keys", "verdicts", "pasted"])
def test_noise_gives_no_topics_and_no_file(run, tmp_path, kind):
    chance, out = random.Random(0), tmp_path / "taxonomy.csv"
    reviews = as_file(tmp_path, [noise(kind, chance) for _ in range(80)])
    assert "no topics found" in run("build", reviews, "--out", out, status=1).stderr
    assert not out.exists()


def test_an_edited_taxonomy_is_not_written_over(run, write, tmp_path):
    edited = write("l1,l2,l3\na,b,c\n")
    result = run("build", as_file(tmp_path, ["Nice pool"]), "--out", edited, status=2)
    assert "--overwrite" in result.stderr


def reviews_of(texts):
    return [Review(review_id=str(n), product_id="p", text=text) for n, text in enumerate(texts)]


@given(st.lists(st.integers(0, 15).map("the room {} was fine".format)), st.randoms())
def test_a_sample_is_the_same_in_any_order(texts, chance):
    sample = draw_sample(reviews_of(texts), 5)
    assert draw_sample(reviews_of(chance.sample(texts, len(texts))), 5) == sample
    assert len(sample.texts) == min(5, len(set(texts)))
    assert sample.copies == [texts.count(fields["text"]) for fields in sample.texts]


def test_a_sample_has_only_english():
    sample = draw_sample(reviews_of(["The bed is soft", "Das Zimmer ist nicht sehr sauber"]), 5)
    assert (sample.texts, sample.has_foreign) == ([{"text": "The bed is soft"}], True)


def test_product_words_are_those_that_customers_point_at():
    said = "this kettle from Acme is for my boat, and at this price the lid is fine, as this works"
    assert product_stems([said] * 4) == {"kettl", "acm", "boat"}
    assert named_stems(["Acme Battery Pack"]) == {"acm", "pack"}


def test_keywords_that_repeat_or_fit_two_topics_go():
    a, b, c = np.eye(3, dtype=np.float32)
    assert clean_keywords([np.array([a, a, b]), np.array([b, c])]) == [[0], [1]]
