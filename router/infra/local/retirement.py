"""Retiring a contract whose own process cannot: its file went while `up` was down, perhaps with its handlers."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pydantic import SecretStr

from router.contract.directory import retire
from router.contract.following import FollowedContract, kept_contracts
from router.errors import SetupError
from router.infra.bus import BUS_ERRORS, open_bus
from router.infra.local.plan import Plan
from router.infra.local.servers import NATS


async def retire_files(plan: Plan, paths: Collection[Path]) -> None:
    """If NATS is away the last good copies stay, so the next start tries again."""
    if not (gone := [kept for kept in kept_contracts(plan.settings) if kept.path in paths]):
        return
    settings = plan.settings.model_copy(update={"nats_url": SecretStr(plan.state.environment[NATS.variable])})
    with suppress(SetupError, *BUS_ERRORS):
        async with open_bus(settings, "up") as bus:
            for kept in gone:
                await retire(bus, kept.contract.name, kept.contract.version)
                FollowedContract(kept.path, settings).forget()
