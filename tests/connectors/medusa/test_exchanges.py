"""The connector against Medusa's own answers."""

import pytest

from agents.connectors.medusa import admin

NEW_KEY = {"Idempotency-Key": "second"}
CALLS = {"begin": "/admin/returns", "items": "/request-items", "confirm": "/request"}


def refusal(answer):
    return answer.status_code, answer.json().get("code")


def progress(client, order):
    refunds = client.get("/refunds", params={"order_id": order["number"]}).json()["refunds"]
    return [(each["kind"], each["status"], each["amount"]) for each in refunds]


def assert_holds(shop, order, *returns):
    """Only a real Medusa can be asked. A replay checks instead that the same requests were made."""
    if shop.merchant:
        held = [(each["status"], [line["quantity"] for line in each["items"]]) for each in shop.merchant.returns(order)]
        assert held == list(returns)


def at(call, answer, times=1):
    """A hook for the wire that gives `answer` at the first few POSTs of one of a return's calls."""
    answers = [answer] * times
    return lambda method, path: answers.pop() if method == "POST" and path.endswith(CALLS[call]) and answers else None


def test_orders_are_paged_and_numbers_exact(shop, monkeypatch):
    monkeypatch.setattr(admin, "PAGE", 2)
    made = [shop.order(Teapot=1) for _ in range(3)]
    client = shop.connect()
    listed = client.get("/orders").json()
    assert [each["id"] for each in listed["orders"]] == [f"#{each['number']}" for each in reversed(made)]
    number = made[0]["number"]
    order = client.get(f"/orders/%23{number}").json()
    assert (order["id"], order["status"], order["total"], order["currency"]) == (
        f"#{number}",
        "pending",
        "44.90",
        "EUR",
    )
    # Medusa's search finds these orders by "000", which is in their phone number.
    for near in ("000", f"0{number}", f"{number}000", "Galway"):
        assert refusal(client.get(f"/orders/{near}")) == (404, "order_not_found")
    assert refusal(client.get(made[0]["path"], headers={"X-Customer-Id": "cus_other"})) == (404, "order_not_found")
    assert client.get("/orders", headers={"X-Customer-Id": "cus_other"}).json()["total"] == 0
    assert client.get("/customer").json()["name"] == "Robin Example"


def test_split_shipments(shop):
    order, client = shop.order(Teapot=1, Teacup=2), shop.connect()
    shop.fact(lambda merchant: merchant.ship(order, "Teapot", tracking="AB1", delivered=True))
    shop.fact(lambda merchant: merchant.ship(order, "Teacup", tracking="AB2"))
    shown = client.get(order["path"]).json()
    assert (shown["status"], shown["tracking"]["number"]) == ("shipped", "AB1")
    assert [(each["number"], bool(each["delivered_on"])) for each in shown["shipments"]] == [
        ("AB1", True),
        ("AB2", False),
    ]
    assert refusal(client.post(f"{order['path']}/cancel", json={})) == (409, "already_shipped")


def test_cancelling_refunds_once_though_the_answer_is_lost(shop):
    order, client = shop.order(Teapot=1), shop.connect()
    assert client.post(f"{order['path']}/cancel/preview", json={}).json()["refund"] == "44.90"
    shop.wire.after = lambda method, path: method == "POST"
    assert refusal(client.post(f"{order['path']}/cancel", json={})) == (502, "outcome_unknown")
    assert client.post(f"{order['path']}/cancel", json={}).json()["refund"] == "44.90"
    assert progress(client, order) == [("cancellation", "refunded", "44.90")]
    shown = client.get(order["path"]).json()
    assert (shown["status"], shown["total"]) == ("cancelled", "44.90")


def test_a_packed_order_is_left_to_staff(shop):
    order, client = shop.order("packed", Teapot=1), shop.connect()
    assert refusal(client.post(f"{order['path']}/cancel/preview", json={})) == (409, "unsupported")
    assert refusal(client.post(f"{order['path']}/address", json={"address1": "9 Hill Road"})) == (409, "unsupported")


def test_an_address_is_replaced_whole(shop):
    order, client = shop.order(Teapot=1), shop.connect()
    path, body = f"{order['path']}/address", {"address1": "9 Hill Road", "city": "Cork", "country": "Ireland"}
    abroad = body | {"country": None, "city": "Lyon", "zip": "69002"}
    assert refusal(client.post(f"{path}/preview", json=abroad)) == (409, "unsupported")
    expected = "Robin Example, 9 Hill Road, Cork, IE, +353 91 000 000"
    shop.wire.before = lambda method, path: (503, {}) if method == "POST" else None
    assert refusal(client.post(path, json=body)) == (502, "outcome_unknown")
    shop.wire.before = lambda method, path: None
    assert client.post(path, json=body).json()["address_text"] == expected
    assert client.get(order["path"]).json()["address_text"] == expected


