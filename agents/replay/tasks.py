"""A replay file, and how each of its actions is asked of the bundled specialists."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, field_validator

from agents.shop.data.dataset import Amount, BadFile, DataSet, SignedAmount, parse, read_text
from agents.shop.domain.bodies import Id
from agents.shop.domain.views import Address


class Action(NamedTuple):
    intent: str
    tool: str
    sentence: str


ACTIONS = {
    "cancel_pending_order": Action("orders.cancel", "cancel_order", "I want to cancel order {}"),
    "modify_pending_order_address": Action(
        "orders.change_address", "change_order_address", "I want to change the delivery address of order {}"
    ),
    "modify_pending_order_items": Action(
        "orders.change_items", "change_order_items", "I want to change some items in order {}"
    ),
    "modify_pending_order_payment": Action(
        "orders.change_payment", "change_order_payment", "I want to change the payment method of order {}"
    ),
    "modify_user_address": Action(
        "orders.change_default_address", "change_default_address", "I want to change my default address"
    ),
    "return_delivered_order_items": Action(
        "after_sales.return", "request_return", "I want to return some items from order {}"
    ),
    "exchange_delivered_order_items": Action(
        "after_sales.exchange", "request_exchange", "I want to exchange some items in order {}"
    ),
}


class _Exact(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt expectation must not pass by being ignored


class Write(_Exact):
    action: str
    arguments: dict[str, str | list[str]]
    refused: bool = False

    @field_validator("action")
    @classmethod
    def _known(cls, action: str) -> str:
        if action not in ACTIONS:
            raise ValueError(f"choose from {', '.join(ACTIONS)}")
        return action

    @property
    def tool_arguments(self) -> dict[str, str | list[str]]:
        """Without `user_id`, since identity comes from the token."""
        return {name: value for name, value in self.arguments.items() if name != "user_id"}


class Movement(_Exact):
    type: Literal["payment", "refund"]
    amount: Amount
    method: Id


class ChangedOrder(_Exact):
    status: str
    address: Address
    item_ids: list[Id]
    payments: list[Movement]
    cancel_reason: str | None = None
    return_items: list[Id] = []
    return_payment_method_id: Id | None = None
    exchange_items: list[Id] = []
    exchange_new_items: list[Id] = []
    exchange_payment_method_id: Id | None = None
    exchange_price_difference: SignedAmount | None = None


class ChangedUser(_Exact):
    address: Address
    gift_cards: dict[Id, Amount]


class Task(_Exact):
    task: Id
    user_id: Id
    request: str = ""
    """For the reader. It is not sent: the data set's are instructions to a simulated customer."""
    writes: Annotated[list[Write], Field(min_length=1)]
    changed_orders: dict[Id, ChangedOrder]
    changed_users: dict[Id, ChangedUser]


def read_tasks(path: Path, data: DataSet, only: Collection[str] = ()) -> list[Task]:
    """Raises `BadFile`."""
    tasks: dict[str, Task] = {}
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        task = parse(Task, line, f"{path}:{number}")
        repeated = [f"there is already a task {task.task}"] if task.task in tasks else []
        if problems := [*repeated, *_wrong_ids(task, data)]:
            raise BadFile(f"{path}:{number}", problems)
        tasks[task.task] = task
    if missing := [f"there is no task {name}" for name in only if name not in tasks]:
        raise BadFile(path, missing)
    if not tasks:
        raise BadFile(path, ["it has no tasks"])
    return [task for name, task in tasks.items() if not only or name in only]


def _wrong_ids(task: Task, data: DataSet) -> Iterator[str]:
    yield from (f"the data has no user {u}" for u in sorted({task.user_id, *task.changed_users} - data.users.keys()))
    yield from (f"the data has no order {order}" for order in task.changed_orders if order not in data.orders)
    if any(write.arguments.get("user_id", task.user_id) != task.user_id for write in task.writes):
        yield "a write's user_id must be the task's, since identity comes from the token"
