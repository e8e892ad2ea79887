"""The processes of each contract file, kept in step with the workspace's `contracts/`."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pydantic import SecretStr

from router.bus.connection import BUS_ERRORS, open_bus
from router.bus.discovery import retire
from router.contract.loading import contract_paths, load_contract
from router.contract.reloading import FollowedContract, kept_contracts, stamp
from router.errors import ContractError, SetupError
from router.settings import Settings
from router.up.plan import DESK, Plan
from router.up.processes import Child, Children, Printer, Rank
from router.up.servers import NATS

MAX_REPLICAS = 64
BROKEN_CONTRACT = os.EX_DATAERR
"""The exit status of a specialist that has no contract it could serve."""
LOOK_SECONDS = 0.5


def read_scale(wishes: Iterable[str], settings: Settings) -> dict[str, int]:
    scale: dict[str, int] = {}
    for wish in wishes:
        if not (found := re.fullmatch(r"\s*([^=\s]+)\s*=\s*(-?[0-9]{1,9})\s*", wish)):
            raise SetupError(f"--scale {wish}: write a specialist's name and a number of replicas, as NAME=3.")
        name, count = found[1], int(found[2])
        if not 1 <= count <= MAX_REPLICAS:
            raise SetupError(f"--scale {wish}: the number of replicas must be from 1 to {MAX_REPLICAS}.")
        if name in scale:
            raise SetupError(f"--scale names {name} twice.")
        scale[name] = count
    if scale:
        known = {name_in(path, settings) or path.stem for path in contract_paths(settings.workspace)}
        if unknown := scale.keys() - known:
            names = ", ".join(sorted(known)) or "none"
            raise SetupError(f"--scale: there is no specialist called {min(unknown)}. The workspace has: {names}.")
    return scale


def name_in(path: Path, settings: Settings) -> str | None:
    """The specialist that a file holds or, if it is broken, last held."""
    try:
        return load_contract(path).contract.name
    except ContractError:  # its own process reports the problem
        return next((kept.contract.name for kept in kept_contracts(settings) if kept.path == path), None)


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


@dataclass
class _Served:
    """One file's replicas, by number from 1. The first speaks for them all about the file."""

    replicas: dict[int, Child] = field(default_factory=dict)
    wanted: int = 1
    stamp_when_scaled: list[tuple[int, int] | None] | None = None
    reported: str | None = None


class Specialists:
    def __init__(
        self, plan: Plan, scale: Mapping[str, int], children: Children, say: Printer, on_fewer: Callable[[], None]
    ) -> None:
        """`on_fewer` is called when `expected` loses a name."""
        self._plan, self._children, self._say, self._on_fewer = plan, children, say, on_fewer
        self._workspace, self._scale = plan.settings.workspace, scale
        self._running: dict[Path, _Served] = {}
        self._expected: dict[Path, str] = {}

    @property
    def expected(self) -> frozenset[str]:
        """The names of those that `up` started with, less any that has since proved broken or retired."""
        return frozenset(self._expected.values())

    async def start(self) -> None:
        """A contract that was served from a file which is not in the workspace now is retired first."""
        paths = contract_paths(self._workspace)
        await retire_files(self._plan, {kept.path for kept in kept_contracts(self._plan.settings)} - set(paths))
        for path in paths:
            self._fill(path)
            if name := name_in(path, self._plan.settings):
                self._expected[path] = name

    def look(self) -> None:
        with suppress(FileNotFoundError):  # the directory is being replaced, by a checkout for instance
            for path in filter(Path.exists, contract_paths(self._workspace)):
                if path not in self._running:
                    self._say(f"Starting a specialist for {path}.")
                self._fill(path)
        for path, served in self._running.items():
            for problem in served.replicas[1].log.contract_problems() if 1 in served.replicas else ():
                if path.exists():
                    self._say(f"{problem}\n  The last good version of {path.name} keeps serving.")

    def _fill(self, path: Path) -> None:
        """Starts the replicas that the file lacks. An edit can give it a name that is scaled."""
        served = self._running.setdefault(path, _Served())
        if self._scale and served.stamp_when_scaled != (now := stamp(path)):
            served.stamp_when_scaled = now
            served.wanted = self._scale.get(name_in(path, self._plan.settings) or path.stem, 1)
        for number in range(1, served.wanted + 1):
            if number not in served.replicas:
                suffix = f".{number}" if number > 1 else ""
                taken = path.stem + suffix in self._children or path.stem == DESK
                name = (path.name if taken else path.stem) + suffix
                served.replicas[number] = self._children.add(name, Rank.SPECIALIST, partial(self._keep, path, number))

    async def _keep(self, path: Path, number: int, child: Child) -> None:
        served = self._running[path]
        while not child.stopped:
            sources = self._sources()
            status = await child.run(self._plan.serve(str(path)))
            if child.stopped or (status in (0, BROKEN_CONTRACT) and stamp(path) == [None]):
                break
            if status != BROKEN_CONTRACT:
                served.reported = None
                await self._children.back_off(child, status)
                continue
            if (problem := child.log.error_output()) != served.reported:
                self._say(f"{problem}\n  {path.name} will be served once that is fixed.")
            served.reported = problem
            self._stop_expecting(path)
            while self._sources() == sources and not child.stopped:
                await child.rest(LOOK_SECONDS)
            if number == 1 and not child.stopped:
                self._say(f"The workspace changed; trying {path.name} again.")
        if len(served.replicas) == 1:
            if not child.stopped:
                await retire_files(self._plan, {path})
                self._say(f"{path} is gone, and its specialist has retired.")
            self._stop_expecting(path)
        del served.replicas[number]
        if not served.replicas:
            del self._running[path]

    def _stop_expecting(self, path: Path) -> None:
        if (name := self._expected.pop(path, None)) and name not in self.expected:
            self._on_fewer()

    def _sources(self) -> list[tuple[Path, tuple[int, int] | None]]:
        """Changes when any file does in which a broken contract's cure could lie."""
        root = self._workspace
        paths = sorted([root / ".env", *root.glob("*.py"), *root.glob("agents/**/*.py"), *root.glob("contracts/**/*")])
        return list(zip(paths, stamp(*paths), strict=True))
