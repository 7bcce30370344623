import csv
import gzip
import io
import json
from datetime import UTC, datetime

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insightnet import InsightNetError, InvalidReviewError

HEADER = ["Title", "Body", "Rating", "Date"]
ROWS = [
    ["Café mug", 'Très bien, "solid"; déjà utilisé\nevery day', 5, "2025-03-04"],
    ["", "The lid cracked", 2, "2025-03-19"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def table(rows, separator=",", ending="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=ending).writerows(rows)
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def parquet(records):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), out)
    return out.getvalue()


CLEAN = table([HEADER, *ROWS])
SAME = {
    "semicolons.csv": table([HEADER, *ROWS], ";", "\r\n"),
    "tabs.csv": table([HEADER, *ROWS], "\t"),
    "pipes.txt": table([HEADER, *ROWS], "|"),
    "old mac.csv": CLEAN.replace("\n", "\r"),
    "excel hint.csv": "sep=;\n" + table([HEADER, *ROWS], ";"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "windows.csv": CLEAN.encode("cp1252"),
    "capitals.csv": table([[f" {name.upper()} " for name in HEADER], *ROWS]),
    "title.csv": table([["Reviews", "", "", ""], ["Exported today"], [], HEADER, *ROWS]),
    "gaps.csv": table([HEADER, [], ROWS[0], ["", "", "", ""], HEADER, ROWS[1], []]),
    "day first.csv": CLEAN.replace("2025-03-04", "04/03/2025").replace("2025-03-19", "19/03/2025"),
    "month first.csv": CLEAN.replace("2025-03-04", "3/4/25").replace("2025-03-19", "3/19/25"),
    "spelt.csv": CLEAN.replace("2025-03-04", "4 Mar 2025").replace("2025-03-19", "19. März 2025"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "array.json": json.dumps(RECORDS, indent=1).encode("utf-16"),
    "wrapped.json": json.dumps({"title": "Export", "data": {"reviews": RECORDS}}),
    "book.xlsx": workbook(notes=[["About"]], data=[["March"], HEADER, *ROWS]),
    "packed.xlsx.gz": gzip.compress(workbook(data=[HEADER, *ROWS])),
    "frame.parquet": parquet(RECORDS),
}


def essence(reviews):
    return [(r.review_id, r.title or None, r.text, r.rating, r.created_at) for r in reviews]


def test_a_clean_file(read):
    first, second = read(CLEAN)
    assert (first.product_id, first.title, first.text, first.rating) == ("shop", *ROWS[0][:3])
    assert (second.title, second.created_at) == (None, datetime(2025, 3, 19, tzinfo=UTC))


@pytest.mark.parametrize("name", SAME)
def test_the_same_file_saved_otherwise_gives_the_same_reviews(read, name):
    assert essence(read(SAME[name], name, product="shop")) == essence(read(CLEAN))


@pytest.mark.parametrize("name", ["tabs.csv", "packed.csv.gz", "wrapped.json", "frame.parquet"])
def test_standard_input_needs_no_name(cli, read, name):
    content = SAME[name] if isinstance(SAME[name], bytes) else SAME[name].encode()
    piped = cli(
        "convert", "-", "--product", "shop", input=content.decode("latin-1"), encoding="latin-1"
    )
    ids = [json.loads(line)["review_id"] for line in piped.stdout.split("\n")[:-1]]
    assert ids == [review.review_id for review in read(CLEAN)]


@settings(max_examples=80)
@given(
    st.lists(st.text("ab ,;|\t\n\"'é😀=", min_size=1).filter(str.strip), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_any_text_survives_a_table(read, texts, separator, encoding):
    content = table([["text", "rating"], *([text, 3] for text in texts)], separator)
    reviews = read(content.encode(encoding))
    assert [review.text for review in reviews] == [text.strip() for text in texts]
    assert len({review.review_id for review in reviews}) == len(texts)


@settings(max_examples=150)
@given(
    st.sampled_from(
        [b"", b"text,rating\n", b'[{"text":', b'{"text"', b"PAR1", b"PK\3\4", b"<html>"]
    ),
    st.binary(max_size=60) | st.text('a1,"\n{}[]:', max_size=60).map(str.encode),
)
def test_any_bytes_give_reviews_or_a_clear_error(read, start, rest):
    try:
        reviews = read(start + rest, "any", on_bad_row=lambda _: None)
    except InsightNetError as error:
        assert "any: " in str(error)
    else:
        assert all(review.product_id for review in reviews)


@pytest.mark.parametrize("name", ["notes.txt", "notes"])
def test_plain_lines_keep_their_commas_and_quotes(read, name):
    lines = ["Light, cheap, loud", '"Best" mug; ever', "[Update] it broke, sadly", "Review"]
    assert [r.text for r in read("\n\n".join(lines), name)] == lines


def test_a_lone_column_keeps_its_commas(read):
    assert [r.text for r in read('Review\nLight, cheap\n"Big, loud"\n')] == [
        "Light, cheap",
        "Big, loud",
    ]


def test_a_tab_separated_file_may_quote_nothing(read):
    texts = ['"Wow" is all I said', '"Unfinished quote', "Plain", 'A 12"']
    content = "asin\treview_body\tstar_rating\n" + "".join(f"P\t{text}\t4\n" for text in texts)
    assert [review.text for review in read(content, "us.tsv")] == texts


def test_a_stray_quote_costs_one_row(read):
    bad = []
    content = 'text,rating\n"Never closed,1\nFine,2\n"Also, fine",3\nToo,many,cells\nLast,5\n'
    assert [review.rating for review in read(content, on_bad_row=bad.append)] == [2, 3, 5]
    assert [row.number for row in bad] == [2, 5]
    with pytest.raises(InvalidReviewError, match=r"shop\.csv, line 2: its quotes"):
        read(content)


def test_a_file_without_a_header_asks_for_a_map(read):
    with pytest.raises(InsightNetError, match=r"--map text=2.*3: '5'"):
        read(table(ROWS))
    rules = ("title=1", "text=2", "rating=3", "created_at=4")
    assert read(table(ROWS), map=rules) == read(CLEAN) == read(CLEAN, map=rules)


def test_two_sheets_of_reviews_ask_which(read):
    book = workbook(march=[HEADER, ROWS[0]], april=[HEADER, ROWS[1]])
    with pytest.raises(InsightNetError, match="--sheet"):
        read(book, "book.xlsx")
    assert [review.rating for review in read(book, "book.xlsx", sheet="April")] == [2]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("huge.csv", f"text,rating\n{'x' * 3_000_000},1\nFine,2\n"),
        ("huge.jsonl", f'{{"text": "{"x" * 3_000_000}"}}\n{{"text": "Fine"}}'),
        ("deep.jsonl", '{"text": "Deep", "metadata": ' + '{"a":' * 50_000 + '\n{"text": "Fine"}'),
        (
            "deep.json",
            '[{"text": "Deep", "metadata": {"a": ' + "[" * 9999 + "]" * 9999 + '}}, "Fine"]',
        ),
    ],
    ids=lambda value: value[:10],
)
def test_a_row_past_a_limit_is_refused_alone(read, name, content):
    bad = []
    assert [review.text for review in read(content, name, on_bad_row=bad.append)] == ["Fine"]
    assert len(bad) == 1


@pytest.mark.parametrize(
    "document",
    [
        {"0": RECORDS[0], "1": RECORDS[1]},
        {"mug": RECORDS[:1], "links": [{"title": "Next"}], "pan": RECORDS[1:]},
        [{"asin": "A", "reviews": RECORDS[:1]}, {"asin": "B", "reviews": RECORDS[1:]}],
    ],
)
def test_reviews_in_several_places_of_a_document_are_all_read(read, document):
    reviews = read(json.dumps(document), "shop.json")
    assert [review.rating for review in reviews] == [5, 2]
    assert [review.product_id for review in reviews] == (
        ["A", "B"] if isinstance(document, list) else ["shop"] * 2
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_one_damaged_character_costs_one_row(read, encoding):
    bad = []
    content = "text,rating\n" + "Très bien,5\n" * 9 + "Cut \ud83d,1\nDéjà vu,2\n"
    reviews = read(content.encode(encoding, "surrogatepass"), on_bad_row=bad.append)
    assert ({review.text for review in reviews}, len(bad)) == ({"Très bien", "Déjà vu"}, 1)


def test_a_table_with_unknown_names_is_not_taken_for_lines(read):
    with pytest.raises(InsightNetError, match="--map text="):
        read("Name,Mail,Opinion\nCustomer 1,one@example.com,Nice mug\n", "piped")
    (review,) = read("5\tLight, cheap, loud, and red\n", "piped", map=("text=2",))
    assert review.text == "Light, cheap, loud, and red"
