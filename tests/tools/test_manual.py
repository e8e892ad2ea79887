"""The tool keys that docs/specialists.md shows are ones that work."""

import re
from pathlib import Path

import pytest
import yaml

from router.contract.model import Source
from router.errors import Refusal
from tests.tools.backend import TEXT

PAGE = (Path(__file__).parents[2] / "docs" / "specialists.md").read_text("utf-8")


def examples(first_key):
    return [yaml.safe_load(block) for block in re.findall(rf"```yaml\n({first_key}:.*?)```", PAGE, re.S)]


def test_both_mcp_examples_are_sources():
    assert [Source.model_validate(example).mcp.url is None for example in examples("mcp")] == [False, True]


async def test_the_limits_example_forbids_and_asks_for_approval(tool):
    refund = tool("POST /refunds", parameters={"method": TEXT, "amount": TEXT}, **examples("roles")[0])

    async def draft(method, amount):
        return await refund.draft({"method": method, "amount": amount}, roles=("member",))

    assert [(await draft("card", amount)).needs_approval for amount in ("500", "500.01")] == [False, True]
    for method, amount, text in (("cash", "1", "by cash"), ("card", "5000.01", "too much")):
        with pytest.raises(Refusal) as caught:
            await draft(method, amount)
        assert text in caught.value.text.en
