import csv
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from export.detectors.examples import Example, Layout, read_examples
from insightnet.errors import InsightNetError

TEXTS = [
    "The lid cracked, and tea leaks out",
    "Lovely colour",
    'It says "quiet"; it is not',
    "Très bien, thanks",
    "Arrived a week late",
    "Does the job",
]
EXPECTED = [Example(text, n % 2 == 0) for n, text in enumerate(TEXTS)]


def rows(yes=1, no=0):
    return [[100 + n, text, yes if label else no] for n, (text, label) in enumerate(EXPECTED)]


def save(path, table, encoding="utf-8", **dialect):
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in table:
            workbook.active.append(row)
        workbook.save(path)
    else:
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, **dialect).writerows(table)
    return path


def read(path, notes=None, **layout):
    return read_examples(
        path, "complaint", Layout(**layout), ([] if notes is None else notes).append
    )


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "top",
    [
        [],
        [["id", "text", "label"]],
        [["ID", "Sentence", "Class"]],
        [["nr", "what they wrote", "Complaint"]],
        [["Tickets, March"], [], ["nr", "what they wrote", "Is complaint?"]],
        [["Tickets, March"], [], ["id", "Review", "flagged"]],
    ],
)
def test_any_header_or_none(tmp_path, ending, top):
    assert read(save(tmp_path / f"f.{ending}", [*top, *rows(), []])) == EXPECTED


@pytest.mark.parametrize(
    ("yes", "no"),
    [("Yes", "NO"), (True, False), ("1.0", "0,0"), ("complaint", "Non-complaint"), (1, -1)],
)
def test_labels_as_people_write_them(tmp_path, yes, no):
    assert read(save(tmp_path / "f.csv", rows(yes, no))) == EXPECTED


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_label_may_come_first(tmp_path, delimiter, encoding):
    table = [[label, text] for _, text, label in rows("yes", "no")]
    assert read(save(tmp_path / "f.csv", table, encoding, delimiter=delimiter)) == EXPECTED


@pytest.mark.parametrize("key", ["review", "sentence"])
def test_json_in_its_usual_shapes(tmp_path, key):
    records = [{key: text, "label": label, "shop": "north"} for text, label in EXPECTED]
    for name, content in {
        "lines.jsonl": "\n".join(map(json.dumps, records)),
        "array.json": json.dumps(records),
        "keyed.json": json.dumps(dict(enumerate(records)), indent=2),
    }.items():
        (tmp_path / name).write_text(content)
        assert read(tmp_path / name) == EXPECTED


def test_of_several_flags_the_kinds_own_is_the_label(tmp_path):
    table = [[text, 1 - label, label] for _, text, label in rows()]
    assert read(save(tmp_path / "f.csv", [["text", "suggestion", "complaint"], *table])) == EXPECTED
    path = save(tmp_path / "f.csv", [["text", "verified", "bad"], *table])
    with pytest.raises(InsightNetError, match="both 'verified' and 'bad'"):
        read(path)
    assert read(path, label_column="Bad") == read(path, label_column="3") == EXPECTED


def test_other_labels_need_naming(tmp_path):
    path = save(tmp_path / "f.csv", [["nr", "wording", "sort"], *rows("bug", "praise")])
    with pytest.raises(InsightNetError, match="--positive"):
        read(path)
    assert read(path, positive="Bug") == EXPECTED


def test_a_mistyped_label_is_pointed_out(tmp_path):
    with pytest.raises(InsightNetError, match="line 7: the label 'yse'"):
        read(save(tmp_path / "f.csv", [*rows("yes", "no"), [7, "It hums", "yse"]]))


def test_numbers_are_not_taken_for_the_text(tmp_path):
    with pytest.raises(InsightNetError, match="no column holds text"):
        read(save(tmp_path / "f.csv", [[number, label] for number, _, label in rows()]))


def test_unlabelled_rows_are_noted(tmp_path):
    notes = []
    assert read(save(tmp_path / "f.csv", [*rows(), [7, "It hums", ""]]), notes) == EXPECTED
    assert "rows left out: 1, such as line 7" in notes[0]


@pytest.mark.parametrize("content", ["", "text,label\n", "text,label\nfine,0\ngood,0\n", "{", "\0"])
def test_a_file_without_two_classes_is_refused(tmp_path, content):
    (path := tmp_path / "f.csv").write_text(content)
    with pytest.raises(InsightNetError, match=r"f\.csv"):
        read(path)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.text('ab ,;"\né1', max_size=12), st.booleans()), max_size=8))
def test_whatever_csv_writes_is_read_back(tmp_path_factory, more):
    examples = [*EXPECTED, *(Example(f"so {text} it", label) for text, label in more)]
    path = save(tmp_path_factory.getbasetemp() / "any.csv", [["text", "label"], *examples])
    assert read(path) == examples
