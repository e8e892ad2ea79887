"""Turning the demo's files into a workspace for a real shop, which keeps the contracts and none of the demo's facts."""

import re
from collections.abc import Mapping
from enum import StrEnum
from importlib.resources import files
from pathlib import Path


class ShopSystem(StrEnum):
    medusa = "medusa"
    shopify = "shopify"


ENV = Path(".env")

_DEMO_ONLY = (
    "examples",
    "contracts/evals",
    "agents/replay",
    "agents/shop/README.md",
    "agents/shop/app.py",
    "agents/shop/commands.py",
    "agents/shop/evals.py",
    "agents/shop/data/demo.py",
)
_ENTITIES = re.compile(r"^entities:\n(?:(?: .*)?\n)+", re.M)
_STAFF_ONLY = ("change_items", "change_payment", "change_default_address", "exchange", "issue", "change")
"""The intents whose `explain` promises what only the reference shop can do."""
_PROMISE = re.compile(rf"^(  (?:{'|'.join(_STAFF_ONLY)}):\n(?:    .*\n)*?    explain:).*\n(?:      .*\n)*", re.M)


def for_shop(demo: Mapping[Path, bytes], shop: ShopSystem) -> dict[Path, bytes]:
    """Both are files by their path in the workspace."""
    dropped = (*_DEMO_ONLY, *(f"agents/connectors/{other}" for other in ShopSystem if other != shop))
    kept = {path: content for path, content in demo.items() if not any(map(path.is_relative_to, dropped))}
    texts = {
        Path("switchdesk.toml"): _template("switchdesk.toml").replace("__SHOP__", shop),
        ENV: _template(f"{shop}.env") + _template("returns.env"),
    }
    for path, content in kept.items():
        if path.is_relative_to("contracts/knowledge"):
            texts[path] = _template("document.zh.md" if ".zh" in path.suffixes else "document.en.md")
        elif path.is_relative_to("contracts") and path.suffix == ".yaml":
            text = content.decode()
            if path.name == "shop.yaml":
                text = _ENTITIES.sub(lambda _: _template("order_id.yaml"), text)
            texts[path] = _PROMISE.sub(lambda found: f"{found[1]} {_template('offer.yaml')}", text)
    return kept | {path: text.encode() for path, text in texts.items()}


def next_steps(directory: Path, shop: ShopSystem) -> str:
    return f"""Created a workspace for {shop.title()} in {directory}. From there:
  1. Fill in the shop's address and credential in .env.
  2. Run: switchdesk up
  3. In another terminal, with the shop's id for one of its customers:
       switchdesk shop check --customer ID
       switchdesk chat ID
  4. Write your own policies in contracts/knowledge/.
The desk starts read-only. To turn writes on, remove `read_only` from switchdesk.toml and restart."""


def _template(name: str) -> str:
    return (files(__package__) / "shop_starter" / name).read_text("utf-8")
