"""`analyze`'s results for people: spreadsheets and the summary."""

import csv
import io
import json

import openpyxl
import pytest

from insightnet import spreadsheets
from insightnet.summary import Summary

HOSTILE = {
    "review_id": "123456789012345678901",
    "product_id": '=HYPERLINK("http://example.com")',
    "product_name": "<r>Mug;@SUM(1)\x01</r>",
    "text": "+the zipper broke, but it is very comfortable",
    "created_at": "2025-03-04T10:00:00Z",
}


def test_csv_has_a_row_for_each_insight_and_no_formula(net):
    spreadsheets.write_csv(net.analyze([HOSTILE, ""]), out := io.BytesIO())
    zipper, comfort = csv.DictReader(io.StringIO(out.getvalue().decode("utf-8-sig")))
    assert (zipper["l3"], zipper["verbatims"], comfort["l3"]) == (
        "zipper",
        "'+the zipper broke",
        "comfort",
    )
    assert zipper["product_id"].startswith("'=")
    assert ";'@SUM" in zipper["product_name"]


def test_xlsx_keeps_text_as_text_and_goes_on_in_a_new_sheet(net, monkeypatch):
    monkeypatch.setattr(spreadsheets, "SHEET_ROWS", 1)
    spreadsheets.write_xlsx(net.analyze([HOSTILE]), out := io.BytesIO())
    first, second = openpyxl.load_workbook(out).worksheets
    row = {name.value: cell for name, cell in zip(*first.rows, strict=True)}
    for name in ("product_id", "review_id"):
        assert (row[name].value, row[name].data_type, row[name].hyperlink) == (
            HOSTILE[name],
            "s",
            None,
        )
    assert "<r>Mug" in row["product_name"].value
    assert (row["created_at"].value.hour, second.max_row) == (10, 2)


def test_the_summary_counts_each_reviews_last_version(net):
    versions = [
        ("1", "It leaks."),
        ("1", "It leaks."),
        ("2", "It leaks."),
        ("2", "Very comfortable."),
    ]
    reviews = [{"review_id": id, "text": text} for id, text in [*versions, ("3", "It leaks.")]]
    summary = Summary()
    for event in net.analyze([*reviews, {"review_id": "3", "deleted": True}]):
        summary.add(event)
    (product,) = summary.products()
    assert product.reviews == 2
    assert product.problems == [("leaking", 1, "It leaks")]
    assert product.strengths == [("comfort", 1, "Very comfortable")]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl"])
def test_the_ending_gives_the_format_beside_a_summary(cli, tmp_path, name):
    (tmp_path / "mug.txt").write_text("It leaks.\nIt leaks badly.\n")
    shown = cli("analyze", "mug.txt", "--out", name, "--summary", cwd=tmp_path).stdout
    assert shown.split()[:3] == ["mug", "reviews:", "2,"]
    assert "leaking 2 100%" in " ".join(shown.split())
    starts = {"out.csv": "\ufeffproduct_id".encode(), "out.xlsx": b"PK", "out.jsonl": b"{"}
    assert (tmp_path / name).read_bytes().startswith(starts[name])


def test_neither_the_input_nor_an_earlier_result_is_written_over(cli, tmp_path):
    (source := tmp_path / "mug.csv").write_text("words,n\nIt leaks,1\nFine,2")
    (earlier := tmp_path / "out.csv").write_text("earlier")
    assert "write over" in cli("analyze", source, "--out", source, status=2).stderr
    assert "--map text=" in cli("analyze", source, "--out", earlier, status=1).stderr
    assert earlier.read_text() == "earlier"


def test_bad_rows_are_reported_and_kept_and_the_rest_goes_on(cli, tmp_path):
    (tmp_path / "mug.csv").write_text("Body,Stars\nFine,4\nPoor,lots\nGood,5\n")
    result = cli("convert", "mug.csv", cwd=tmp_path, status=1)
    assert [json.loads(line)["text"] for line in result.stdout.splitlines()] == ["Fine", "Good"]
    assert "columns: text=Body, rating=Stars" in result.stderr
    assert "mug.csv, line 3: the rating" in result.stderr
    kept = json.loads((tmp_path / "mug.rejects.jsonl").read_text())
    assert (kept["line"], kept["values"]) == (3, {"Body": "Poor", "Stars": "lots"})
