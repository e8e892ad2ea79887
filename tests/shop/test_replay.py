"""One desk replays the small tasks and a sample of τ²-bench's. REPLAY_TASKS=all takes every one of those."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from agents.replay.comparing import differences
from agents.replay.records import read_records
from agents.replay.tasks import read_tasks
from agents.shop.data import importing
from agents.shop.data.database import connect
from agents.shop.data.dataset import BadFile, DataSet
from tests.shop.small_data import (
    DELIVERED,
    OFFICE,
    OTHERS,
    PENDING,
    changed,
    gift_balance,
    saved,
    small_data,
    task,
    write,
)
from tests.support.desk import ROOT, clean_environment

RETAIL = Path(os.environ.get("SHARED_DATA", ROOT.parent / "shared")) / "tau2-retail"
SAMPLE = ("0", "41", "78", "104", "105")  # every action in the file, and its one refusal

CANCEL = write("cancel_pending_order", order_id=PENDING)
CANCELLED = {PENDING: changed("cancelled", ("refund", 19.99, "card"))}
SWAP = {"item_ids": ["small"], "payment_method_id": "gift"}
OUT_OF_STOCK = write("exchange_delivered_order_items", order_id=DELIVERED, new_item_ids=["huge"], **SWAP)
RIGHT = [
    task("cancel", CANCEL, orders=CANCELLED),
    task("cancel-on-fresh-data", CANCEL, CANCEL | {"refused": True}, orders=CANCELLED),
    task(
        "repay-then-swap",
        write("modify_pending_order_payment", order_id=PENDING, payment_method_id="gift"),
        write("modify_pending_order_items", order_id=PENDING, new_item_ids=["large"], **SWAP),
        orders={
            PENDING: changed(
                "pending (item modified)",
                *[("payment", 19.99, "gift"), ("refund", 19.99, "card"), ("payment", 4.11, "gift")],
                item_ids=["large"],
            )
        },
        users=gift_balance(25.9),
    ),
    task("not-theirs", write("cancel_pending_order", refused=True, order_id=OTHERS)),
]
WRONG = [
    task("a-cent-out", CANCEL, orders={PENDING: changed("cancelled", ("refund", 19.98, "card"))}),
    task("stray", CANCEL, write("modify_user_address", user_id="a", **OFFICE), orders=CANCELLED),
    task("never-happens", CANCEL, orders=CANCELLED, users=gift_balance(69.99)),
    task("not-refused", CANCEL | {"refused": True}),
    task("refused", OUT_OF_STOCK),
    task("bad-call", write("cancel_pending_order", refused=True, order_id=PENDING, reason="bored")),
]


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    directory, data, tasks = tmp_path_factory.mktemp("replay"), small_data(), RIGHT + WRONG
    if RETAIL.is_dir():
        real = json.loads((RETAIL / "db.json").read_bytes())
        data = {part: records | real[part] for part, records in data.items()}
        every = map(json.loads, (RETAIL / "replay.jsonl").read_bytes().splitlines())
        tasks += [one for one in every if one["task"] in SAMPLE or os.environ.get("REPLAY_TASKS") == "all"]
    saved(directory / "db.json", data)
    # None of these may be used or touched: the replay has a desk of its own.
    real_shop = {"SHOP_URL": "http://127.0.0.1:1", "SHOP_DATA_DIR": str(directory / "real")}
    (scratch := directory / "scratch").mkdir()
    done = subprocess.run(
        [sys.executable, "-m", "router.cli", "shop", "replay", saved(directory / "tasks.jsonl", *tasks)],
        cwd=directory,
        env=clean_environment() | real_shop | {"TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert f"{len(tasks) - len(WRONG)} of {len(tasks)} tasks" in done.stdout, done.stdout
    assert not (directory / "real").exists() and not list(scratch.iterdir())
    return dict(re.findall(r"^task (\S+): (.*(?:\n  .*)*)", done.stdout, re.M))


def test_right_expectations_pass_each_on_fresh_data(replayed):
    assert [replayed[one["task"]] for one in RIGHT] == ["ok"] * len(RIGHT)


@pytest.mark.skipif(not RETAIL.is_dir(), reason=f"τ²-bench's retail data is not in {RETAIL}; set SHARED_DATA")
def test_the_retail_tasks_end_in_the_expected_state(replayed):
    assert [replayed[name] for name in SAMPLE] == ["ok"] * len(SAMPLE)


@pytest.mark.parametrize(
    ("name", "difference"),
    [
        ("a-cent-out", rf"orders {PENDING} payments: expected .*19\.98.*, found .*19\.99"),
        ("stray", r"customers a address: expected .*Quay.*, found .*Mill.*does not list this record"),
        ("never-happens", r"customers a gift_cards: expected .*69\.99.*, found .*50\.00"),
        ("not-refused", "write 1, cancel_pending_order: it should have been refused"),
        ("refused", "0 proposals were made, and the tool said: Refused: .*out of stock"),
        ("bad-call", "it should have been refused, but the tool said: Error"),
    ],
)
def test_a_wrong_expectation_or_a_stray_change_fails_and_is_shown(replayed, name, difference):
    assert replayed[name].startswith("FAILED") and re.search(difference, replayed[name]), replayed[name]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE customers SET email = 'x' WHERE id = 'b'",
        "UPDATE payment_methods SET balance = balance + 1",
        "DELETE FROM payment_methods WHERE id = 'gift'",
        "UPDATE products SET name = 'x'",
        "UPDATE variants SET available = 1",
        "DELETE FROM variants WHERE id = 'huge'",
        "UPDATE orders SET tracking_number = NULL",
        "UPDATE units SET price = price - 1",
        "UPDATE units SET exchanged_for = 'large'",
        "UPDATE ledger SET customer_id = 'a'",
        f"INSERT INTO refunds VALUES (1, '{OTHERS}', 'b', 'missing', 'under_review', 1, 'paypal', '', NULL, NULL)",
        f"INSERT INTO invoices VALUES (1, 'I', '{OTHERS}', 'b', 'void', 'personal', '', NULL, '', 1, '', '', '')",
    ],
)
def test_a_change_to_any_table_is_a_difference(tmp_path, statement):
    with closing(connect(tmp_path / "shop.sqlite")) as db:
        importing.load(db, DataSet.model_validate(small_data()))
        fresh = read_records(db)
        assert not list(differences(fresh, fresh, read_records(db)))
        db.execute(statement)
        assert list(differences(fresh, fresh, read_records(db)))


@pytest.mark.parametrize(
    ("tasks", "cause"),
    [
        ([], "it has no tasks"),
        ([RIGHT[0], RIGHT[0]], ":2: there is already a task cancel"),
        ([task("t", write("burn_order"))], ":1: writes.0.action: .*choose from"),
        ([task("t", CANCEL, orders={"#W9": changed("cancelled")})], "the data has no order #W9"),
        ([task("t", CANCEL, orders={PENDING: changed("cancelled", cancel_reson="x")})], "cancel_reson: Extra"),
        ([task("t", write("modify_user_address", user_id="b"))], "identity comes from the token"),
    ],
)
def test_a_bad_replay_file_is_refused_with_its_line(tmp_path, tasks, cause):
    with pytest.raises(BadFile, match=cause):
        read_tasks(saved(tmp_path / "tasks.jsonl", *tasks), DataSet.model_validate(small_data()))
