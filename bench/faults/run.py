"""One run, top to bottom: start the fleet, let customers in, cause the faults, and gather the evidence."""

import asyncio
import json
import random
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import aiohttp
from redis.asyncio import Redis

from agents.shop.settings import database_in
from bench.faults.client import PATIENCE_SECONDS, Client, GaveUp
from bench.faults.customers import Crowd, Customer
from bench.faults.evidence import OPERATOR, Evidence
from bench.faults.fleet import SPECIALISTS, Fleet, FleetError
from bench.faults.injection import Injector
from bench.faults.journal import Journal
from bench.faults.model import Script
from bench.faults.proxy import ShopProxy
from bench.faults.schedule import KINDS, rounds
from bench.faults.stock import stock_shop
from router.store import keys
from router.testing import ScriptedModel

_SETTLE_SECONDS = 90


@dataclass(frozen=True)
class Plan:
    """Customers stay until there have been this many turns, writes and faults."""

    seed: int
    turns: int
    writes: int
    faults: int
    customers: int
    replicas: int
    kinds: Sequence[str] = KINDS
    idempotent: bool = True
    mishaps: float = 0
    """The share of writes that the backend answers wrongly."""


async def run(plan: Plan, directory: Path) -> Evidence:
    journal, script = Journal(), Script()
    async with AsyncExitStack() as stack:
        model = stack.enter_context(ScriptedModel(script))
        session = await stack.enter_async_context(aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)))
        fleet = Fleet(directory, model.environment, plan.replicas)
        accounts = stock_shop(database_in(directory / "shop"), plan.customers, plan.writes // plan.customers + 5)
        proxy = ShopProxy(
            session, fleet.url("shop"), journal, idempotent=plan.idempotent, mishaps=plan.mishaps, seed=plan.seed
        )
        await stack.enter_async_context(proxy.listening(fleet.ports["proxy"]))
        stack.push_async_callback(fleet.kill, *fleet.processes)
        await fleet.start()

        def client(name: str, *roles: str) -> Client:
            return Client(
                session, [fleet.url(each) for each in fleet.gateways], name, fleet.token(name, *roles), journal
            )

        crowd = Crowd(operator := client(OPERATOR, "operator"))
        injector = Injector(fleet, proxy, script, journal, random.Random(plan.seed))
        async with asyncio.TaskGroup() as group:
            for account in accounts:
                group.create_task(Customer(client(account.name), account, crowd, plan.seed).live())
            await _cause_faults(plan, injector, crowd)
            await _make_up_numbers(plan, journal, crowd)
            crowd.leaving = True
        await _settle(fleet)
        fleet.check_alive()
        journal.add("totals", dropped=proxy.dropped, retries=journal.counts["retry"], **injector.messages)
        for owner, conversation in crowd.conversations:
            try:
                owner.note("history", page=(page := await owner.json("GET", f"/v1/conversations/{conversation}")))
                if any(shown["state"] == "needs_person" for turn in page["turns"] for shown in turn["proposals"]):
                    dossier = await operator.json("GET", f"/v1/operator/conversations/{conversation}/ticket")
                    operator.note("ticket", ticket=dossier["ticket"])
            except GaveUp as error:
                owner.note("gave_up", cause=str(error))
        audit = await operator.text("GET", "/v1/operator/audit/export?format=jsonl")
        return Evidence(
            journal.entries,
            await _books(session, fleet, "/ledger", "entries"),
            await _books(session, fleet, "/outbox", "mails"),
            [json.loads(line) for line in audit.splitlines()],
        )


async def _cause_faults(plan: Plan, injector: Injector, crowd: Crowd) -> None:
    """A round is over when the turns that it could have touched are, so the next one finds a working desk."""
    journal, started = injector.journal, monotonic()
    for faults in rounds(plan.seed, plan.faults, SPECIALISTS, plan.replicas, plan.kinds):
        began = monotonic()
        await asyncio.gather(*(injector.inject(fault, alone=len(faults) == 1) for fault in faults))
        healed = monotonic()
        while monotonic() - healed < PATIENCE_SECONDS and any(began < at < healed for at in journal.waiting.values()):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        injector.fleet.check_alive()
        counts = f"{journal.counts['fault']} faults, {len(journal.answered)} turns, {crowd.confirmed} confirmed"
        names = ", ".join(f"{fault.kind} ({fault.target})" if "-" in fault.target else fault.kind for fault in faults)
        print(f"{monotonic() - started:4.0f} s  {counts}; {monotonic() - began:.1f} s for {names}", flush=True)


async def _make_up_numbers(plan: Plan, journal: Journal, crowd: Crowd) -> None:
    confirmed, at = crowd.confirmed, monotonic()
    while len(journal.answered) < plan.turns or crowd.confirmed < plan.writes * (1 if _met_all(journal) else 5):
        await asyncio.sleep(0.2)
        if crowd.confirmed > confirmed:
            confirmed, at = crowd.confirmed, monotonic()
        elif monotonic() - at > PATIENCE_SECONDS:
            raise FleetError(f"No customer has got as far as confirming for {PATIENCE_SECONDS} seconds.")


def _met_all(journal: Journal) -> bool:
    """Chance can leave a kind of write or of customer out of a short run, which then goes on for a while."""
    met = {entry.get("backend") or entry.get("act") for entry in journal.entries}
    return met >= {"keyless", "first", "hedge", "withdraw"}


async def _settle(fleet: Fleet) -> None:
    """Redis only says when to stop waiting. What is still open by then is for the checker to find."""
    with suppress(TimeoutError):
        async with Redis.from_url(fleet.redis_url, protocol=2) as redis, asyncio.timeout(_SETTLE_SECONDS):
            while await redis.exists(keys.DUE, keys.UNSETTLED):  # noqa: ASYNC110
                await asyncio.sleep(0.2)


async def _books(session: aiohttp.ClientSession, fleet: Fleet, path: str, field: str) -> list[dict[str, Any]]:
    rows, after, headers = [], 0, {"Authorization": f"Bearer {fleet.shop_token}"}
    while after is not None:
        url = f"{fleet.url('shop')}{path}?limit=1000&after={after}"
        async with session.get(url, headers=headers, raise_for_status=True) as answer:
            page = await answer.json()
        rows += page[field]
        after = page["next"]
    return rows
