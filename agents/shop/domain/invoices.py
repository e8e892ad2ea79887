"""Invoices: at most one in force for an order, never edited, only voided and issued again."""

import json
import re
import sqlite3
import time
import unicodedata
from dataclasses import asdict, dataclass

from ..data.database import insert
from . import orders, views
from .bodies import InvoiceBody, ReissueBody, ResendBody
from .customers import profile
from .outcomes import InvoiceIssued, InvoiceReissued, InvoiceResent
from .refusals import Code, Refusal
from .visit import Visit

MAX_LISTED = 50

_TAX_ID = re.compile(r"[A-Z0-9]{15,20}")
_EIN = re.compile(r"[0-9]{9}")
_VAT_NUMBER = re.compile(
    r"(?:AT|BE|BG|CY|CZ|DE|DK|EE|EL|ES|FI|FR|GB|HR|HU|IE|IT|LT|LU|LV|MT|NL|PL|PT|RO|SE|SI|SK|XI)"
    r"(?=.*[0-9]{5})[0-9A-Z]{7,12}"
)
_EMAIL = re.compile(r"[\w%+'-]+(\.[\w%+'-]+)*@([a-z0-9-]+\.)+[a-z][a-z0-9-]+", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    """Whom an invoice is made out to."""

    title_type: views.TitleType
    title: str
    tax_id: str | None
    vat_type: views.VatType


def show(visit: Visit, invoice_id: str) -> views.Invoice:
    row = visit.row("SELECT * FROM invoices WHERE id = ? AND customer_id = ?", invoice_id, visit.customer_id)
    if row is None or not visit.sees(row["order_id"]):
        raise Refusal(Code.invoice_not_found)
    return _view(visit, row)


def of_order(visit: Visit, order: orders.Order) -> views.Invoice:
    if order.invoice_id is None:
        raise Refusal(Code.no_invoice)
    return show(visit, order.invoice_id)


def in_force(visit: Visit, order_id: str | None) -> views.Invoices:
    order_id = visit.narrowed(order_id)
    rows = visit.rows(
        f"""
        SELECT * FROM invoices WHERE status = 'issued' AND customer_id = ? {"AND order_id = ?" if order_id else ""}
        ORDER BY seq DESC LIMIT {MAX_LISTED}
        """,
        visit.customer_id,
        *([order_id] if order_id else []),
    )
    return views.Invoices(invoices=[_view(visit, row) for row in rows if visit.sees(row["order_id"])])


def issue(visit: Visit, order_id: str, body: InvoiceBody) -> InvoiceIssued:
    order = _invoiceable(visit, order_id)
    if order.invoice_id is not None:
        raise Refusal(Code.invoice_exists)
    return _replace(visit, order, _checked_heading(visit, body))


def reissue(visit: Visit, order_id: str, body: ReissueBody) -> InvoiceReissued:
    order = _invoiceable(visit, order_id)
    old = of_order(visit, order)
    title_type = body.title_type or ("company" if body.tax_id else old.title_type)
    # A company's name, tax id and kind of VAT mean nothing on a personal invoice.
    kept = {} if (old.title_type, title_type) == ("company", "personal") else asdict(_heading_of(old))
    wanted = InvoiceBody.model_validate(kept | body.model_dump(exclude_none=True) | {"title_type": title_type})
    heading = _checked_heading(visit, wanted)
    if heading == _heading_of(old):
        raise Refusal(Code.nothing_to_change)
    return InvoiceReissued(**_replace(visit, order, heading).model_dump(), old_invoice_id=old.id)


def resend(visit: Visit, order_id: str, body: ResendBody) -> InvoiceResent:
    invoice = of_order(visit, orders.find(visit, order_id))
    email = unicodedata.normalize("NFKC", body.email or profile(visit).email)
    if len(email) > 254 or not _EMAIL.fullmatch(email):
        raise Refusal(Code.invalid_email)
    due_at = time.time() if visit.sends_mail else None
    insert(visit.db, "outbox", recipient=email, invoice_id=invoice.id, queued_on=visit.today.isoformat(), due_at=due_at)
    return InvoiceResent(order_id=invoice.order_id, invoice_id=invoice.id, email=email)


def void(visit: Visit, order: orders.Order) -> None:
    visit.run("UPDATE invoices SET status = 'void' WHERE order_id = ? AND status = 'issued'", order.id)


def follow_items(visit: Visit, order_id: str) -> None:
    """Reissue the invoice, if there is one, of an order whose items have just changed."""
    order = orders.find(visit, order_id)
    if order.invoice_id is not None:
        _replace(visit, order, _heading_of(of_order(visit, order)))


def _invoiceable(visit: Visit, order_id: str) -> orders.Order:
    order = orders.find(visit, order_id)
    if order.status == "cancelled":
        raise Refusal(Code.already_cancelled)
    return order


def _heading_of(invoice: views.Invoice) -> Heading:
    return Heading(invoice.title_type, invoice.title, invoice.tax_id, invoice.vat_type)


def _checked_heading(visit: Visit, body: InvoiceBody) -> Heading:
    if body.title_type == "personal":
        if body.vat_type == "special":
            raise Refusal(Code.special_vat_needs_company)
        return Heading("personal", body.title or profile(visit).name, None, "ordinary")
    if not body.title:
        raise Refusal(Code.title_required)
    if not body.tax_id:
        raise Refusal(Code.tax_id_required)
    # NFKC folds the full-width characters that a Chinese keyboard types.
    tax_id = re.sub(r"[\s-]", "", unicodedata.normalize("NFKC", body.tax_id)).upper()
    if _EIN.fullmatch(tax_id):
        tax_id = f"{tax_id[:2]}-{tax_id[2:]}"
    elif not (_TAX_ID.fullmatch(tax_id) or _VAT_NUMBER.fullmatch(tax_id)):
        raise Refusal(Code.invalid_tax_id)
    return Heading("company", body.title, tax_id, body.vat_type or "ordinary")


def _replace(visit: Visit, order: orders.Order, heading: Heading) -> InvoiceIssued:
    void(visit, order)
    [(last,)] = visit.rows("SELECT coalesce(max(seq), 0) FROM invoices")
    invoice_id = f"INV-{5001 + last}"
    prices = [unit["price"] for unit in order.units]
    lines = zip(orders.item_names(order.units, "en"), orders.item_names(order.units, "zh"), prices, strict=True)
    insert(
        visit.db,
        "invoices",
        id=invoice_id,
        order_id=order.id,
        customer_id=visit.customer_id,
        status="issued",
        amount=order.total,
        currency=order.currency,
        issued_on=visit.today.isoformat(),
        lines=json.dumps(list(lines), ensure_ascii=False),
        **asdict(heading),
    )
    return InvoiceIssued(
        order_id=order.id,
        amount=views.money(order.total),
        currency=order.currency,
        invoice_id=invoice_id,
        download_url=visit.links.to(invoice_id),
        **asdict(heading),
    )


def _view(visit: Visit, row: sqlite3.Row) -> views.Invoice:
    shown = {"amount": views.money(row["amount"]), "download_url": visit.links.to(row["id"])}
    return views.Invoice.model_validate(dict(row) | shown | {"customer_id": visit.asker})
