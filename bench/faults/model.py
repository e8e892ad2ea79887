"""A scripted model that looks an order up, unless it is made slow or dead."""

import re
from typing import Literal

from router.testing import ModelRequest, Reply

_SECONDS = {"well": 0.1, "slow": 2.5}


class Script:
    def __init__(self) -> None:
        self.state: Literal["well", "slow", "dead"] = "well"

    def __call__(self, request: ModelRequest) -> Reply:
        return Reply.error(503) if self.state == "dead" else _answer(request).after(_SECONDS[self.state])


def _answer(request: ModelRequest) -> Reply:
    if request.routing:
        return Reply.route("orders.status")
    if request.step != "agent":
        return Reply.json(points=[])
    orders = re.findall(r"SO-\d+", request.text)
    if orders and "get_order" in request.tools and not request.results:
        return Reply.call("get_order", order_id=orders[-1])
    found = request.results[-1] if request.results else None
    if isinstance(found, dict) and found.get("tracking_number"):
        return Reply(f"Order {found['order_id']} travels as {found['tracking_number']}.")
    return Reply("I could not look that up.")
