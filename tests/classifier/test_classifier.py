import asyncio
import os
import re
import subprocess
import sys
import unicodedata
from pathlib import Path

import psutil
import pytest

from router.classifier import HUMAN, OUT_OF_SCOPE, Classifier, TrainingError, TrainingSet, collisions, load_classifier
from router.classifier.training import train

EXAMPLES = Path(__file__).parents[2] / "contracts" / "examples"
LOYALTY = {
    "loyalty.balance": [
        "how many points do I have",
        "my loyalty balance",
        "check my reward points",
        "我有多少积分",
        "查一下积分",
    ],
    "loyalty.redeem": [
        "redeem 200 points",
        "turn my points into a voucher",
        "spend my reward points",
        "兑换积分",
        "用积分换券",
    ],
}
OTHER_SMALL_CONTRACTS = {
    "warranty.check": ["is my product still under warranty", "check my warranty", "when does the warranty expire"],
    "warranty.extend": ["extend my warranty", "buy an extended warranty", "add another year of warranty"],
    "stores.hours": [
        "what are your opening hours",
        "when does the store open",
        "what time do you close",
        "are you open on Sunday",
    ],
    "plans.pause": ["pause my subscription", "skip next month of my subscription", "put my plan on hold"],
    "plans.cancel": ["cancel my subscription", "end my monthly plan", "stop my subscription"],
}
REQUESTS = [
    ("SO-12345", "orders.status"),
    ("订单SO-12345呢", "orders.status"),
    ("what about SO-12345", "orders.status"),
    ("just tell me where it is", "orders.status"),
    ("if it hasn't shipped", "orders.status"),
    ("如果还没发货", "orders.status"),
    ("帮我查下物流", "orders.status"),
    ("我的订单 SO-10086 发货了吗", "orders.status"),
    ("Has my order SO-10086 shipped?", "orders.status"),
    ("Was SO-10088 cancelled?", "orders.status"),
    ("when is my espresso machine going to arrive", "orders.status"),
    ("我的扫地机器人发货了吗", "orders.status"),
    ("wehre is my pacakge", "orders.status"),
    ("cancel it", "orders.cancel"),
    ("帮我把 SO-10088 取消", "orders.cancel"),
    ("How do I cancel an order?", "orders.cancel"),
    ("can I change the delivery address to 5 Rue Victor Hugo, Lyon?", "orders.change_address"),
    ("把SO-10088的地址改成江苏省苏州市工业园区星湖街328号", "orders.change_address"),
    ("I want to return the lamp from SO-10089", "after_sales.return"),
    ("SO-10089的花瓶碎了", "after_sales.report_problem"),
    ("INV-5001", "invoices.view"),
    ("I need a company invoice for it", "invoices.issue"),
    ("开公司发票", "invoices.issue"),
    ("issue an invoice for SO-10089 to Wayne Enterprises Inc, tax id 12-3456789", "invoices.issue"),
    ("把 SO-10087 的发票重新发一下", "invoices.resend"),
    ("resend the invoice for SO-10087 to kim.lee@example.com", "invoices.resend"),
    ("can I speak to somebody real", HUMAN),
    ("我想修改登录密码", OUT_OF_SCOPE),
]


def prepared(text: str) -> str:
    """The text as the coordinator passes it: ids replaced by their entities' names."""
    text = unicodedata.normalize("NFKC", text)
    return re.sub(r"INV-\d+", " invoice_id ", re.sub(r"SO-\d+", " order_id ", text))


@pytest.fixture(scope="module")
def bundled() -> TrainingSet:
    return {
        f"{path.parent.name}.{path.stem}": [
            prepared(line) for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("# ")
        ]
        for path in sorted(EXAMPLES.glob("*/*.txt"))
    }


@pytest.fixture(scope="module")
def classifier(bundled: TrainingSet) -> Classifier:
    return Classifier(train(bundled))


@pytest.fixture(scope="module")
def extended(bundled: TrainingSet) -> Classifier:
    others = {label: texts for label, texts in bundled.items() if label != "products.store"}  # `stores.hours` is that
    return Classifier(train({**others, **LOYALTY, **OTHER_SMALL_CONTRACTS}))


@pytest.mark.parametrize(("text", "label"), REQUESTS)
def test_ordinary_requests_are_sure_and_covered(classifier: Classifier, text: str, label: str) -> None:
    guess = classifier.guess(prepared(text))
    assert (guess.label, guess.intent_sure, guess.covered) == (label, True, True)


@pytest.mark.parametrize("text", ["cancel {}", "I want a refund {}", "改地址 {}", "{} 换货", "resend the invoice {}"])
def test_an_id_does_not_sway_the_intent(classifier: Classifier, text: str) -> None:
    assert classifier.guess(text.format("order_id")).label == classifier.guess(text.format("")).label


@pytest.mark.parametrize(
    "text",
    [
        "where is my order and does the courier need a signature?",
        "what material is the keyboard in SO-10086 made of",
        "where is my order and will customs charge me duty",
        "我的订单到哪了，快递需要本人签字吗",
        "SO-10086里的键盘是什么材质的",
    ],
)
def test_a_question_beyond_the_examples_is_not_covered(classifier: Classifier, text: str) -> None:
    assert not classifier.guess(prepared(text)).covered


