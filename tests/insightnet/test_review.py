import json
import math
import uuid
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insightnet import InvalidReviewError
from insightnet.review import (
    MAX_ID_CHARS,
    MAX_NESTING,
    MAX_RECORD_BYTES,
    MAX_TEXT_CHARS,
    REVIEW_FIELDS,
    decode_record,
    to_review,
)
from streams.dead_letters import REASONS


def record(**fields):
    return json.dumps({"review_id": "r", "product_id": "p", **fields}).encode()


def parse(raw):
    return to_review(decode_record(raw))


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


def days_ahead(days):
    return (datetime.now(UTC) + timedelta(days)).isoformat()


REFUSED = {
    "null value": (None, "no_value"),
    "empty value": (b"", "no_value"),
    "not JSON": (b"SECRET words", "not_json"),
    "invalid UTF-8": (record(text="SECRET").replace(b"T", b"\xff"), "not_json"),
    "lone surrogate": (record(text="SECRET \ud83d"), "not_json"),
    "raw NUL": (record(text="SECRET").replace(b"T", b"\0"), "not_json"),
    "NaN": (record(rating=float("nan")), "not_json"),
    "array": (b"[1]", "not_object"),
    "null": (b"null", "not_object"),
    "no id": (b'{"product_id": "p"}', "missing_id"),
    "null id": (record(product_id=None), "missing_id"),
    "blank id": (record(review_id=" "), "missing_id"),
    "fractional id": (record(review_id=1.5), "invalid_field"),
    "boolean id": (record(review_id=True), "invalid_field"),
    "long id": (record(review_id="x" * (MAX_ID_CHARS + 1)), "invalid_field"),
    "list as text": (record(text=["SECRET"]), "invalid_field"),
    "word as rating": (record(rating="SECRET"), "invalid_field"),
    "infinite rating": (record(rating="inf"), "invalid_field"),
    "word as deleted": (record(deleted="SECRET"), "invalid_field"),
    "ambiguous date": (record(created_at="01/02/2026"), "invalid_date"),
    "spreadsheet date": (record(created_at=46082), "invalid_date"),
    "zero date": (record(updated_at="0001-01-01T00:00:00Z"), "invalid_date"),
    "future date": (record(updated_at=days_ahead(3)), "future_date"),
    "large record": (record(metadata={"a": "x" * MAX_RECORD_BYTES}), "too_large"),
    "long text": (record(title="x", text="x" * MAX_TEXT_CHARS), "too_large"),
    "numbers that grow": (
        record(metadata={"a": [7]}).replace(b"7", b"1e9," * 99_999 + b"1"),
        "too_large",
    ),
    "deep metadata": (record(metadata=nested(MAX_NESTING + 1)), "too_deep"),
    "very deep": (b"[" * 200_000, "too_deep"),
}


@pytest.mark.parametrize(("raw", "reason"), REFUSED.values(), ids=REFUSED)
def test_refuses_with_a_reason_that_quotes_nothing(raw, reason):
    with pytest.raises(InvalidReviewError) as refusal:
        parse(raw)
    assert refusal.value.reason == reason
    assert "SECRE" not in str(refusal.value)


def test_accepts_all_up_to_the_limits():
    raw = record(text="x" * MAX_TEXT_CHARS, metadata=nested(MAX_NESTING), created_at=days_ahead(1))
    assert len(parse(raw).text) == MAX_TEXT_CHARS


def test_integer_ids_stay_exact():
    assert parse(record(review_id=10**30 + 1)).review_id == str(10**30 + 1)


def test_takes_the_types_of_avro_and_of_data_frames():
    review_id = uuid.uuid4()
    fields = {"review_id": review_id, "product_id": 1, "rating": Decimal("4.5"), "title": math.nan}
    review = to_review(fields | {"created_at": date(2026, 3, 1)})
    assert (review.review_id, review.rating, review.title) == (str(review_id), 4.5, None)
    assert review.created_at == datetime(2026, 3, 1, tzinfo=UTC)


def test_null_is_absent_and_an_escaped_nul_is_text():
    review = parse(record(text="a\0b", deleted=None, metadata=None, rating="", unknown=1))
    assert (review.text, review.deleted, review.metadata, review.rating) == (
        "a\0b",
        False,
        {},
        None,
    )


def test_names_may_be_in_any_case_and_numbers_may_be_quoted():
    review = parse(b'{"Review_ID": 1, "PRODUCT_ID": "p", "Text": "Hi", "rating": "4.5"}')
    assert (review.review_id, review.text, review.rating) == ("1", "Hi", 4.5)


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-01",
        "20260301",
        "2026-03-01T00:00:00Z",
        "2026-03-01 00:00",
        "2026-03-01 00:00:00 UTC",
        "2026-02-28t19:00:00.000-05:00",
        1772323200,
        1772323200000,
        "1772323200",
    ],
)
def test_dates_are_read_into_utc(spelling):
    assert parse(record(created_at=spelling)).created_at == datetime(2026, 3, 1, tzinfo=UTC)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
DATES = st.datetimes().map(datetime.isoformat) | st.text("0123456789-:TZ+.", max_size=25)
FIELDS = st.dictionaries(st.sampled_from(sorted(REVIEW_FIELDS)), JSON | DATES, max_size=3)
RECORDS = FIELDS.map(lambda fields: record(**fields))


@st.composite
def damaged(draw):
    raw = draw(RECORDS)
    at = draw(st.integers(0, len(raw)))
    return raw[:at] + draw(st.binary(max_size=3)) + raw[at + draw(st.integers(0, 2)) :]


@settings(max_examples=1500)
@given(RECORDS | damaged() | st.binary())
def test_any_bytes_are_a_stable_review_or_a_known_refusal(raw):
    try:
        review = parse(raw)
    except InvalidReviewError as error:
        assert error.reason in REASONS
    else:
        assert parse(msgspec.json.encode(review)) == review
