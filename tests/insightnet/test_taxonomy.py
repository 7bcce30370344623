import pytest

from insightnet import InsightNetError
from insightnet.taxonomy import Topic, load_taxonomy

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
