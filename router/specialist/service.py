"""The specialist process: one contract file, followed as it is edited."""

import asyncio
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

import structlog
from anyio import TaskHandle
from anyio.abc import TaskGroup

from router.bus.connection import BUS_ERRORS, Bus, open_bus
from router.bus.discovery import retire
from router.contract.loading import ContractFile, import_from
from router.contract.reloading import FollowedContract
from router.core.background import task_group, wait_for
from router.errors import ContractError
from router.models import open_models
from router.settings import Settings
from router.specialist.specialist import Specialist
from router.specialist.worker import Worker, permits_over
from router.tools.registry import ToolEnvironment

if TYPE_CHECKING:
    from router.models.client import Models

log = structlog.get_logger()


_LOOK_SECONDS = 0.5
_HANDOVER_SECONDS = 8
"""How long a replaced version goes on serving, while coordinators train on its successor."""


async def serve_specialist(settings: Settings, path: Path, stop: asyncio.Event) -> None:
    """Returns once the work in hand is done, after `stop` is set or the file is removed."""
    followed = FollowedContract(path, settings)
    async with open_models(settings) as models:
        while not stop.is_set():
            try:
                file = followed.load()
            except ContractError as error:
                file = followed.last_good(instead_of=error)
            async with open_bus(settings, file.contract.name) as bus:
                await _Reloader(settings, bus, models, followed, stop).serve(file)
            if not followed.path.exists():
                return


class _Reloader:
    """Serves the file for as long as it keeps one name."""

    def __init__(
        self, settings: Settings, bus: Bus, models: "Models | None", followed: FollowedContract, stop: asyncio.Event
    ) -> None:
        self._settings, self._bus, self._models, self._followed, self._stop = settings, bus, models, followed, stop
        self._last_used: dict[Specialist, float] = {}
        self._workers: dict[str, tuple[Worker, TaskHandle[None]]] = {}
        self._current = ""

    async def serve(self, file: ContractFile) -> None:
        try:
            try:
                specialist = self._build(file)
            except ContractError as error:
                specialist = self._build(self._followed.last_good(instead_of=error))
            async with task_group() as group:
                self._adopt(specialist, group)
                gone = await self._follow(group)
                if gone:
                    self._followed.forget()
                for version in self._workers:
                    group.create_task(self._end(version, retiring=gone))
        finally:
            for built in self._last_used:
                await built.aclose()

    async def _follow(self, group: TaskGroup) -> bool:
        """Return whether the specialist is gone for good, and not merely stopping."""
        while not self._stop.is_set():
            if self._followed.removed():
                return True
            try:
                if self._followed.edited():
                    specialist = self._build(await asyncio.to_thread(self._followed.load))
                    if specialist.contract.name != self._bus.name:
                        return True
                    self._adopt(specialist, group)
            except ContractError as error:
                log.error("the contract is broken; its last good version keeps serving", problem=str(error))
            await self._close_replaced()
            await wait_for(self._stop, _LOOK_SECONDS)
        return False

    async def _close_replaced(self) -> None:
        """An edit leaves connections and MCP servers behind, which go once any work on them is long overdue."""
        now = monotonic()
        self._last_used.update({worker.specialist: now for worker, _ in self._workers.values()})
        for specialist, at in list(self._last_used.items()):
            if now - at > 2 * self._settings.turn_seconds:
                del self._last_used[specialist]
                await specialist.aclose()

    def _build(self, file: ContractFile) -> Specialist:
        settings, workspace = self._settings, self._settings.workspace
        permits = permits_over(self._bus, self._bus.name)
        resolve = partial(import_from, workspace)
        specialist = Specialist(file, ToolEnvironment.of(settings, workspace, resolve, permits), self._models)
        self._last_used[specialist] = monotonic()
        return specialist

    def _adopt(self, specialist: Specialist, group: TaskGroup) -> None:
        previous, self._current = self._current, specialist.contract.version
        self._followed.keep(specialist.contract, str(os.getpid()))
        if self._current in self._workers:
            self._workers[self._current][0].replace(specialist)
        else:
            worker = Worker(self._bus, specialist, self._settings.slots)
            self._workers[self._current] = (worker, group.create_task(worker.run()))
        if previous and previous != self._current:
            group.create_task(self._hand_over(previous))

    async def _hand_over(self, version: str) -> None:
        await wait_for(self._stop, _HANDOVER_SECONDS)
        if version != self._current and version in self._workers:
            await self._end(version, retiring=True)

    async def _end(self, version: str, *, retiring: bool) -> None:
        if version not in self._workers:
            return
        worker, running = self._workers.pop(version)
        worker.drain()
        await running.wait()
        if retiring:
            log.info("retiring", specialist=worker.name, version=version)
            with suppress(*BUS_ERRORS):
                await retire(self._bus, worker.name, version)
