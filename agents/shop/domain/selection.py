"""Turning the item ids of a request into units of the order and the variants that replace them."""

import sqlite3
from dataclasses import dataclass

from .bodies import SwapBody
from .customers import Method, payment_method
from .language import Language
from .orders import VARIANTS, Order, item_names, price_of
from .outcomes import ItemChange
from .refusals import Code, Refusal
from .views import money
from .visit import Visit


def pick_units(order: Order, item_ids: list[str]) -> list[sqlite3.Row]:
    """A different unit for each id, none of which belongs to a refund case."""
    remaining = sorted(order.units, key=lambda unit: unit["claim"] is not None)
    picked = []
    for item_id in item_ids:
        unit = next((unit for unit in remaining if unit["item_id"] == item_id), None)
        if unit is None:
            raise Refusal(Code.item_not_in_order)
        remaining.remove(unit)
        picked.append(unit)
    for unit in picked:
        if unit["claim"] is not None:
            raise Refusal(Code.after_sales_open if unit["claim"] in ("return", "exchange") else Code.already_reported)
    return picked


@dataclass(frozen=True)
class Swap:
    """Units, their replacements, and the method that settles the difference in price."""

    order: Order
    units: list[sqlite3.Row]
    variants: list[sqlite3.Row]
    method: Method

    @property
    def extra_cost(self) -> int:
        return price_of(self.variants) - price_of(self.units)

    def describe(self, language: Language) -> ItemChange:
        return ItemChange(
            order_id=self.order.id,
            item_names=item_names(self.units, language),
            new_item_names=item_names(self.variants, language),
            difference=money(self.extra_cost),
            direction="charge" if self.extra_cost > 0 else "refund" if self.extra_cost < 0 else "none",
            currency=self.order.currency,
            payment_label=self.method.label,
        )


def plan_swap(visit: Visit, order: Order, body: SwapBody) -> Swap:
    units = pick_units(order, body.item_ids)
    if len(units) != len(body.new_item_ids):
        raise Refusal(Code.variant_mismatch)
    variants = [_replacement(visit, unit, item_id) for unit, item_id in zip(units, body.new_item_ids, strict=True)]
    swap = Swap(order, units, variants, payment_method(visit, body.payment_method_id or order.payment_method_id))
    swap.method.must_cover(swap.extra_cost)
    return swap


def _replacement(visit: Visit, unit: sqlite3.Row, item_id: str) -> sqlite3.Row:
    if item_id == unit["item_id"]:
        raise Refusal(Code.nothing_to_change)
    variant = visit.row(f"{VARIANTS} WHERE v.id = ? AND v.product_id = ?", item_id, unit["product_id"])
    if variant is None:
        raise Refusal(Code.variant_mismatch)
    if not variant["available"]:
        raise Refusal(Code.variant_unavailable)
    return variant
