"""A request with X-Guest-Order reaches that order alone."""

from tests.shop.client import DELIVERED, GIFT_CARD, INVOICED, ORDER_WRITES, PENDING, SHIPPED, TOKEN, headers

GUEST = "desk-guest:1"


def as_guest(shop, order, path, body=None):
    sent = headers(GUEST) | {"X-Guest-Order": order, "Idempotency-Key": path}
    return shop.http.request("GET" if body is None else "POST", path, json=body, headers=sent)


def test_an_order_is_found_only_with_its_own_address(shop):
    def find(order_id, email):
        body = {"order_id": order_id, "email": email}
        return shop.http.post("/guest/order", json=body, headers={"Authorization": f"Bearer {TOKEN}"})

    assert find("so-10086", "Customer-1@example.com").json() == {"order_id": SHIPPED, "email": "customer-1@example.com"}
    wrong, absent = find(SHIPPED, "customer-2@example.com"), find("SO-99999", "customer-2@example.com")
    assert (wrong.status_code, wrong.json()) == (404, absent.json())


def test_a_guest_neither_sees_nor_changes_the_accounts_other_records(shop):
    shop.write(PENDING, "payment", payment_method_id=GIFT_CARD)
    invoice = shop.read(f"/orders/{INVOICED}/invoice")["id"]
    assert shop.read(f"/refunds?order_id={PENDING}")["refunds"]
    before = shop.records()

    listed = as_guest(shop, SHIPPED, "/orders").json()
    assert ([(o["id"], o["customer_id"]) for o in listed["orders"]], listed["total"]) == ([(SHIPPED, GUEST)], 1)
    for path in ("/refunds", f"/refunds?order_id={PENDING}", "/invoices", f"/invoices?order_id={INVOICED}"):
        assert list(as_guest(shop, SHIPPED, path).json().values()) == [[]]
    for path in (f"/orders/{DELIVERED}", f"/orders/{PENDING}/options", f"/invoices/{invoice}"):
        assert as_guest(shop, SHIPPED, path).status_code == 404
    for action, (order, body) in ORDER_WRITES.items():
        assert as_guest(shop, SHIPPED, f"/orders/{order}/{action}", body).json()["code"] == "order_not_found"
    assert as_guest(shop, SHIPPED, "/customer/address", {"address1": "1 New Street"}).status_code == 404
    assert shop.records() == before


def test_a_guest_changes_their_order_but_cannot_spend_the_accounts_gift_card(shop):
    assert GIFT_CARD not in as_guest(shop, PENDING, "/customer").text
    paid = as_guest(shop, PENDING, f"/orders/{PENDING}/payment", {"payment_method_id": GIFT_CARD})
    assert paid.json()["code"] == "unknown_payment_method"
    assert as_guest(shop, PENDING, f"/orders/{PENDING}/cancel", {}).status_code == 200
    assert shop.read(f"/orders/{PENDING}")["status"] == "cancelled"
    assert len(as_guest(shop, PENDING, "/refunds").json()["refunds"]) == 1
    assert as_guest(shop, INVOICED, f"/orders/{INVOICED}/invoice").json()["customer_id"] == GUEST
