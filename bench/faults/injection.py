"""Causing one fault, and undoing it."""

import asyncio
import random
import signal
from collections import Counter
from dataclasses import dataclass, field
from time import monotonic

from bench.faults.fleet import NODES, Fleet, FleetError
from bench.faults.journal import Journal
from bench.faults.meddler import meddle
from bench.faults.model import Script
from bench.faults.proxy import ShopProxy
from bench.faults.schedule import Fault

_FROZEN_SECONDS = 5.5  # leases and acknowledgements run out after 4
_NODE_AWAY_SECONDS = 5
_DOWN_SECONDS = 0.5
_SPELL_SECONDS = 3


@dataclass
class Injector:
    fleet: Fleet
    proxy: ShopProxy
    script: Script
    journal: Journal
    chance: random.Random
    messages: Counter[str] = field(default_factory=Counter)
    _outages: list[asyncio.Task[None]] = field(default_factory=list)
    """Each crash of Redis or NATS, which ends when the server is back."""

    async def inject(self, fault: Fault, *, alone: bool) -> None:
        """Returns once what it broke is running again."""
        await asyncio.sleep(fault.delay)
        if fault.at_commit:
            await self.proxy.next_commit(2)
        began = monotonic()
        await self._cause(fault)
        self.journal.add("fault", kind=fault.kind, target=fault.target, began=began, alone=alone)

    async def _cause(self, fault: Fault) -> None:
        match fault.kind.split():
            case ["freeze", _]:
                child = self.fleet.processes[fault.target].child
                child.signal(signal.SIGSTOP)
                await asyncio.sleep(_FROZEN_SECONDS)
                child.signal(signal.SIGCONT)
            case ["restart", "nats"]:
                await self._crash(_DOWN_SECONDS, *NODES)
            case ["stop", *_]:
                await self._crash(_NODE_AWAY_SECONDS, fault.target)
            case ["kill" | "restart", _]:
                await self._crash(_DOWN_SECONDS, fault.target)
            case ["drop", _]:
                self.proxy.dropping = True
                await self.proxy.next_commit(10)
                await asyncio.sleep(_SPELL_SECONDS / 2)
                self.proxy.dropping = False
            case [verb, "messages"]:
                urls = self.fleet.nats_urls
                await meddle(urls, _SPELL_SECONDS, self.chance, self.messages, corrupt=verb == "corrupt")
            case [("slow" | "dead") as state, "model"]:
                self.script.state = state
                await asyncio.sleep(_SPELL_SECONDS)
                self.script.state = "well"
            case _:
                raise ValueError(f"There is no fault called {fault.kind}.")

    async def _crash(self, seconds: float, *names: str) -> None:
        crash = asyncio.create_task(self._kill_and_start(seconds, names))
        if names[0] in ("redis", *NODES):
            self._outages.append(crash)
            return await crash
        over = {outage for outage in self._outages if outage.done()}
        try:
            await crash
        except FleetError:  # a service that starts while a server is away exits, for its supervisor to start again
            if not (met := set(self._outages) - over):
                raise
            await asyncio.gather(*met)
            await self._crash(0, *names)

    async def _kill_and_start(self, seconds: float, names: tuple[str, ...]) -> None:
        await self.fleet.kill(*names)
        await asyncio.sleep(seconds)
        await self.fleet.restart(*names)
