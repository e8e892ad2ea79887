"""The run's workspace: the bundled one, with staff approval for dear orders and two more ways to mail an invoice."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from bench.faults import tools
from bench.faults.mishaps import REFUSAL

ROOT = Path(__file__).resolve().parents[2]
APPROVAL_ABOVE = 500
REQUESTS = {
    "voucher": ("Post a gift voucher for {order} to {mark}", "把 {order} 的礼券寄送到 {mark}"),
    "paperwork": ("Share the paperwork of {order} with {mark}", "把 {order} 的单据抄送给 {mark}"),
}
"""How a customer asks for the write that ignores its key, and for the write of two calls."""


def lay_out(workspace: Path) -> None:
    """It is a copy, which no `.env` can point at other servers."""
    for part in ("contracts", "agents"):
        shutil.copytree(ROOT / part, workspace / part)
    shutil.copy(ROOT / "switchdesk.toml", workspace)
    shutil.copy(tools.__file__, workspace / "fault_tools.py")
    with _edited(workspace / "contracts" / "orders.yaml") as orders:
        orders["tools"]["cancel_order"]["approval"] = {"refund": {"above": APPROVAL_ABOVE}}
    with _edited(workspace / "contracts" / "invoices.yaml") as invoices:
        resend = invoices["tools"]["resend_invoice"]
        keyless = resend["http"] | {"url": "/keyless" + resend["http"]["url"]}
        _add_write(invoices, "voucher", resend | {"idempotent": False, "http": keyless})
        in_python = {key: value for key, value in resend.items() if key not in ("http", "parameters", "description")}
        _add_write(invoices, "paperwork", in_python | {"python": "fault_tools:share_paperwork"})


@contextmanager
def _edited(path: Path) -> Iterator[dict[str, Any]]:
    contract = yaml.safe_load(path.read_text("utf-8"))
    contract["errors"][REFUSAL] = {"en": "The shop has declined that.", "zh": "店铺拒绝了这项请求。"}
    yield contract
    path.write_text(yaml.safe_dump(contract, allow_unicode=True, sort_keys=False), "utf-8")


def _add_write(contract: dict[str, Any], name: str, tool: dict[str, Any]) -> None:
    resend = contract["intents"]["resend"]
    contract["tools"][name] = tool
    contract["intents"][name] = {
        "title": name,
        "examples": [
            request.format(order=f"SO-{n}000{n}", mark=f"buyer10{n}.{n}@example.com")
            for request in REQUESTS[name]
            for n in range(10, 20)
        ],
        "slots": {slot: resend["slots"][slot] for slot in ("order_id", "email")},
        "tool": name,
        "reply": resend["reply"],
    }
