"""A contract, ready to answer requests. It knows nothing of NATS."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, assert_never

import structlog
from pydantic import BaseModel

from router.contract.loading import ContractFile, manifest_of
from router.errors import BudgetSpent, ModelError, Refusal, ToolError, ToolFailure
from router.guards.masking import Masker
from router.language.text import clip
from router.levels.budget import Meter
from router.levels.descent import MODEL_LEVELS
from router.messages import MAX_SUMMARY_CHARS, Execute, Health, Known, Lookup, Outcome, Recheck, Request, Summary, Task
from router.records.logs import mask_in_logs
from router.slots import BUILT_IN, SlotType, built_in
from router.specialist import writes
from router.specialist.agent import AgentLoop, Unusable, single_step
from router.specialist.citations import CitedAnswers
from router.specialist.learning import learned, mask_what_is_given
from router.specialist.skill import Skill
from router.specialist.work import OnProgress, Work
from router.tools.call import Call
from router.tools.registry import Registry, ToolEnvironment

if TYPE_CHECKING:
    from router.models.client import Models

log = structlog.get_logger()


class Specialist:
    """Raises `ContractError` when the contract names a handler or a variable that is not there."""

    def __init__(self, file: ContractFile, tool_env: ToolEnvironment, models: "Models | None") -> None:
        self.contract = file.contract
        self.manifest = manifest_of(file.contract)
        self.registry = Registry(file, tool_env)
        self._tool_env = tool_env
        self._models = models
        self._cited = CitedAnswers(self.contract, models, tool_env.cache)
        self._own_skills = {}
        self._slot_types: dict[str, SlotType] = {}
        for name, intent in self.contract.intents.items():
            try:
                self._own_skills[name] = tool_env.resolve(intent.skill) if intent.skill else None
            except ValueError as error:
                raise file.error([(("intents", name, "skill"), str(error))]) from error
            for slot, named in ((slot, spec.type) for slot, spec in intent.slots.items() if spec.type):
                try:
                    self._slot_types[named] = (
                        built_in(named) if named in BUILT_IN else _own_type(tool_env.resolve, named)
                    )
                except ValueError as error:
                    raise file.error([(("intents", name, "slots", slot, "type"), str(error))]) from error

    async def aclose(self) -> None:
        await self.registry.close()

    async def answer(self, request: Request, report: OnProgress) -> Summary | Known | Outcome:
        if isinstance(request, Task):
            return await self.run_task(self.work_on(request), report)
        return await (self._look_up(request) if isinstance(request, Lookup) else self.settle(request))

    async def _look_up(self, request: Lookup) -> Known:
        personal = self.contract.personal
        masker = Masker(fields=personal.fields)
        try:
            masker.learn(await self.registry.read(personal.lookup, self._call(request), {}) if personal.lookup else {})
        except Refusal:
            pass  # the backend has no such customer
        except ToolError as error:
            log.error("a lookup failed", cause=str(error))
            return Known(status="failed")
        return Known(status="done", personal=masker.known)

    async def settle(self, request: Recheck | Execute) -> Outcome:
        mask_in_logs(masker := Masker(fields=self.contract.personal.fields))
        masker.learn(request.draft.arguments)
        match request:
            case Recheck():
                return await writes.recheck(request, self.registry, self._call(request))
            case Execute():
                permits = self._tool_env.permits
                return await writes.execute(request, self.contract, self.registry, self._call(request), permits)
            case _:
                assert_never(request)

    def work_on(self, task: Task) -> Work:
        wording, masker = self._tool_env.wording, Masker(task.personal, self.contract.personal.fields)
        masker.learn({**task.slots, **task.recalled})
        return Work(
            task, self.contract, self.registry, wording, self._call(task), Meter(task.budget), masker, self._slot_types
        )

    def _call(self, request: Request) -> Call:
        switched_off = request.switched_off if isinstance(request, Task) else ()
        env = self._tool_env.variables
        return Call(request.identity, request.language, self.registry.backend, switched_off=switched_off, env=env)

    async def run_task(self, work: Work, report: OnProgress, output_type: type[BaseModel] | None = None) -> Summary:
        mask_in_logs(work.masker)
        self._cited.equip(work)
        try:
            async with asyncio.timeout(work.task.deadline - time.time()):
                if output_type:
                    summary = await self._run_model(work, report, output_type) or Summary(status="failed")
                else:
                    summary = await self._cheapest_first(work, report)
            if given := learned(work, summary):
                summary = summary.model_copy(update={"learned": given})
        except TimeoutError:
            log.error("a task ran past its deadline")
            summary = Summary(status="failed")
        except Exception:
            log.exception("a task failed")
            summary = Summary(status="failed")
        work.masker.learn(summary.slots)
        told = set(work.task.personal)
        personal = tuple(each for each in work.masker.known if each not in told)
        health = Health.model_validate(work.meter.health)
        spent = {"usage": work.meter.usage, "health": health, "write_attempts": work.write_attempts}
        return summary.model_copy(update={"facts": work.facts, "personal": personal, **spent})

    async def _cheapest_first(self, work: Work, report: OnProgress) -> Summary:
        """The skill when it covers the request, else the model, and the skill again if the model fails."""
        task = work.task
        models = self._models if task.level in MODEL_LEVELS else None
        by_skill = None
        if task.intent in self.contract.intents and (task.prefer_skill or models is None):
            by_skill = await self._run_skill(work, task.intent, report)
            if by_skill.understood or models is None:
                return by_skill
        if models is not None and (summary := await self._cited.of(work, partial(self._run_model, work, report))):
            return summary
        if by_skill is None and task.intent in self.contract.intents:
            by_skill = await self._run_skill(work, task.intent, report)
        return (by_skill or Summary(status="failed", understood=False)).model_copy(update={"level": "rules"})

    async def _run_model(
        self, work: Work, report: OnProgress, output_type: type[BaseModel] | None = None
    ) -> Summary | None:
        assert self._models
        mask_what_is_given(work)
        try:
            if work.task.level == "single_step" and not output_type:
                return await single_step(work, self._models, report)
            loop = AgentLoop(work, self._models, output_type)
            async for event in loop.events():
                if isinstance(event, Summary):
                    work.output = loop.output
                    return event
                await report(event)
        except ModelError as error:
            work.meter.health["model_failures"] += isinstance(error, Unusable)
            log.warning("the model gave no usable answer", cause=str(error))
        return None

    async def _run_skill(self, work: Work, intent: str, report: OnProgress) -> Summary:
        work.meter.restart_tool_calls()
        try:
            return await Skill(work, intent, report).run(self._own_skills[intent])
        except Refusal as refusal:
            return Summary(status="refused", text=clip(refusal.text[work.task.language], MAX_SUMMARY_CHARS))
        except (ToolFailure, BudgetSpent) as error:
            log.error("a skill failed", intent=intent, cause=str(error))
            return Summary(status="failed")


def _own_type(resolve: Callable[[str], Any], reference: str) -> SlotType:
    if not (isinstance(found := resolve(reference), type) and issubclass(found, SlotType)):
        raise ValueError(f"`{reference}` must be a subclass of `router.SlotType`")
    return found()
