import pytest

from router.settings.wording import Wording

HOLDING = """intents:
  keep:
    examples: [hold my parcel]
    slots: {parcel_id: {entity: parcel_id}}
    tool: hold
    with: {days: 2}
    reply: Held.
"""


@pytest.mark.parametrize("bench", [("intents:\n", HOLDING)], indirect=True, ids=["holding"])
async def test_a_skill_asks_nothing_for_a_tool_that_is_off(bench):
    request = {"text": "hold my parcel", "intent": "keep", "level": "rules"}
    assert (await bench.run([], **request, switched_off=("history",))).status == "needs_input"
    refused = await bench.run([], **request, switched_off=("hold",))
    assert (refused.status, refused.text, refused.question) == ("refused", Wording().switched_off.en, None)
