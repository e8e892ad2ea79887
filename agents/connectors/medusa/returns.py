"""Opening a return, which takes Medusa three calls: begin a draft, add its items, and confirm it.

Medusa has no idempotency keys, so the draft carries the write's id in its metadata and can be found again.
A draft blocks every other change to its order, so one that cannot be finished is deleted.
"""

from collections import Counter
from decimal import Decimal
from typing import Any

from ...shop.domain.bodies import ReturnBody
from ...shop.domain.language import Language
from ...shop.domain.outcomes import ReturnOpened, ReturnPreview
from ...shop.domain.refusals import Code, Refusal
from ..client import UnknownOutcome
from ..money import money
from ..write_log import Write
from . import orders
from .admin import Admin, poll
from .records import Order

MARK = "switchdesk_write"


def preview(order: Order, body: ReturnBody, language: Language) -> ReturnPreview:
    status = orders.status(order)
    if status == "cancelled":
        raise Refusal(Code.already_cancelled)
    if status in ("pending", "shipped"):
        raise Refusal(Code.not_delivered)
    if status != "delivered":
        raise Refusal(Code.after_sales_open)
    lines = {line.id: line for line in order.items}
    for item_id, count in Counter(body.item_ids).items():
        if item_id not in lines or count > lines[item_id].quantity:
            raise Refusal(Code.item_not_in_order)
        if count > lines[item_id].kept:
            raise Refusal(Code.after_sales_open)
    if body.payment_method_id not in (None, orders.payment_method_id(order)):
        raise Refusal(Code.refund_method_not_allowed)
    picked = [lines[item_id] for item_id in body.item_ids]
    worth = sum((line.unit_paid for line in picked), Decimal(0))
    # A payment that is only authorised, or is made outside Medusa, sets no limit.
    captured = any(payment.captures for payment in order.payments)
    return ReturnPreview(
        order_id=order.number,
        item_names=orders.item_names(picked, language),
        refund=money(min(worth, order.held) if captured else worth, order.currency),
        currency=order.currency,
        payment_label=orders.payment_label(language),
    )


class Opening:
    """One attempt at a write's return. It takes up where the last attempt stopped."""

    def __init__(self, admin: Admin, order: Order, body: ReturnBody, write: Write) -> None:
        self._admin, self._order, self._body, self._write = admin, order, body, write

    async def run(self) -> ReturnOpened:
        """A refusal means that Medusa holds nothing of this write."""
        write = self._write
        if write.begun("items") and not write.done("items"):
            # Adding items again would double them if the first call is still running, so a new draft is begun.
            await self._discard()
        if not write.touched:
            write.keep("preview", preview(self._order, self._body, write.language).model_dump())
        return ReturnOpened(**write.kept("preview"), refund_id=orders.reference(await self._carry_on()))

    async def _carry_on(self) -> str:
        write = self._write
        confirming_again = write.begun("confirm")
        try:
            draft = await write.step("begin", self._begin, lambda: poll(self._draft))
            await write.step("items", lambda: self._add_items(draft))
            return await write.step("confirm", lambda: self._confirm(draft), lambda: poll(self._confirmed))
        except Refusal:
            if not write.done("begin"):
                raise
            if confirming_again and (confirmed := await self._confirmed()):
                return confirmed
            await self._discard()
            raise
        except UnknownOutcome as error:
            if not confirming_again:
                raise
            if confirmed := await poll(self._confirmed):
                return confirmed
            await self._discard()
            raise Refusal(Code.shop_unavailable, str(error)) from error

    async def _begin(self) -> str:
        body = {"order_id": self._order.id, "metadata": {MARK: self._write.id}}
        return str((await self._admin.post("/returns", body))["return"]["id"])

    async def _add_items(self, draft: str) -> str:
        note = {"internal_note": self._body.reason} if self._body.reason else {}
        items = [{"id": line, "quantity": count, **note} for line, count in Counter(self._body.item_ids).items()]
        await self._admin.post(f"/returns/{draft}/request-items", {"items": items})
        return draft

    async def _confirm(self, draft: str) -> str:
        await self._admin.post(f"/returns/{draft}/request", {})
        return draft

    async def _discard(self) -> None:
        for each in await self._own():
            if each["status"] != "canceled":
                await self._admin.delete(f"/returns/{each['id']}/request")
        self._write.forget_steps()

    async def _draft(self) -> str | None:
        return next((str(each["id"]) for each in await self._own()), None)

    async def _confirmed(self) -> str | None:
        return next((str(each["id"]) for each in await self._own() if each["status"] not in ("open", "canceled")), None)

    async def _own(self) -> list[dict[str, Any]]:
        rows = self._admin.rows("returns", {"order_id": self._order.id, "fields": "id,status,metadata"})
        return [row async for row in rows if (row["metadata"] or {}).get(MARK) == self._write.id]
