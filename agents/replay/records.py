"""Every record of the shop in a replay file's terms, read from its database and not through the code under test."""

import json
import sqlite3
from collections import defaultdict
from decimal import Decimal
from typing import Any

from agents.shop.data.database import RECORD_TABLES, snapshot
from agents.shop.data.dataset import STATUSES

Record = dict[str, Any]
Records = dict[tuple[str, str], Record]
"""By table and id."""

_STATUS_NAMES = {ours: theirs for theirs, ours in STATUSES.items()}
_FOLDED_IN = ("payment_methods", "units", "ledger", "refunds")


def read_records(db: sqlite3.Connection) -> Records:
    with snapshot(db):
        tables = {table: _rows(db, table) for table in RECORD_TABLES}
    parts: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for table in _FOLDED_IN:
        for row in tables.pop(table):
            parts[table, row.get("order_id") or row["customer_id"]].append(row)
    records = {(table, str(row.get("id") or row["seq"])): row for table, rows in tables.items() for row in rows}
    for row in tables["customers"]:
        row |= _customer(row, parts["payment_methods", row["id"]])
    for row in tables["orders"]:
        row |= _order(row, parts["units", row["id"]], parts["ledger", row["id"]], parts["refunds", row["id"]])
    return records


def amount(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def _rows(db: sqlite3.Connection, table: str) -> list[Record]:
    cursor = db.execute(f"SELECT * FROM {table}")
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def _customer(row: Record, methods: list[Record]) -> Record:
    return {
        "address": json.loads(row["address"]),
        "gift_cards": {method["id"]: amount(method["balance"]) for method in methods if method["balance"] is not None},
        "payment_methods": [method | {"balance": None} for method in methods],
    }


def _order(row: Record, units: list[Record], ledger: list[Record], cases: list[Record]) -> Record:
    order = {
        "status": _STATUS_NAMES.get(row["status"], row["status"]),
        "address": json.loads(row["address"]),
        "item_ids": sorted(unit["item_id"] for unit in units),
        "prices": sorted((unit["item_id"], amount(unit["price"])) for unit in units),
        "payments": [
            {"type": entry["type"], "amount": amount(entry["amount"]), "method": entry["payment_method_id"]}
            for entry in ledger
        ],
        "payers": sorted({part["customer_id"] for part in (*ledger, *cases)}),
        "refund_cases": [(amount(case["amount"]), case["payment_method_id"]) for case in cases],
        "exchange_new_items": sorted(unit["exchanged_for"] for unit in units if unit["exchanged_for"]),
    }
    for case in cases:
        if claimed := sorted(unit["item_id"] for unit in units if unit["claimed_by"] == case["seq"]):
            order[f"{case['kind']}_items"] = claimed
            order[f"{case['kind']}_payment_method_id"] = case["payment_method_id"]
        if case["kind"] == "exchange":
            order["exchange_price_difference"] = amount(-case["amount"])
    return order
