"""A scripted customer finishes tasks on a desk with no model, by choices, forms, Edit and Confirm."""

import re
import subprocess
import sys

from tests.shop.small_data import DELIVERED, OFFICE, PENDING, changed, saved, small_data, task, write
from tests.shop.test_replay import CANCEL, OUT_OF_STOCK, RIGHT
from tests.support.desk import clean_environment

MOVE = write("modify_pending_order_address", order_id=PENDING, **OFFICE)
RETURN = write("return_delivered_order_items", order_id=DELIVERED, item_ids=["small"], payment_method_id="gift")
RETURNED = changed("return requested", return_items=["small"], return_payment_method_id="gift")


def test_right_expectations_pass_and_wrong_ones_fail(tmp_path):
    right = [
        *RIGHT,
        task("move", MOVE, orders={PENDING: changed("pending", address=OFFICE)}),
        task("refund-elsewhere", RETURN, orders={DELIVERED: RETURNED}),
    ]
    wrong = [task("stray", CANCEL), task("not-refused", CANCEL | {"refused": True}), task("not-offered", OUT_OF_STOCK)]
    saved(tmp_path / "db.json", small_data())
    tasks = saved(tmp_path / "tasks.jsonl", *right, *wrong)
    done = subprocess.run(
        [sys.executable, "-m", "router.cli", "shop", "replay", "--no-model", tasks],
        cwd=tmp_path,
        env=clean_environment(),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (1, "")
    expected = {one["task"]: "ok" for one in right} | {one["task"]: "FAILED" for one in wrong}
    assert dict(re.findall(r"^task (\S+): (\w+)", done.stdout, re.M)) == expected, done.stdout
