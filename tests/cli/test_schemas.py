import json

import jsonschema
import pytest
import yaml

from router.cli.schemas import documents
from router.contract.loading import contract_paths
from tests.support.desk import ROOT

SCHEMAS = ROOT / "contracts" / "schemas"


def test_the_committed_schemas_are_current():
    committed = {path.name: path.read_text("utf-8") for path in SCHEMAS.iterdir()}
    assert committed == documents(), "run: python -m router.cli.schemas contracts/schemas"


@pytest.mark.parametrize("path", contract_paths(ROOT), ids=lambda path: path.stem)
def test_an_editor_accepts_the_bundled_contracts_and_marks_a_misspelt_key(path):
    validator = jsonschema.Draft202012Validator(json.loads(documents()["contract.schema.json"]))
    contract = json.loads(json.dumps(yaml.safe_load(path.read_text("utf-8"))))
    validator.validate(contract)
    assert not validator.is_valid(contract | {"tool": {}})
