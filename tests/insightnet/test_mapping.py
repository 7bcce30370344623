import pytest

from insightnet import InsightNetError
from insightnet.mapping import FieldMap, parse_rules


def key(structured):
    return {"order": {"id": 7}} if structured else "k1"


def test_maps_paths_constants_and_the_key():
    rules = [
        "text=body.parts.1.text",
        "title=flat.name",
        "brand=:Acme=Best",
        "review_id=@key",
        "product_id=@key.order.id",
        "pros=body.parts.9.text",
        "metadata.shop=body.shop",
    ]
    body = {"parts": [{}, {"text": "Loud"}], "shop": "s"}
    record = {"body": body, "flat.name": "Hi", "rating": 3, "metadata": {"kept": 1}}
    assert FieldMap(parse_rules(rules)).apply(record, key) == record | {
        "text": "Loud",
        "title": "Hi",
        "brand": "Acme=Best",
        "review_id": "k1",
        "product_id": 7,
        "pros": None,
        "metadata": {"kept": 1, "shop": "s"},
    }


def test_rules_read_the_original_record():
    swapped = FieldMap({"text": "title", "title": "text"}).apply({"text": "a", "title": "b"}, key)
    assert swapped == {"text": "b", "title": "a"}


@pytest.mark.parametrize(
    ("rules", "message"),
    [(["text"], "field=path"), (["body=text"], "has no body"), (["text=a", "text=b"], "twice")],
)
def test_bad_rules_are_named(rules, message):
    with pytest.raises(InsightNetError, match=message):
        parse_rules(rules)
