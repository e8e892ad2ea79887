"""Orders of 200 lines and a customer of 70 orders, through a real desk to the shop's records."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from agents.shop.data import importing
from agents.shop.data.database import connect, transaction
from agents.shop.data.dataset import DataSet
from tests.shop.small_data import HOME
from tests.support.customer import proposed

COLOURS = dict(
    zip("red blue green black white grey pink brown purple yellow".split(), "红蓝绿黑白灰粉棕紫黄", strict=True)  # noqa: SIM905
)
THINGS = dict(
    zip(
        "lamp mug kettle towel pillow blanket basket mirror candle vase"  # noqa: SIM905
        " clock stool shelf carpet curtain bucket ladder teapot scarf wallet".split(),
        "台灯 杯子 水壶 毛巾 枕头 毯子 篮子 镜子 蜡烛 花瓶 时钟 凳子 书架 地垫 窗帘 水桶 梯子 茶具 围巾 钱包".split(),  # noqa: SIM905
        strict=True,
    )
)
LINES = [(colour, thing) for thing in THINGS for colour in COLOURS]
"""Line 1 is the red lamp, line 30 the yellow kettle and line 200 the yellow wallet."""
IDS = [f"IT-{7000 + line}" for line in range(1, 201)]
PENDING, DELIVERED, OLDEST = "SO-20001", "SO-20002", "SO-30001"
RETURN = {"en": f"I want to return something from {DELIVERED}", "zh": f"{DELIVERED} 我要退货"}


def records():
    def order(user, status, ids):
        payment = {"transaction_type": "payment", "amount": 10 * len(ids), "payment_method_id": "paypal"}
        items = [{"item_id": item, "price": 10} for item in ids]
        return {"user_id": user, "address": HOME, "status": status, "items": items, "payment_history": [payment]}

    variant = {"options": {"size": "standard"}, "available": True, "price": 10}
    user = {"name": {"first_name": "A", "last_name": "Example"}, "email": "a@example.com", "address": HOME}
    user |= {"payment_methods": {"paypal": {"source": "paypal"}}}
    products = {i: {"name": " ".join(line), "variants": {i: variant}} for i, line in zip(IDS, LINES, strict=True)}
    orders = {PENDING: order("bulk", "pending", IDS), DELIVERED: order("bulk", "delivered", IDS)}
    orders |= {f"SO-{30001 + n}": order("regular", "pending", [IDS[n] if n else IDS[-1]]) for n in range(70)}
    return DataSet.model_validate({"products": products, "users": {"bulk": user, "regular": user}, "orders": orders})


@pytest.fixture
def big(writable_desk):
    with closing(connect(Path(writable_desk.environment["SHOP_DATA_DIR"]) / "shop.sqlite")) as db:
        importing.load(db, records())
        with transaction(db):
            names = [(f"{COLOURS[c]}色{THINGS[t]}", i) for i, (c, t) in zip(IDS, LINES, strict=True)]
            db.executemany("UPDATE products SET name_zh = ? WHERE id = ?", names)
            db.execute("UPDATE variants SET options_zh = '标准尺寸，独立包装，附说明书'")
    return writable_desk


def lines_of(turn):
    return [IDS.index(item) + 1 for item in proposed(turn)["arguments"]["item_ids"]]


def labels(turn):
    return [choice["label"] for choice in turn["choices"]]


@pytest.mark.parametrize(
    ("asking", "rest", "yes"),
    [(f"cancel {PENDING}", "and 194 more? ", "yes"), (f"取消 {PENDING}", "及另外 194 项", "确认")],
)
def test_an_order_of_200_lines_is_cancelled_and_refunded_in_full(big, asking, rest, yes):
    customer = big.customer("bulk")
    text = proposed(customer.say(asking))["text"]
    assert rest in text and "$2000.00" in text and text.endswith((".", "。"))
    assert "$2000.00" in customer.say(yes)["reply"]
    assert big.shop(f"/orders/{PENDING}", "bulk")["status"] == "cancelled"
    assert [refund["amount"] for refund in big.refunds(PENDING)] == ["2000.00"]


@pytest.mark.parametrize(("language", "answer"), [("en", "all of them"), ("zh", "全部")])
def test_all_of_them_returns_all_200(big, language, answer):
    customer = big.customer("bulk")
    turn = customer.say(RETURN[language], answer)
    assert lines_of(turn) == list(range(1, 201))
    done = customer.confirm(proposed(turn))["reply"]
    assert "194" in done and "$2000.00" in done and done.endswith((".", "。"))
    assert [(case["kind"], case["amount"]) for case in big.shop("/refunds", "bulk")["refunds"]] == [
        ("return", "2000.00")
    ]


ANSWERS = {
    "en": {
        "the yellow kettle": [30],
        "yellow wallet": [200],
        "IT-7030": [30],
        "30": [30],
        "line 30": [30],
        "lines 3, 30 and 199 to 200": [3, 30, 199, 200],
        "the 130th one": [130],
        "the twenty-first one": [21],
        "the second one": [2],
        "the red lamp and the red wallet": [1, 191],
        "all of them, the red looks wrong": list(range(1, 201)),
        "all the kettles": list(range(21, 31)),
        "all except the wallets": list(range(1, 191)),
        "everything but line 30": [line for line in range(1, 201) if line != 30],
    },
    "zh": {
        "黄色水壶": [30],
        "第30个": [30],
        "第三十个": [30],
        "第一百零五行": [105],
        "红色台灯和红色钱包": [1, 191],
        "所有水壶": list(range(21, 31)),
        "除了钱包都要": list(range(1, 191)),
    },
}


@pytest.mark.parametrize("language", ANSWERS)
def test_an_answer_is_matched_against_every_line(big, language):
    turns = {answer: big.customer("bulk").say(RETURN[language], answer) for answer in ANSWERS[language]}
    assert {a: lines_of(turn) if turn["proposals"] else turn["reply"] for a, turn in turns.items()} == ANSWERS[language]


@pytest.mark.parametrize(
    "asking",
    [
        f"return the yellow kettle from {DELIVERED}",
        f"return line 30 from {DELIVERED}",
        f"{DELIVERED} 的黄色水壶我要退货",
    ],
)
def test_a_request_that_names_line_30_proposes_line_30(big, asking):
    assert lines_of(big.customer("bulk").say(asking)) == [30]


def test_words_that_fit_lines_on_several_pages_pick_none(big):
    turn = big.customer("bulk").say(RETURN["en"], "show more", "the red one")
    assert turn["proposals"] == [] and labels(turn)[0].startswith("red kettle")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_pages_show_every_line_once_and_keep_what_was_ticked(big, language):
    customer, seen = big.customer("bulk"), []
    turn = customer.say(RETURN[language])
    for page in range(10):
        assert turn["reply"].endswith(("?", "？")) and re.search(
            rf"{20 * page + 1}\D+{20 * page + 20}\b", turn["reply"]
        )
        rows, turning = labels(turn)[:20], labels(turn)[20]
        seen += rows
        turn = customer.say("\n".join([rows[9], turning]) if page in (0, 1, 9) else turning)
    assert len(set(seen)) == 200 and labels(turn)[:20] == seen[:20]
    assert lines_of(customer.say(labels(turn)[21])) == [10, 30, 190]


def test_a_position_counts_on_the_page_shown_and_a_correction_reaches_any_line(big):
    customer = big.customer("bulk")
    assert lines_of(customer.say(RETURN["en"], "next page", "2")) == [22]
    assert lines_of(customer.say("also add the yellow wallet")) == [22, 200]


@pytest.mark.parametrize(
    "said",
    [
        ("cancel my order", "the yellow wallet"),
        ("cancel my order", OLDEST),
        ("cancel my order", "Show more", "Show more", "Show more", "the last one"),
        ("cancel the order with the yellow wallet",),
        ("我要取消订单", "黄色钱包"),
    ],
)
def test_the_oldest_of_70_orders_can_be_picked(big, said):
    assert proposed(big.customer("regular").say(*said))["arguments"] == {"order_id": OLDEST}


def test_an_answer_about_long_orders_keeps_its_totals_and_its_end(big):
    with closing(connect(Path(big.environment["SHOP_DATA_DIR"]) / "shop.sqlite")) as db, transaction(db):
        db.execute("UPDATE products SET name = 'hand-finished ' || name")
    status = big.customer("bulk").say(f"where is {PENDING}?")["reply"]
    assert "and 194 more, $2000.00)" in status and status.endswith("USA.")
    listed = big.customer("bulk").say("show my orders")["reply"].splitlines()[1:]
    assert [line.partition(" and ")[2] for line in listed] == [
        "194 more, $2000.00, delivered",
        "194 more, $2000.00, not shipped yet",
    ]