@pytest.mark.parametrize(
    "text",
    [
        "the blue one",
        "the lamp",
        "the jacket",
        "鞋子",
        "1 Delivery Road",
        "北京市海淀区中关村大街1号",
        "Acme Shipping Ltd",
        "顺达物流有限公司",
        "91320500MA1ABCDE2F",
        "12345",
        "sdfkjh wer",
        "😀",
        "",
    ],
)
def test_a_fragment_is_never_sure_of_a_specialist(classifier: Classifier, text: str) -> None:
    guess = classifier.guess(text)
    assert guess.route == OUT_OF_SCOPE or not guess.route_sure


def test_every_label_is_ranked_once(classifier: Classifier, bundled: TrainingSet) -> None:
    assert sorted(classifier.guess("cancel it").ranked) == sorted([*bundled, HUMAN, OUT_OF_SCOPE])


def test_only_the_ends_of_a_long_message_are_read(classifier: Classifier) -> None:
    start, end = "please cancel my order. " * 20, " I want it cancelled." * 20
    assert classifier.guess(start + "invoice " * 900 + end) == classifier.guess(start + end)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        *((text, label) for label, texts in LOYALTY.items() for text in texts),
        ("what's my points balance", "loyalty.balance"),
        ("我的积分还有多少", "loyalty.balance"),
        ("redeem 300 points", "loyalty.redeem"),
        ("I'd like to redeem some points", "loyalty.redeem"),
        ("兑换500积分", "loyalty.redeem"),
        ("is my lamp under warranty?", "warranty.check"),
        ("what time does the store close today", "stores.hours"),
        ("I want to cancel my subscription", "plans.cancel"),
    ],
)
def test_a_small_contract_wins_its_own_messages(extended: Classifier, text: str, label: str) -> None:
    guess = extended.guess(text)
    assert (guess.label, guess.intent_sure, guess.covered) == (label, True, True)


@pytest.mark.parametrize(("text", "label"), REQUESTS)
def test_small_contracts_take_nothing_from_their_neighbours(extended: Classifier, text: str, label: str) -> None:
    guess = extended.guess(prepared(text))
    assert (guess.label, guess.intent_sure) == (label, True)


def test_goods_that_an_intent_is_about_keep_their_meaning() -> None:
    examples = {f"repairs.{name}": [f"repair my {name}", f"fix the {name}"] for name in ("laptop", "bike")}
    guess = Classifier(train(examples)).guess("please repair the bike")
    assert (guess.label, guess.intent_sure) == ("repairs.bike", True)


def test_a_single_intent_is_enough() -> None:
    classifier = Classifier(train({"loyalty.balance": LOYALTY["loyalty.balance"]}))
    assert classifier.guess("how many points do I have?").intent_sure
    assert classifier.guess("tell me a joke").route == OUT_OF_SCOPE


def test_with_no_contracts_a_person_can_still_be_asked_for() -> None:
    assert Classifier(train({})).guess("转人工").ranked == (HUMAN, OUT_OF_SCOPE)


def test_extra_examples_join_the_built_in_ones() -> None:
    classifier = Classifier(train({HUMAN: ["summon the concierge"], "empty.intent": []}))
    assert classifier.guess("summon the concierge").label == classifier.guess("live agent").label == HUMAN


def test_bundled_specialists_do_not_collide(bundled: TrainingSet) -> None:
    assert collisions(bundled) == []


def test_near_equal_examples_collide_only_across_specialists() -> None:
    examples = {"a.one": ["Cancel my order!"], "a.two": ["track it", "Track it"], "b.one": ["please cancel the order"]}
    assert collisions(examples) == [("a.one", "Cancel my order!", "b.one", "please cancel the order")]


def test_importing_loads_no_training_library() -> None:
    code = "import sys, router.classifier; sys.exit(bool({'sklearn', 'scipy'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


async def test_the_cache_is_reused_and_a_damaged_file_is_retrained(tmp_path: Path) -> None:
    first = (await load_classifier(LOYALTY, tmp_path)).guess("redeem 300 points")
    [file] = files_in(tmp_path)
    inode = file.stat().st_ino
    assert (await load_classifier(LOYALTY, tmp_path)).guess("redeem 300 points") == first
    assert file.stat().st_ino == inode

    file.write_bytes(file.read_bytes()[:1000])
    assert (await load_classifier(LOYALTY, tmp_path)).guess("redeem 300 points") == first
    assert files_in(tmp_path) == [file]


async def test_only_the_newest_cache_files_are_kept(tmp_path: Path) -> None:
    old = [tmp_path / f"classifier-{age}.npz" for age in range(6)]
    for age, file in enumerate([*old, tmp_path / "classifier-abandoned.partial"]):
        file.touch()
        os.utime(file, (1000 - age, 1000 - age))
    await load_classifier({}, tmp_path)
    kept = files_in(tmp_path)
    assert len(kept) == 4
    assert set(old[:3]) < set(kept)


async def test_cancelling_kills_the_training_process(tmp_path: Path, bundled: TrainingSet) -> None:
    before = set(psutil.Process().children())
    loading = asyncio.create_task(load_classifier(bundled, tmp_path))
    while not (started := set(psutil.Process().children()) - before):
        assert not loading.done()
        await asyncio.sleep(0.01)
    await asyncio.sleep(0.05)
    loading.cancel()
    with pytest.raises(asyncio.CancelledError):
        await loading
    assert not any(child.is_running() for child in started)
    assert files_in(tmp_path) == []


async def test_a_failed_training_is_an_error_and_leaves_no_file(tmp_path: Path) -> None:
    with pytest.raises(TrainingError):
        await load_classifier({"a.one": [None]}, tmp_path)  # type: ignore[list-item]
    assert files_in(tmp_path) == []


def files_in(folder: Path) -> list[Path]:
    return sorted(folder.iterdir())
