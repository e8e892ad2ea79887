"""Showing and setting the level, and showing the spend."""

from urllib.parse import urlencode

from router.cli.api import Api
from router.gateway.routes.operator import DeskLevel, Pin, Spend
from router.levels.budget import Period
from router.messages import Level

_LEVEL = "/v1/operator/level"


def show_level(api: Api) -> None:
    _print_level(desk := api.request(DeskLevel, "GET", _LEVEL))
    if desk.level not in ("rules", "human") and api.request(Spend, "GET", "/v1/operator/spend").day.percent >= 100:
        print("Today's budget is spent, so turns run at `rules` until tomorrow. See: switchdesk spend")


def pin(api: Api, level: Level | None) -> None:
    _print_level(api.request(DeskLevel, "PUT", _LEVEL, Pin(pinned=level)))


def recover(api: Api) -> None:
    _print_level(api.request(DeskLevel, "POST", f"{_LEVEL}/recover"))


def show_spend(api: Api, customer: str | None) -> None:
    spend = api.request(Spend, "GET", f"/v1/operator/spend?{urlencode({'customer': customer} if customer else {})}")
    _print_period("today", spend.day)
    _print_period("this week", spend.week)
    if spend.customer:
        _print_period("customer", spend.customer)
    if spend.day.percent >= 100:
        print("Today's budget is spent, so no model is called until tomorrow.")


def _print_level(desk: DeskLevel) -> None:
    if desk.pinned:
        print(f"{desk.level}: pinned. Release it with: switchdesk level unpin")
    elif desk.cause:
        way_back = "It waits for" if desk.recovery == "operator" else "It recovers by itself, or with"
        print(f"{desk.level}: lowered by {desk.cause}. {way_back}: switchdesk level recover")
    else:
        print(desk.level if desk.top == "agent" else f"{desk.level}: no model is set")
    for name, tally in desk.signals.items():
        print(f"  {name:<15} {tally.troubled} of {tally.customers} customers")


def _print_period(name: str, period: Period) -> None:
    tokens, cost = f"{period.tokens:,} of {period.limit.tokens:,} tokens", f"{period.cost:f} of {period.limit.cost:f}"
    print(f"{name:<10} {period.percent:>3}%  {tokens}, cost {cost}")
