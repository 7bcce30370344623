import json
from datetime import UTC, datetime

import pytest

from insightnet import InsightNetError, InvalidReviewError

WHEN = datetime(2025, 3, 14, 10, tzinfo=UTC)
ISO, SECONDS = "2025-03-14T10:00:00Z", int(WHEN.timestamp())
# Each export's columns, with the value of each. R, P, T and X are review, product, title and text.
EXPORTS = {
    "amazon 2018": f"reviewerID=PRIVATE asin=P reviewText=X overall=4.0 summary=T "
    f"unixReviewTime={SECONDS} reviewTime=03_14,_2025 reviewerName=PRIVATE",
    "amazon 2023": f"rating=4.0 title=T text=X asin=P parent_asin=other user_id=PRIVATE "
    f"timestamp={SECONDS}000",
    "amazon us": f"customer_id=PRIVATE review_id=R product_id=P product_title=Mug star_rating=4 "
    f"review_headline=T review_body=X review_date={ISO}",
    "fine foods": f"Id=R ProductId=P ProfileName=PRIVATE Score=4 Time={SECONDS} Summary=T Text=X",
    "amazon scrape": f"asin=P review=other title=T body=X rating=4.0_out_of_5_stars date={ISO}",
    "judge.me": "title=T body=X rating=4 review_date=2025-03-14_10:00:00_UTC product_id=1 "
    "reviewer_email=PRIVATE product_handle=P reply=other ip_address=PRIVATE",
    "yotpo": f"product_id=P product_title=Mug date={ISO} review_content=X review_score=4 "
    "review_title=T display_name=PRIVATE email=PRIVATE comment_content=other",
    "shopify": "product_handle=P state=published rating=4 title=T author=PRIVATE email=PRIVATE "
    "body=X reply=other created_at=2025-03-14_05:00:00_-0500",
    "woocommerce": "comment_ID=R comment_post_ID=P comment_author_IP=PRIVATE rating=4 title=T "
    "comment_date=2025-03-14_11:00:00 comment_date_gmt=2025-03-14_10:00:00 comment_content=X",
    "trustpilot": f"Review Id=R;Review Created (UTC)={ISO};Review Username=PRIVATE;Review Title=T;"
    "Review Content=X;Review Stars=4;Company Response=other;Business Unit Id=P",
    "play console": f"Package Name=P;Review Submit Date and Time={ISO};Star Rating=4;"
    f"Review Title=T;Review Submit Millis Since Epoch={SECONDS}000;Review Text=X;"
    "Developer Reply Text=other",
}


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("form", ["tsv", "jsonl"])
def test_the_usual_exports_need_no_options(read, export, form):
    pairs = (
        pair.split("=") for pair in EXPORTS[export].split(";" if ";" in EXPORTS[export] else " ")
    )
    record = {name: value.replace("_", " ") for name, value in pairs}
    table = "\t".join(record) + "\r\n" + "\t".join(record.values())
    (r,) = read((table if form == "tsv" else json.dumps(record)).encode("utf-16"), f"export.{form}")
    assert (r.product_id, r.title, r.text, r.rating, r.created_at) == ("P", "T", "X", 4, WHEN)
    assert (r.review_id == "R") == ("R" in record.values())
    assert "PRIVATE" not in repr(r)


def test_the_app_stores_feed(read):
    entry = {"id": "7", "title": "T", "content": "X", "im:rating": "4"}
    app = {"im:name": {"label": "App"}, "title": {"label": "App"}, "id": {"label": "1"}}
    entry = {name: {"label": value} for name, value in entry.items()}
    atom = """<feed xmlns="http://www.w3.org/2005/Atom" xmlns:im="http://itunes.apple.com/rss">
        <entry><id>7</id><title>T</title><content type="text">X</content><im:rating>4</im:rating>
        <content type="html">&lt;p&gt;X</content></entry></feed>"""
    feeds = [json.dumps({"feed": {"title": {}, "entry": e}}) for e in ([app, entry], entry)]
    for feed in (*feeds, atom):
        assert [(r.review_id, r.text, r.rating) for r in read(feed, "rss")] == [("7", "X", 4)]


@pytest.mark.parametrize(
    ("written", "rating"),
    [
        ("Rated 1 out of 5 stars", 1),
        ("4,5 von 5 Sternen", 4.5),
        ("3/5", 3),
        ("★★☆☆☆", 2),
        ("FIVE", 5),
        ("N/A", None),
    ],
)
def test_ratings(read, written, rating):
    assert read(f"text;rating\nFine;{written}")[0].rating == rating


