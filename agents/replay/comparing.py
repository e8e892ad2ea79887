"""The records that a task should leave, and how others differ from them. No I/O."""

import json
from collections.abc import Iterator
from decimal import Decimal

from .records import Record, Records, amount
from .tasks import ChangedOrder, Task


def expected_records(fresh: Records, task: Task) -> Records:
    """Whatever the task does not mention must stay as it was."""
    expected = dict(fresh)
    for user_id, user in task.changed_users.items():
        expected["customers", user_id] = fresh["customers", user_id] | user.model_dump()
    for order_id, order in task.changed_orders.items():
        stated = order.model_dump()
        stated |= {name: sorted(ids) for name, ids in stated.items() if name.endswith(("_items", "_ids"))}
        expected["orders", order_id] = fresh["orders", order_id] | stated | _implied(fresh, task, order_id, order)
    return expected


def differences(fresh: Records, expected: Records, found: Records) -> Iterator[str]:
    for key in sorted(key for key in expected.keys() | found.keys() if expected.get(key) != found.get(key)):
        name = " ".join(key)
        if key not in found or key not in expected:
            yield f"{name} {'is gone' if key in expected else 'has appeared'}"
            continue
        stray = " (the task does not list this record)" if expected[key] is fresh[key] else ""
        for field in sorted(expected[key].keys() | found[key].keys()):
            wanted, got = _shown(expected[key], field), _shown(found[key], field)
            if wanted != got:
                yield f"{name} {field}: expected {wanted}, found {got}{stray}"


def _implied(fresh: Records, task: Task, order_id: str, order: ChangedOrder) -> Record:
    """What the shop keeps and the file does not state, worked out from what it does."""
    before = fresh["orders", order_id]
    prices = _priced(order.item_ids, before["prices"], fresh)
    moved = order.payments[len(before["payments"]) :]
    cases: list[tuple[Decimal, str | None]] = [(m.amount, m.method) for m in moved if m.type == "refund"]
    if order.return_items:
        owed = sum((price for _, price in _priced(order.return_items, prices, fresh)), Decimal(0))
        cases.append((owed, order.return_payment_method_id))
    if order.exchange_price_difference is not None:
        cases.append((0 - order.exchange_price_difference, order.exchange_payment_method_id))
    implied: Record = {"prices": prices, "refund_cases": cases}
    for write in task.writes:
        made = not write.refused and write.arguments.get("order_id") == order_id
        if made and write.action == "modify_pending_order_payment":
            implied["payment_method_id"] = write.arguments.get("payment_method_id")
    return implied


def _priced(item_ids: list[str], bought: list[tuple[str, Decimal]], fresh: Records) -> list[tuple[str, Decimal]]:
    """An item keeps the price that it was bought at, and a new one has the catalogue's."""
    left, priced = list(bought), []
    for item_id in item_ids:
        if unit := next((unit for unit in left if unit[0] == item_id), None):
            left.remove(unit)
        priced.append(unit or (item_id, amount(fresh.get(("variants", item_id), {}).get("price", 0))))
    return sorted(priced)


def _shown(record: Record, field: str) -> str:
    value = record.get(field)
    return "nothing" if value in (None, []) else json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
