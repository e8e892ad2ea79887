"""The tool of `points.yaml`. It notes each write, what its `Call` held, and whose code its process had imported."""

import json
from pathlib import Path

import agents
import router
from router import Call


async def redeem(call: Call, points: int) -> dict[str, int]:
    """Spend points."""
    write = {
        "points": points,
        "caller": [call.identity.customer, list(call.identity.roles), call.language],
        "router": router.__file__,
        "agents": agents.__file__,
    }
    with Path(__file__).with_name("redeemed.jsonl").open("a") as file:
        print(json.dumps(write | {"key": call.idempotency_key}), file=file)
    return {"points": points}