def test_two_of_three_are_returned_and_refunded(shop):
    order, client = shop.order("delivered", Teapot=1, Teacup=3), shop.connect()
    path, cup = f"{order['path']}/return", order["Teacup"]
    assert refusal(client.post(f"{path}/preview", json={"item_ids": [cup] * 4})) == (422, "item_not_in_order")
    opened = client.post(path, json={"item_ids": [cup] * 2, "reason": "Too small"}).json()
    assert (opened["refund"], opened["item_names"]) == ("25.00", ["Teacup (Blue)"] * 2)
    assert_holds(shop, order, ("requested", [2]))
    assert shop.fact(lambda merchant: merchant.returns(order)[0]["items"][0]["note"]) == "Too small"
    [refund] = client.get("/refunds", params={"order_id": order["number"]}).json()["refunds"]
    assert (refund["id"], refund["status"], refund["amount"]) == (opened["refund_id"], "awaiting_return", "25.00")
    shop.fact(lambda merchant: merchant.receive(merchant.returns(order)[0]))
    shop.fact(lambda merchant: merchant.refund(order, 20))
    assert progress(client, order) == [("return", "under_review", "5.00"), ("return", "refunded", "20.00")]
    shop.fact(lambda merchant: merchant.refund(order, 5))
    assert progress(client, order) == [("return", "refunded", "25.00")]
    assert client.get(order["path"]).json()["total"] == "82.40"
    assert refusal(client.post(f"{path}/preview", json={"item_ids": [cup] * 2})) == (409, "after_sales_open")
    assert client.post(f"{path}/preview", json={"item_ids": [cup]}).json()["refund"] == "12.50"


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("lost", ["request", "answer"])
def test_a_cut_return_is_finished(shop, lost, call):
    order, client = shop.order("delivered", Teacup=5), shop.connect()
    if lost == "request":
        shop.wire.before = at(call, (503, {}))
    else:
        shop.wire.after = at(call, True)
    path, body = f"{order['path']}/return", {"item_ids": [order["Teacup"]] * 2}
    assert refusal(client.post(path, json=body)) == (502, "outcome_unknown")
    assert client.post(path, json=body).json()["refund"] == "25.00"
    assert_holds(shop, order, ("requested", [2]))


def test_a_return_that_cannot_be_confirmed_is_undone(shop):
    order, client = shop.order("delivered", Teacup=3), shop.connect()
    path, body = f"{order['path']}/return", {"item_ids": [order["Teacup"]]}
    shop.wire.before = at("confirm", (400, {"message": "Returns are paused"}))
    assert client.post(path, json=body).json()["detail"] == "Medusa answered 400: Returns are paused"
    assert_holds(shop, order)
    shop.wire.before = at("confirm", (500, {}), times=2)
    assert refusal(client.post(path, json=body, headers=NEW_KEY)) == (502, "outcome_unknown")
    assert refusal(client.post(path, json=body, headers=NEW_KEY)) == (503, "shop_unavailable")
    assert_holds(shop, order)


def test_a_draft_of_the_staffs_is_left_alone(shop):
    order, client = shop.order("delivered", Teacup=1), shop.connect()
    shop.fact(lambda merchant: merchant.call("/returns", {"order_id": order["id"]})["return"]["id"])
    answer = client.post(f"{order['path']}/return", json={"item_ids": [order["Teacup"]]})
    assert refusal(answer) == (409, "unsupported")
    assert "active order change" in answer.json()["detail"]
    assert_holds(shop, order, ("open", []))


def test_products_have_price_and_stock_despite_a_rate_limit(shop):
    limited = [(429, {})] * 2
    shop.wire.before = lambda method, path: limited.pop() if limited else None
    products = shop.connect().get("/products", params={"q": "tea"}).json()["products"]
    assert {
        product["name"]: sorted((each["options"], each["price"], each["in_stock"]) for each in product["variants"])
        for product in products
    } == {
        "Teacup": [("Blue", "12.50", True), ("Green", "12.50", False)],
        "Teapot": [("Blue", "39.90", True), ("Green", "39.90", True)],
    }


def test_a_bad_key_shows_in_readiness(shop):
    answer = shop.connect("sk_wrong").get("/readyz")
    assert refusal(answer) == (503, "shop_credential")
    assert answer.json()["detail"] == "MEDUSA_API_KEY was refused. Medusa answered 401: Unauthorized"
