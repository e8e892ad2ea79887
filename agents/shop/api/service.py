"""The routes that speak for no customer: health, the catalogue, signed downloads, and the shop's own books."""

import sqlite3
from typing import Annotated

from fastapi import APIRouter, Header, Query
from fastapi.responses import HTMLResponse

from ..data.database import snapshot
from ..domain import downloads, products, views
from .access import Shop, TheShop, preferred_language

After = Annotated[int, Query(ge=0, le=2**53, description="The previous page's `next`.")]
Limit = Annotated[int, Query(ge=1, le=1000)]

_PAGE_HEADERS = {
    "Cache-Control": "private, no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}

router = APIRouter(tags=["service"])


@router.get("/healthz")
async def get_health() -> views.Health:
    return views.Health(status="ok")


@router.get("/products")
async def list_products(
    shop: TheShop,
    q: Annotated[str, Query(max_length=200, description="Part of a name.")] = "",
    accept_language: Annotated[str, Header(description="`en` or `zh`.")] = "en",
) -> views.Products:
    """At most 20 that match `q`, or the first 100 without it."""
    with snapshot(shop.database.reader) as db:
        return products.search(db, q.strip(), preferred_language(accept_language))


@router.get("/d/{invoice_id}/{ticket}", response_class=HTMLResponse)
async def download_invoice(shop: TheShop, invoice_id: str, ticket: str) -> HTMLResponse:
    """An invoice's `download_url`. A person opens it, so a bad or expired link gets a 404 page, not JSON."""
    if shop.links.admit(invoice_id, ticket):
        row = shop.database.reader.execute("SELECT * FROM invoices WHERE id = ?", (invoice_id,)).fetchone()
        if row is not None:
            return HTMLResponse(downloads.render(row), headers=_PAGE_HEADERS)
    return HTMLResponse(downloads.GONE, 404, headers=_PAGE_HEADERS)


@router.get("/ledger")
async def get_ledger(
    shop: TheShop, customer_id: str | None = None, order_id: str | None = None, after: After = 0, limit: Limit = 200
) -> views.Ledger:
    """Every movement of money, oldest first. It spans customers, so it must never be a specialist's tool."""
    rows, following = _page(shop, "ledger", after, limit, customer_id=customer_id, order_id=order_id)
    entries = [views.LedgerEntry.model_validate(dict(row) | {"amount": views.money(row["amount"])}) for row in rows]
    return views.Ledger(entries=entries, next=following)


@router.get("/outbox")
async def get_outbox(shop: TheShop, after: After = 0, limit: Limit = 200) -> views.Outbox:
    """Every resent invoice, oldest first. It spans customers, so it must never be a specialist's tool."""
    rows, following = _page(shop, "outbox", after, limit)
    mails = [views.Mail.model_validate(dict(row) | {"to": row["recipient"]}) for row in rows]
    return views.Outbox(mails=mails, next=following)


def _page(
    shop: Shop, table: str, after: int, limit: int, **filters: str | None
) -> tuple[list[sqlite3.Row], int | None]:
    given = {column: value for column, value in filters.items() if value}
    conditions = "".join(f" AND {column} = ?" for column in given)
    rows = shop.database.reader.execute(
        f"SELECT * FROM {table} WHERE seq > ?{conditions} ORDER BY seq LIMIT ?", (after, *given.values(), limit + 1)
    ).fetchall()
    return rows[:limit], rows[limit - 1]["seq"] if len(rows) > limit else None
