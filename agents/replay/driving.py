"""Sending a task's writes through a desk: a request, a proposal, and the customer's confirmation."""

import sqlite3
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from typing import Any

from agents.shop.data import importing
from agents.shop.data.database import connect
from agents.shop.data.dataset import DataSet
from agents.shop.settings import database_in
from router.testing import ModelRequest, Reply, ScriptedModel, ThrowawayDesk

from .clicking import Lost, click_through
from .comparing import differences, expected_records
from .records import read_records
from .tasks import ACTIONS, Task, Write

# A skill would ask the customer for what only the script knows.
_THROUGH_THE_MODEL = {"SWITCHDESK_LOCAL_ROUTING": "false", "SWITCHDESK_SKILLS_FIRST": "false"}
_ANY_RATE = {"SWITCHDESK_ADMISSION__PER_MINUTE": "1000000"}
_WAIT = "?wait=45"


def replay_tasks(
    tasks: Sequence[Task], data: DataSet, *, with_model: bool = True
) -> Generator[tuple[Task, list[str]], None, None]:
    """Each task with what went wrong in it. They share one desk, and each starts from a fresh copy of the data."""
    with (
        ScriptedModel() if with_model else nullcontext() as model,
        ThrowawayDesk(env=(model.environment | _THROUGH_THE_MODEL if model else {}) | _ANY_RATE) as desk,
        closing(connect(database_in(desk.environment["SHOP_DATA_DIR"]))) as shop,
        closing(sqlite3.connect(":memory:")) as original,
    ):
        importing.load(shop, data)
        shop.backup(original)
        fresh = read_records(shop)
        for task in tasks:
            original.backup(shop)
            token = desk.token(task.user_id)
            customer = _Customer(desk, model, shop, token, desk.request(token, "POST", "/v1/conversations")["id"])
            faults = [
                f"write {number}, {write.action}: {fault}"
                for number, write in enumerate(task.writes, start=1)
                for fault in customer.make(write)
            ]
            yield task, [*faults, *differences(fresh, expected_records(fresh, task), read_records(shop))]


@dataclass(frozen=True)
class _Customer:
    desk: ThrowawayDesk
    model: ScriptedModel | None
    shop: sqlite3.Connection
    token: str
    conversation_id: str

    def make(self, write: Write) -> Iterator[str]:
        """Yields what did not go as the write says."""
        before = self._commits()
        try:
            turn, refused, said = self._ask_model(self.model, write) if self.model else self._click(write)
        except Lost as lost:
            yield str(lost)
            return
        if self._commits() != before:
            yield "the shop was changed before the customer confirmed"
        if write.refused:
            if turn["proposals"] or not refused:
                yield f"it should have been refused, but {said}"
        elif len(turn["proposals"]) != 1:
            yield f"{len(turn['proposals'])} proposals were made, and {said}"
        else:
            done = self._request("POST", f"/v1/proposals/{turn['proposals'][0]['id']}/confirm{_WAIT}")
            state = self._request("GET", f"/v1/turns/{turn['id']}")["proposals"][0]["state"]
            if state != "done":
                yield f"once confirmed, the proposal was {state}; the desk said: {done['reply']}"

    def _click(self, write: Write) -> tuple[Any, bool, str]:
        """The last turn, whether the write's own specialist turned it down, and what was said."""
        turn = click_through(write, self.conversation_id, lambda path, body: self._request("POST", path + _WAIT, body))
        specialist = ACTIONS[write.action].intent.partition(".")[0]
        return turn, turn["routes"] == [specialist] and not turn["proposals"], f"the desk said: {turn['reply']}"

    def _ask_model(self, model: ScriptedModel, write: Write) -> tuple[Any, bool, str]:
        """The finished turn, whether the tool refused, and what was said of the call."""
        action = ACTIONS[write.action]
        arguments = write.tool_arguments

        def script(request: ModelRequest) -> Reply | str:
            if request.routing:
                return Reply.route(action.intent)
            return "That is all." if request.results else Reply.calls((action.tool, arguments))

        model.play(script)
        message = {"text": action.sentence.format(arguments.get("order_id", ""))}
        turn = self._request("POST", f"/v1/conversations/{self.conversation_id}/turns{_WAIT}", message)
        if results := [str(result) for request in model.requests for result in request.results]:
            return turn, results[-1].startswith("Refused:"), f"the tool said: {results[-1]}"
        # The loop stops at a draft, so the model sees no result of a call that is proposed.
        if turn["proposals"] and any(request.step == "agent" for request in model.requests):
            return turn, False, f"the desk said: {turn['reply']}"
        raise Lost(f"the model was never asked to make the call; the desk said: {turn['reply']}")

    def _request(self, method: str, path: str, body: object = None) -> Any:
        return self.desk.request(self.token, method, path, body)

    def _commits(self) -> int:
        """Changes whenever another connection commits."""
        return int(self.shop.execute("PRAGMA data_version").fetchone()[0])
