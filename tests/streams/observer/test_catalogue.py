import pytest

from insightnet.errors import InsightNetError
from streams.observer.catalogue import read_catalogue
from streams.observer.service import open_store
from streams.observer.store.store import Arrival
from streams.observer.views.subjects import SearchQuery, search

EXPECTED = {"t1": ("Crème, 2 pers.", "Acme", "tents"), "007": ("Bond", None, None)}


CLEAN = 'product_id,product_name,brand,category\nt1,"Crème, 2 pers.",Acme,tents\n007,Bond,,\n'
EXCEL = "Range\r\n\r\nBrand;SKU;Name;Category\r\nAcme;t1;Crème, 2 pers.;tents\r\n;;;\r\n; 007 ;Bond"
SHOP = "Handle\tTitle\tVendor\tType\nt1\tCrème, 2 pers.\tAcme\ttents\nt1\t\t\t\n007\tBond\t\t"


@pytest.mark.parametrize(
    "content", [CLEAN.encode(), EXCEL.encode("utf-8-sig"), SHOP.encode("utf-16")]
)
def test_reads_a_catalogue_as_people_save_it(tmp_path, content):
    (path := tmp_path / "catalogue.csv").write_bytes(content)
    assert read_catalogue(path) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("brand,category\nAcme,tents\n", "no header row with product_id"),
        ("id,brand\nt1,Acme\nt1,Other\n", "line 3: 't1' has another brand"),
        ("id,brand\n,Acme\n", "line 2: the product's id is empty"),
        ("id,name\nt1,Tent, large\n", "line 2 has more cells"),
        ('id,name\nt1,"Tent\nt2,Stove\n', "unexpected end of data"),
    ],
)
def test_names_what_is_wrong(tmp_path, content, message):
    (path := tmp_path / "catalogue.csv").write_text(content)
    with pytest.raises(InsightNetError, match=message):
        read_catalogue(path)


def test_regroups_stored_reviews_and_beats_their_own_labels(event, tmp_path):
    with open_store(tmp_path / "observer.db") as store:
        store.ingest([Arrival(event(1, product_name="Wisp", brand="Old"), 0)])
    (path := tmp_path / "catalogue.csv").write_text("product_id,brand\ntent,New\nunsold,New\n")
    with open_store(tmp_path / "observer.db", path) as store:
        found = [(m.subject.key, m.subject.name) for m in search(store, SearchQuery())]
    assert found == [("product:tent", "Wisp"), ("brand:New", "New")]
