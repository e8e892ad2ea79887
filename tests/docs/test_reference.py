"""The generated pages of the reference say what the code says."""

import runpy
from pathlib import Path

import pytest
from pydantic import BaseModel

GENERATOR = runpy.run_path(str(Path(__file__).parents[2] / "docs/generate.py"))


def test_the_pages_are_current():
    for name, text in GENERATOR["pages"]().items():
        assert (GENERATOR["REFERENCE"] / name).read_text("utf-8") == text, "run: python docs/generate.py"


def test_a_key_without_a_description_is_refused():
    class Section(BaseModel):
        seconds: int = 1

    with pytest.raises(ValueError, match=r"Section\.seconds needs a description"):
        list(GENERATOR["key_tables"](Section))
