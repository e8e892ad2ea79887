"""The catalogue, the owner's return policy, and tax ids from outside China."""

import pytest

from tests.shop.client import COMPANY, DELIVERED, INVOICED, TOKEN, running_shop


def test_products_are_found_by_name_without_a_customer(shop):
    def found(**query):
        return shop.http.get("/products", params=query, headers={"Authorization": f"Bearer {TOKEN}"}).json()["products"]

    [headphones] = found(q="HEADPHONES")
    assert headphones["currency"] == "CNY"
    assert headphones["variants"][-1] == {"item_id": "IT-2504", "options": "pink", "price": "699.00", "in_stock": False}
    assert (found(q="耳机"), found(q="%"), len(found())) == ([headphones], [], 7)


def test_a_return_follows_the_owners_policy(tmp_path):
    policy = {"SHOP_RETURN_DAYS": "5", "SHOP_RETURN_REASON": "required", "SHOP_RETURN_INSTRUCTIONS": "Post to Dock 4."}
    with running_shop(tmp_path, **policy) as shop:
        assert shop.refusal(INVOICED, "return", item_ids=["IT-2501"], reason="too big") == "return_window_closed"
        assert shop.refusal(DELIVERED, "return", item_ids=["IT-2301"]) == "reason_required"
        opened = shop.write(DELIVERED, "return", item_ids=["IT-2301"], reason="too dim")
        assert opened["instructions"] == shop.read("/refunds")["refunds"][0]["instructions"] == "Post to Dock 4."
        assert any(row.startswith('INSERT INTO "refunds"') and "too dim" in row for row in shop.records())


@pytest.mark.parametrize(("typed", "kept"), [("de 136 695 976", "DE136695976"), ("12-3456789", "12-3456789")])
def test_an_invoice_takes_an_eu_or_us_tax_id(shop, typed, kept):
    assert shop.write(DELIVERED, "invoice", **COMPANY | {"tax_id": typed})["tax_id"] == kept
