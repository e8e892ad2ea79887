"""The processes of each contract file, kept in step with the workspace's `contracts/`."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from router.contract.following import kept_contracts, stamp
from router.contract.loading import contract_paths
from router.infra.local.child import Child
from router.infra.local.children import Children, Rank, Say
from router.infra.local.plan import DESK, Plan
from router.infra.local.retirement import retire_files
from router.infra.local.scale import name_in

BROKEN_CONTRACT = os.EX_DATAERR
"""The exit status of a specialist that has no contract it could serve."""
LOOK_SECONDS = 0.5


@dataclass
class _Served:
    """One file's replicas, by number from 1. The first speaks for them all about the file."""

    replicas: dict[int, Child] = field(default_factory=dict)
    wanted: int = 1
    counted_at: list[tuple[int, int] | None] | None = None
    reported: str | None = None


class Specialists:
    def __init__(
        self, plan: Plan, scale: Mapping[str, int], children: Children, say: Say, on_fewer: Callable[[], None]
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
        if self._scale and served.counted_at != (now := stamp(path)):
            served.counted_at = now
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
            if (problem := child.log.last_words()) != served.reported:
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
