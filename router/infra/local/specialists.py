"""A process for each contract file, kept in step with the workspace's `contracts/`."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from router.contract.following import kept_contracts, stamp
from router.contract.loading import contract_paths, load_contract
from router.errors import ContractError
from router.infra.local.child import Child
from router.infra.local.children import Children, Rank, Say
from router.infra.local.plan import DESK, Plan
from router.infra.local.retirement import retire_files

BROKEN_CONTRACT = os.EX_DATAERR
"""The exit status of a specialist that has no contract it could serve."""
LOOK_SECONDS = 0.5


class Specialists:
    def __init__(self, plan: Plan, children: Children, say: Say, on_fewer: Callable[[], None]) -> None:
        """`on_fewer` is called when `expected` loses a name."""
        self._plan, self._children, self._say, self._on_fewer = plan, children, say, on_fewer
        self._workspace = plan.settings.workspace
        self._running: dict[Path, Child] = {}
        self._expected: dict[Path, str] = {}

    @property
    def expected(self) -> frozenset[str]:
        """The names of those that `up` started with, less any that has since proved broken or retired."""
        return frozenset(self._expected.values())

    async def start(self) -> None:
        """A contract that was served from a file which is not in the workspace now is retired first."""
        paths = contract_paths(self._workspace)
        kept = {kept.path: kept.contract.name for kept in kept_contracts(self._plan.settings)}
        await retire_files(self._plan, kept.keys() - paths)
        for path in paths:
            self._add(path)
            if path in kept:
                self._expected[path] = kept[path]
            with suppress(ContractError):  # its own process reports the problem
                self._expected[path] = load_contract(path).contract.name

    def look(self) -> None:
        with suppress(FileNotFoundError):  # the directory is being replaced, by a checkout for instance
            for path in contract_paths(self._workspace):
                if path not in self._running and path.exists():
                    self._say(f"Starting a specialist for {path}.")
                    self._add(path)
        for path, child in self._running.items():
            for problem in child.log.contract_problems():
                if path.exists():
                    self._say(f"{problem}\n  The last good version of {path.name} keeps serving.")

    def _add(self, path: Path) -> None:
        taken = path.stem in self._children or path.stem == DESK
        name = path.name if taken else path.stem
        self._running[path] = self._children.add(name, Rank.SPECIALIST, partial(self._keep, path))

    async def _keep(self, path: Path, child: Child) -> None:
        reported = None
        while not child.stopped:
            sources = self._sources()
            status = await child.run(self._plan.serve(str(path)))
            if child.stopped:
                break
            if status in (0, BROKEN_CONTRACT) and stamp(path) == [None]:
                await retire_files(self._plan, {path})
                self._say(f"{path} is gone, and its specialist has retired.")
                break
            if status != BROKEN_CONTRACT:
                reported = None
                await self._children.back_off(child, status)
                continue
            if (problem := child.log.last_words()) != reported:
                self._say(f"{problem}\n  {path.name} will be served once that is fixed.")
            reported = problem
            self._stop_expecting(path)
            while self._sources() == sources and not child.stopped:
                await child.rest(LOOK_SECONDS)
            if not child.stopped:
                self._say(f"The workspace changed; trying {path.name} again.")
        self._stop_expecting(path)
        del self._running[path]

    def _stop_expecting(self, path: Path) -> None:
        if (name := self._expected.pop(path, None)) and name not in self.expected:
            self._on_fewer()

    def _sources(self) -> list[tuple[Path, tuple[int, int] | None]]:
        """Changes when any file does in which a broken contract's cure could lie."""
        root = self._workspace
        paths = sorted([root / ".env", *root.glob("*.py"), *root.glob("agents/**/*.py"), *root.glob("contracts/**/*")])
        return list(zip(paths, stamp(*paths), strict=True))
