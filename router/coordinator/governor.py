"""The governor gives each turn its level and budget, moves the desk's level, and raises budget alerts."""

from collections.abc import Mapping

import structlog

from router.core.background import Job, every
from router.levels.descent import level_of, lower_of, next_position, votes_of
from router.messages import Budget, Level, Values
from router.settings import Settings
from router.settings.sections import SignalName
from router.store.database import Database
from router.store.leases import Lease
from router.store.levels import Ledger, LevelPolicy, LevelStore

log = structlog.get_logger()


class Governor:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.ledger = Ledger(database, settings.spending, settings.budget, settings.turn_seconds)
        self._database, self._settings, self._levels = database, settings, LevelStore(database, settings)
        self._top = LevelPolicy.of(settings).top
        self._votes: dict[tuple[SignalName, str], tuple[int, bool]] = {}

    def jobs(self) -> list[Job]:
        levels = self._levels
        jobs: list[Job] = [every(60, levels.publish_charter), every(1, self.review), every(1, levels.outbox.deliver)]
        return jobs if self._top == "rules" else [*jobs, every(2, self.raise_alerts)]

    def terms(self) -> str:
        """Return the terms for `Leases.claim`. A desk with no model has nothing to hold."""
        return "" if self._top == "rules" else self.ledger.terms()

    def admit(self, lease: Lease) -> tuple[Level, Budget]:
        admission = lease.admission
        level = level_of(admission.pinned, admission.automatic, self._top, self._settings.levels)
        if admission.grant.spent:
            log.info("a budget is spent", budget=admission.grant.spent)
            level = lower_of(level, "rules")
        return level, admission.grant.cut(self._settings.budget)

    def observe(self, lease: Lease, health: Mapping[str, float]) -> None:
        """The votes are kept here until the next review."""
        for signal, badly in votes_of(health, self._settings.levels).items():
            self._votes[signal, lease.customer] = lease.inbound.accepted_ms, badly

    async def review(self) -> None:
        """Every replica reviews, and the first to see a reason moves the level."""
        levels, policy = self._levels, self._settings.levels
        votes, self._votes = self._votes, {}
        await levels.vote(votes)
        old, now_ms = await levels.position(), await self._database.now_ms()
        new = next_position(old, await levels.tallies(old, policy, now_ms), now_ms, self._top, policy)
        if new == old:
            return
        event: Values = {
            "from": lower_of(self._top, old.automatic),
            "to": lower_of(self._top, new.automatic),
            "cause": new.cause if new.moved == "down" else "recovery",
        }
        if await levels.move(old, new, event):
            log.warning("the level changed", **event)

    async def raise_alerts(self) -> None:
        for period in await self.ledger.periods():
            for percent in sorted(self._settings.spending.alert_percents):
                if period.percent >= percent and await self._levels.alert(period, percent):
                    log.warning("a budget alert", threshold=percent, **period.model_dump(mode="json"))
