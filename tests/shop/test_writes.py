from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.shop.client import GIFT_CARD, PENDING, VISA, WRITES, headers, running_shop

CANCEL = f"/orders/{PENDING}/cancel"
MADE_BY_A_WRITE = {"refund_id", "invoice_id", "download_url"}


def test_every_write_is_in_the_table_and_has_a_preview(shop):
    paths = shop.http.get("/openapi.json").json()["paths"]
    posts = {path for path, methods in paths.items() if "post" in methods}
    writes = {path for path in posts if not path.endswith("/preview")}
    writes.remove("/guest/order")  # it only reads, and is a POST to keep an address out of the URL
    posts.remove("/guest/order")
    assert posts - writes == {f"{path}/preview" for path in writes}
    assert len(writes) == len(WRITES)


@pytest.mark.parametrize("path", WRITES)
def test_a_preview_changes_nothing_and_matches_the_write(shop, path):
    before = shop.records()
    preview = shop.http.post(f"{path}/preview", json=WRITES[path], headers=headers())
    assert (preview.status_code, shop.records()) == (200, before)
    done = shop.post(path, WRITES[path]).json()
    assert preview.json().items() <= done.items()
    assert done.keys() - preview.json().keys() <= MADE_BY_A_WRITE
    assert shop.records() != before


@pytest.mark.parametrize("path", WRITES)
def test_a_repeat_gets_the_first_answer_and_changes_nothing(shop, path):
    first = shop.post(path, WRITES[path], key="k")
    after = shop.records()
    again = shop.post(path, dict(reversed(WRITES[path].items())), key="k")
    assert (again.status_code, again.content, shop.records()) == (200, first.content, after)


def test_a_write_needs_a_key(shop):
    assert shop.http.post(CANCEL, json={}, headers=headers()).json()["code"] == "invalid_request"


@pytest.mark.parametrize(
    ("path", "address"),
    [(f"/orders/{PENDING}/address", "2 Road"), ("/orders/SO-10086/address", "1 Road"), ("/customer/address", "1 Road")],
)
def test_a_key_cannot_be_used_for_another_request(shop, path, address):
    shop.post(f"/orders/{PENDING}/address", {"address1": "1 Road"}, key="k")
    after = shop.records()
    answer = shop.post(path, {"address1": address}, key="k")
    assert (answer.status_code, answer.json()["code"], shop.records()) == (422, "idempotency_mismatch", after)


def test_keys_belong_to_one_customer(shop):
    assert shop.post(CANCEL, {}, key="k").status_code == 200
    assert shop.post(CANCEL, {}, "customer-2", key="k").json()["code"] == "order_not_found"


def test_a_refusal_is_replayed_even_once_the_write_would_succeed(shop):
    attempt = f"/orders/{PENDING}/payment", {"payment_method_id": VISA}
    assert shop.post(*attempt, key="k").json()["code"] == "same_payment_method"
    shop.write(PENDING, "payment", payment_method_id=GIFT_CARD)
    assert shop.post(*attempt, key="k").json()["code"] == "same_payment_method"
    assert shop.post(*attempt, key="another").status_code == 200


def test_old_keys_are_forgotten(shop):
    shop.post(CANCEL, {}, key="k")
    shop.arrange("UPDATE answers SET stored_at = stored_at - 31 * 24 * 3600")
    shop.post("/customer/address", {"address1": "1 Road"})
    assert shop.post(CANCEL, {}, key="k").json()["code"] == "already_cancelled"


@pytest.mark.parametrize(("keys", "accepted"), [(["k"] * 20, 20), ([f"k{n}" for n in range(20)], 1)])
def test_twenty_simultaneous_cancellations_at_two_replicas_make_one_refund(shop, keys, accepted):
    with running_shop(shop.database.parent) as replica, ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda to, key: to.post(CANCEL, {}, key=key), [shop, replica] * 10, keys))
    assert sorted(answer.status_code for answer in answers) == [200] * accepted + [409] * (20 - accepted)
    assert len({answer.content for answer in answers if answer.status_code == 200}) == 1
    assert shop.movements(PENDING) == [("refund", "199.00", VISA)]
