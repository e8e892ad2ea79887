from decimal import Decimal

from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from tests.shop.client import DELIVERED, GIFT_CARD, MASTERCARD, PENDING, VISA

VARIANTS = {
    PENDING: {"IT-2101": ["IT-2102", "IT-2103", "IT-2104"]},
    DELIVERED: {"IT-2201": ["IT-2203", "IT-2204", "IT-2205"], "IT-2301": ["IT-2303"], "IT-2401": ["IT-2403"]},
}


@st.composite
def writes(draw):
    order = draw(st.sampled_from(list(VARIANTS)))
    items = {"item_ids": draw(st.lists(st.sampled_from(list(VARIANTS[order])), min_size=1, unique=True))}
    new = {"new_item_ids": [draw(st.sampled_from(VARIANTS[order][item])) for item in items["item_ids"]]}
    method = {"payment_method_id": draw(st.sampled_from([GIFT_CARD, VISA, MASTERCARD]))}
    bodies = {
        "payment": method,
        "items": items | new | method,
        "cancel": {},
        "return": items | method,
        "exchange": items | new | method,
        "problem": items | {"kind": "damaged"},
    }
    action = draw(st.sampled_from(["payment", "payment", *bodies]))
    return f"/orders/{order}/{action}", bodies[action]


def paid(entries, **where):
    matching = (entry for entry in entries if where.items() <= entry.items())
    return sum(Decimal(entry["amount"]) * (1 if entry["type"] == "payment" else -1) for entry in matching)


@seed(1)
@settings(max_examples=50, deadline=None, database=None)
@given(
    cents=st.sampled_from([500_00, 199_00, 297_00, 39_99, 0]),
    status=st.sampled_from(["pending", "delivered"]),
    attempts=st.lists(st.tuples(writes(), st.integers(1, 2)), min_size=2, max_size=8),
)
@example(
    cents=199_00,
    status="pending",
    attempts=[
        ((f"/orders/{PENDING}/payment", {"payment_method_id": GIFT_CARD}), 2),
        ((f"/orders/{DELIVERED}/payment", {"payment_method_id": GIFT_CARD}), 1),
        ((f"/orders/{PENDING}/cancel", {}), 2),
    ],
)
def test_the_books_add_up_after_any_sequence_of_writes(fresh_shop, cents, status, attempts):
    shop = fresh_shop()
    shop.arrange(
        f"UPDATE payment_methods SET balance = {cents} WHERE id = '{GIFT_CARD}';"
        f"UPDATE orders SET status = '{status}' WHERE id = '{DELIVERED}'"
    )
    for number, ((path, body), times) in enumerate(attempts):
        for _ in range(times):
            assert shop.post(path, body, key=str(number)).status_code in (200, 409, 422)

    ledger, cases = shop.read("/ledger")["entries"], shop.read("/refunds")["refunds"]
    assert Decimal(shop.gift_balance()) == Decimal(cents) / 100 - paid(ledger, payment_method_id=GIFT_CARD)
    for order in shop.read("/orders")["orders"]:
        held = paid(ledger, order_id=order["id"])
        assert held == (0 if order["status"] == "cancelled" else Decimal(order["total"]))
        own = [case for case in cases if case["order_id"] == order["id"]]
        made = sum(Decimal(case["amount"]) for case in own if case["status"] in ("refunded", "processing"))
        assert made == -paid(ledger, order_id=order["id"], type="refund")
        assert sum(Decimal(case["amount"]) for case in own) - made <= held
