import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insightnet import InsightNetError
from insightnet.taxonomy import Taxonomy, Topic, load_taxonomy

CLEAN = "l1,l2,l3,polarities,id\nroom,bed,pillows,,t1\nroom,bed,bugs,negative,\n"


def load(tmp_path, text):
    (path := tmp_path / "taxonomy.csv").write_bytes(text.encode())
    return load_taxonomy(path)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("l1,l2,l3", "L1,L2,L3").replace("negative", "Negative"),
        "\ufeffOur topics,,\r\n\r\n" + CLEAN.replace("\n", "\r\n,,,,\r\n"),
    ],
)
def test_reads_a_file_as_a_spreadsheet_saves_it(tmp_path, text):
    assert load(tmp_path, text).topics == (
        Topic("room", "bed", "pillows", id="t1"),
        Topic("room", "bed", "bugs", polarities=("negative",)),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n", "no header row"),
        ("l1,l2,l3\n", "no topics"),
        (CLEAN + "room,,view\n", "line 4: l2 is empty"),
        (CLEAN + "room,bed,Pillows\n", "twice"),
        (CLEAN + "room,bed,view,good\n", "line 4: 'good'"),
    ],
)
def test_names_what_is_wrong(tmp_path, text, message):
    with pytest.raises(InsightNetError, match=message):
        load(tmp_path, text)


def test_saves_what_it_loads(tmp_path, net):
    taxonomy = net.bundle.taxonomy
    taxonomy.save(tmp_path / "saved.csv")
    assert load_taxonomy(tmp_path / "saved.csv").topics == taxonomy.topics


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_reads_the_encodings_that_excel_saves(tmp_path, encoding):
    text = "l1,l2,l3,keywords\nfood,drinks,café,the café’s crème brûlée didn’t disappoint\n"
    (path := tmp_path / "taxonomy.csv").write_bytes(text.encode(encoding))
    assert load_taxonomy(path).topics[0].l3 == "café"


def test_refuses_a_workbook_by_name(tmp_path):
    with pytest.raises(InsightNetError, match="save it as CSV"):
        load(tmp_path, "PK\x03\x04")


NAMES = st.text("a=+-@';,\" ", min_size=1).map(lambda s: " ".join(s.split())).filter(bool)


@given(NAMES, NAMES)
def test_any_name_is_saved_as_text_and_comes_back(tmp_path_factory, name, keyword):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    (taxonomy := Taxonomy([Topic(name, name, name, keywords=(keyword,))])).save(path)
    assert load_taxonomy(path).topics == taxonomy.topics
    cells = [cell for row in csv.reader(path.read_text().splitlines()) for cell in row]
    assert not any(part.startswith(tuple("=+-@")) for cell in cells for part in cell.split(";"))


def test_an_id_that_a_copied_row_repeats_gives_way_to_the_name():
    taxonomy = Taxonomy([Topic("a", "b", "bed", id="t1"), Topic("a", "b", "view", id="t1")])
    assert [taxonomy.successor(name, "t1") for name in ("bed", "view", "gone")] == [0, 1, None]
