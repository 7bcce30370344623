import json
from pathlib import Path

import jsonschema

from streams.contract import documents

COMMITTED = Path(__file__).parents[2] / "docs" / "contract"


def test_the_committed_contract_is_what_the_types_give():
    committed = {path.name: json.loads(path.read_bytes()) for path in COMMITTED.iterdir()}
    assert committed == documents(), "run `make contract`"


def test_the_schemas_are_valid_and_can_refuse():
    for name, schema in documents().items():
        if name.endswith(".schema.json"):
            jsonschema.Draft202012Validator.check_schema(schema)
            assert not jsonschema.Draft202012Validator(schema).is_valid({"product_id": "p"})
