"""The catalogue, which anyone may read."""

import sqlite3

from . import views
from .language import Language, localised

MAX_LISTED, MAX_FOUND = 100, 20


def search(db: sqlite3.Connection, text: str, language: Language) -> views.Products:
    """The products whose name, in either language, holds the text. Prices are in the currency of the shop's orders."""
    rows = db.execute(
        "SELECT * FROM products WHERE instr(lower(name), lower(:text)) OR instr(lower(name_zh), lower(:text))"
        " ORDER BY id LIMIT :most",
        {"text": text, "most": MAX_FOUND if text else MAX_LISTED},
    ).fetchall()
    [currency] = db.execute("SELECT coalesce((SELECT currency FROM orders LIMIT 1), 'USD')").fetchone()
    return views.Products(products=[_view(db, row, currency, language) for row in rows])


def _view(db: sqlite3.Connection, product: sqlite3.Row, currency: str, language: Language) -> views.Product:
    variants = [
        views.Variant(
            item_id=row["id"],
            options=localised(row, "options", language),
            price=views.money(row["price"]),
            in_stock=row["available"],
        )
        for row in db.execute("SELECT * FROM variants WHERE product_id = ? ORDER BY rowid", (product["id"],))
    ]
    name = localised(product, "name", language)
    return views.Product(id=product["id"], name=name, currency=currency, variants=variants)