@pytest.mark.parametrize(
    "written",
    [
        "14.03.2025 10:00",
        "3/14/2025 10:00:00 AM",
        "2025/03/14 11:00 +01:00",
        "Fri, 14 Mar 2025 05:00:00 EST",
        "Reviewed in the United States on March 14, 2025 at 10:00 am",
        "Fri 14/03/2025 - 10:00",
        "Rezension aus Deutschland vom 14. März 2025 10:00",
        "202503141000",
        "45730.416666667",
        f"{SECONDS}.0",
    ],
)
def test_dates(read, written):
    assert read(f"text;date\nFine;{written}")[0].created_at == WHEN


def test_the_date_order_is_decided_once_by_any_row(read):
    doubtful = "text,date\n" + "Fine,03/04/2025\n" * 500
    assert {r.created_at.month for r in read(doubtful + "Fine,25/04/2025")} == {4}
    assert {r.created_at.month for r in read(doubtful, date_order="month-first")} == {3}
    with pytest.raises(InsightNetError, match=r"line 2: '03/04/2025' could be .* --date-order"):
        read(doubtful)
    with pytest.raises(InvalidReviewError, match="line 3: the date is not day-first"):
        read("text,date\nFine,25/04/2025\nFine,04/25/2025")
    with pytest.raises(InvalidReviewError, match="whole date"):
        read("text,date\nFine,2 days ago")


def test_rival_columns_ask_for_a_map(read):
    content = "Comment,Feedback,Name\nOne,Two,Customer 1"
    with pytest.raises(InsightNetError, match="--map text="):
        read(content)
    (review,) = read(content, map=("text=feedback", "metadata.by=Name", "brand=:Acme"))
    assert (review.text, review.metadata, review.brand) == ("Two", {"by": "Customer 1"}, "Acme")
    with pytest.raises(InsightNetError, match="--map title=Heading: the columns are"):
        read(content, map=("text=Comment", "title=Heading"))


def test_text_under_an_unknown_name_is_not_taken_for_an_empty_review(read):
    with pytest.raises(InvalidReviewError, match="--map text="):
        read('{"review_id": 1, "product_id": 2, "words": "Fine"}', "a.jsonl")
    with pytest.raises(InvalidReviewError, match="--map text="):
        read('{"stars": 4, "words": "Fine"}', "a.jsonl")
    with pytest.raises(InsightNetError, match="--map text=wrods: no record has"):
        read('{"stars": 4, "words": "Fine"}', "a.jsonl", map=("text=wrods",))
    mixed = '{"stars": 4, "votes": 2}\n{"stars": 4, "body": "Fine"}'
    assert [review.text for review in read(mixed, "a.jsonl")] == [None, "Fine"]


def test_derived_ids_count_each_customer_once(read):
    def ids(*rows):
        return [review.review_id for review in read("\n".join(["text,author", *rows]))]

    first = ids("Great,", "Great,", "Poor,")
    assert len(set(first)) == 3
    assert set(first) < set(ids("Newer,", "Poor,", "Great,", "Great,"))
    assert len({r.review_id for r in read("text,user_id\nGreat,7\nGreat,7\nGreat,8")}) == 2
    assert ids("Great,Customer 1") != ids("Great,Customer 2")


def test_an_id_that_repeats_is_not_a_reviews(read):
    assert len({r.review_id for r in read("id,text\nmug,Great\nmug,Poor")}) == 2


def test_long_ids_stay_exact_and_rounded_ones_are_refused(read):
    long = "123456789012345678901234"
    for name, content in {
        "a.csv": f"id,text\n{long},Hi",
        "a.json": f'[{{"id": {long}, "text": "Hi"}}]',
    }.items():
        assert read(content, name)[0].review_id == long
    assert [review.review_id for review in read("id,text\n007,Hi\n12.0,Hi")] == ["007", "12"]
    with pytest.raises(InvalidReviewError, match="has rounded the review_id"):
        read("id,text\n1.23457E+23,Hi")


def test_what_is_no_review_is_not_taken_for_one(read):
    with pytest.raises(InvalidReviewError, match="line 3: it is a row of totals"):
        read("id,text,rating\n1,Fine,4\nTotal,,4")
    shop = "comment_content,comment_approved,comment_parent\nFine,1,0\nBuy pills,spam,0\nThanks,1,9"
    assert [review.text for review in read(shop)] == ["Fine"]
    with pytest.raises(InsightNetError, match="'feedback' holds numbers"):
        read("rating,feedback\n5,1\n4,1")
