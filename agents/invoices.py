"""Reading invoices, and the skills that start from either an order's id or an invoice's."""

import re
from typing import Any

from agents.orders import OrderId
from router import BackendStatus, Call, Refusal, Skill, Summary

InvoiceId = OrderId

_COMPANY_NAME = re.compile(
    r"\b(?:ltd|limited|inc|llc|co|corp|corporation|company|gmbh|plc)\b|公司|事务所|中心|大学", re.I
)


async def list_invoices(call: Call) -> Any:
    """The customer's invoices in force, newest first. Use when neither an order nor an invoice is named."""
    return await call.request("GET", "/invoices")


async def get_invoice(call: Call, order_id: OrderId | None = None, invoice_id: InvoiceId | None = None) -> Any:
    """One invoice, with its download link. Give one of the two ids."""
    if invoice_id:
        return await call.request("GET", "/invoices/{invoice_id}", invoice_id=invoice_id)
    if not order_id:
        raise Refusal(en="I need an order number or an invoice number for that.", zh="请提供订单号或发票号。")
    if found := (await call.request("GET", "/invoices", order_id=order_id))["invoices"]:
        return found[0]
    raise Refusal(
        en=f"Order {order_id} has no invoice yet. You can ask me to issue one.",
        zh=f"订单 {order_id} 还没有开票，需要的话我可以为您开具。",
    )


async def view(skill: Skill) -> Summary:
    invoice = await _invoice(skill)
    if "title_type" not in invoice:
        return await skill.propose("ask_for_invoice", order_id=invoice["order_id"])
    return await skill.finish()


async def resend(skill: Skill) -> Summary:
    invoice = await _invoice(skill)
    await skill.slot("email")
    return await skill.finish(order_id=invoice["order_id"])


async def change(skill: Skill) -> Summary:
    """Ask only for what the customer wants changed, and for what a company's invoice cannot do without."""
    invoice = await _invoice(skill)
    kind, title, tax_id, vat_type = [
        await skill.slot(name, ask=False) for name in ("title_type", "title", "tax_id", "vat_type")
    ]
    was_company = invoice.get("title_type") == "company"
    part = None
    if not (title or tax_id or vat_type) and kind in (None, invoice.get("title_type")):
        part = await skill.slot("part")
    if "personal" in (kind, part) and part != "title":
        return await skill.finish(order_id=invoice["order_id"], title_type="personal", tax_id=None, vat_type=None)
    if part in ("title", "tax_id"):
        title, tax_id = (await skill.slot("title"), tax_id) if part == "title" else (title, await skill.slot("tax_id"))
    if "title_type" not in invoice:  # staff know what it says now, so they are told only what is to change
        return await skill.finish(order_id=invoice["order_id"])
    company = was_company or kind == "company" or tax_id or vat_type == "special" or _COMPANY_NAME.search(str(title))
    if company and not was_company:
        await skill.slot("title")
        await skill.slot("tax_id")
    return await skill.finish(order_id=invoice["order_id"], title_type="company" if company else "personal")


async def _invoice(skill: Skill) -> dict[str, Any]:
    """The invoice meant. Of a shop that keeps none, only its `order_id` is known."""
    try:
        if invoice_id := await skill.slot("invoice_id"):
            return await skill.read("get_invoice", invoice_id=invoice_id)
        return await skill.read("get_invoice", order_id=await skill.slot("order_id"))
    except Refusal:
        if await _keeps_invoices(skill):
            raise
    return {"order_id": await skill.slot("any_order")}


async def _keeps_invoices(skill: Skill) -> bool:
    try:
        await skill.read("list_invoices")
    except Refusal as refusal:
        return not (isinstance(refusal.__cause__, BackendStatus) and refusal.__cause__.code == "unsupported")
    return True
