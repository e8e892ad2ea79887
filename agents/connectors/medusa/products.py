"""Medusa's published products, with their list prices and stock."""

from typing import Any

from ...shop.domain import views
from ..money import money
from .admin import PAGE, Admin
from .orders import options

_FIELDS = "id,title," + ",".join(
    f"variants.{field}"
    for field in [
        "title",
        "manage_inventory",
        "allow_backorder",
        "prices.amount",
        "prices.currency_code",
        "prices.min_quantity",
        "prices.price_rules.attribute",
        "prices.price_rules.value",
    ]
)


async def search(admin: Admin, query: str, limit: int) -> list[views.Product]:
    """Prices are in the store's default currency where a product has them. A variant with no price is not on sale."""
    filters = {"q": query} if query else {}
    page = await admin.get(
        "/products", {**filters, "status[]": "published", "order": "title", "limit": limit, "fields": _FIELDS}
    )
    if not page["products"]:
        return []
    preferred = await _default_currency(admin)
    sold_out = await _sold_out(admin, [variant for product in page["products"] for variant in product["variants"]])
    found = []
    for product in page["products"]:
        priced = [(variant, _list_prices(variant)) for variant in product["variants"]]
        if currencies := {currency for _, prices in priced for currency in prices}:
            currency = preferred if preferred in currencies else min(currencies)
            variants = [
                views.Variant(
                    item_id=variant["id"],
                    options=options(variant["title"]),
                    price=money(prices[currency], currency),
                    in_stock=variant["id"] not in sold_out,
                )
                for variant, prices in priced
                if currency in prices
            ]
            found.append(views.Product(id=product["id"], name=product["title"], currency=currency, variants=variants))
    return found


def _list_prices(variant: dict[str, Any]) -> dict[str, float]:
    """The price of a single unit in each currency. One for a region counts only where there is no general one."""
    single = [price for price in variant.get("prices") or [] if (price.get("min_quantity") or 1) <= 1]
    open_to_all = [price for price in single if set(price.get("rules") or ()) <= {"region_id"}]
    general_last = sorted(open_to_all, key=lambda price: not price.get("rules"))
    return {price["currency_code"].upper(): price["amount"] for price in general_last}


async def _default_currency(admin: Admin) -> str:
    stores = (await admin.get("/stores", {"fields": "id,*supported_currencies"}))["stores"]
    currencies = (currency for store in stores for currency in store["supported_currencies"])
    return next((str(each["currency_code"]).upper() for each in currencies if each["is_default"]), "")


async def _sold_out(admin: Admin, variants: list[dict[str, Any]]) -> set[str]:
    """The list of products leaves stock out, so the variants whose stock is counted are asked for by id."""
    counted = [each["id"] for each in variants if each["manage_inventory"] and not each["allow_backorder"]]
    sold_out = set(counted)
    for start in range(0, len(counted), PAGE):
        query = {"id": counted[start : start + PAGE], "fields": "id,inventory_quantity"}
        page = await admin.get("/product-variants", {**query, "limit": PAGE})
        sold_out -= {each["id"] for each in page["variants"] if (each.get("inventory_quantity") or 0) > 0}
    return sold_out
