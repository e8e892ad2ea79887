"""A coordinator's part in levels and budgets: admitting turns, and watching how they went."""

from collections.abc import Coroutine, Mapping
from typing import Any

import structlog

from router.coordinator.steps import Decide, HandOff, OutOfScope, Say, Step, Unsure
from router.infra.periodic import every
from router.levels.descent import level_of, lower_of, next_position, votes_of
from router.levels.policy import SignalName
from router.messages import Budget, Level, Values
from router.settings import Settings
from router.store.database import Database
from router.store.leases import Lease
from router.store.ledger import Ledger
from router.store.levels import Board, Charter
from router.store.memory import Part

log = structlog.get_logger()


class Governor:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.ledger = Ledger(database, settings.spending, settings.budget, settings.turn_seconds)
        self._database, self._settings, self._board = database, settings, Board(database, settings)
        self._top = Charter.of(settings).top
        self._votes: dict[tuple[SignalName, str], tuple[int, bool]] = {}

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        board = self._board
        jobs = [every(60, board.publish_charter), every(1, self.review), every(1, board.outbox.deliver)]
        return jobs if self._top == "rules" else [*jobs, every(2, self.raise_alerts)]

    def terms(self) -> str:
        """For `Leases.claim`. A desk with no model has nothing to hold."""
        return "" if self._top == "rules" else self.ledger.terms()

    def admit(self, lease: Lease) -> tuple[Level, Budget]:
        admission = lease.admission
        level = level_of(admission.pinned, admission.automatic, self._top, self._settings.levels)
        if admission.grant.spent:
            log.info("a budget is spent", budget=admission.grant.spent)
            level = lower_of(level, "rules")
        return level, admission.grant.cut(self._settings.budget)

    def observe(self, lease: Lease, health: Mapping[str, float]) -> None:
        """Kept here until the next review."""
        for signal, badly in votes_of(health, self._settings.levels).items():
            self._votes[signal, lease.customer] = lease.inbound.accepted_ms, badly

    async def review(self) -> None:
        """Every replica reviews, and the first to see a reason moves the level."""
        board, policy = self._board, self._settings.levels
        votes, self._votes = self._votes, {}
        await board.vote(votes)
        old, now_ms = await board.position(), await self._database.now_ms()
        new = next_position(old, await board.tallies(old, policy, now_ms), now_ms, self._top, policy)
        if new == old:
            return
        event: Values = {
            "from": lower_of(self._top, old.automatic),
            "to": lower_of(self._top, new.automatic),
            "cause": new.cause if new.moved == "down" else "recovery",
        }
        if await board.move(old, new, event):
            log.warning("the level changed", **event)

    async def raise_alerts(self) -> None:
        for period in await self.ledger.periods():
            for percent in sorted(self._settings.spending.alert_percents):
                if period.percent >= percent and await self._board.alert(period, percent):
                    log.warning("a budget alert", threshold=percent, **period.model_dump(mode="json"))


def for_staff(steps: list[Step]) -> list[Step]:
    """At `human`, a message's requests become one handoff. Decisions on proposals and small talk go on as ever."""
    kept: list[Step] = []
    wanted = False
    for step in steps:
        offers = isinstance(step, Say) and step.asks is not None and step.asks.kind in ("intent", "slot")
        if offers or isinstance(step, Part | Unsure | OutOfScope | HandOff):
            wanted = True
        else:
            kept.append(step)
        if isinstance(step, Part) and step.corrects:  # what the customer has corrected must not stay confirmable
            kept.append(Decide(step.corrects, "reject"))
    return [*kept, HandOff()] if wanted else kept
