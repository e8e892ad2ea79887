"""What a backend's refusal of a repeated write says about the first attempt."""

import pytest

from router.contract.loading import load_contract
from router.messages import Execute
from router.specialist.writes import execute


@pytest.mark.parametrize(
    ("status", "repeat", "outcome"),
    [(429, True, "unknown"), (403, True, "unknown"), (409, True, "refused"), (429, False, "refused")],
)
async def test_a_retry_that_is_turned_away_settles_nothing(tool, backend, tmp_path, status, repeat, outcome):
    it = tool("POST /refunds", idempotent=True, errors={str(status): "Not now."})
    request = Execute.model_construct(draft=await it.draft(), proposal_id="proposal-1", repeat=repeat, language="en")
    backend.answers({}, status)

    settled = await execute(request, load_contract(tmp_path / "things.yaml").contract, it.registry, it.call(), None)
    assert (settled.status, backend.lines) == (outcome, ["POST /refunds"])
