"""The agent loop: the model calls the contract's tools until it can answer."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import structlog
from pydantic import BaseModel, ValidationError

from router.errors import BadArguments, ModelError, Refusal, ToolFailure, causes
from router.guards.grounding import ungrounded
from router.guards.leaks import leak
from router.language.text import clip
from router.messages import MAX_DRAFTS, MAX_SUMMARY_CHARS, Draft, Progress, Question, Summary, Values
from router.models.completion import Completion, Prompt, ToolCall
from router.specialist import prompt
from router.specialist.calls import SHARE_OF_TIME, Unusable, arguments_of, with_intent
from router.specialist.reflection import objection
from router.specialist.work import Work

if TYPE_CHECKING:
    from router.models.client import Models

log = structlog.get_logger()

FINAL_ANSWER = "final_answer"


@dataclass(frozen=True, slots=True)
class _Refused:
    text: str
    tool: str
    facts: dict[str, str]


@dataclass(frozen=True, slots=True)
class _Objected:
    problem: str


_Outcome = Values | Draft | _Refused | _Objected | BaseException


class AgentLoop:
    """`events` yields progress and ends with one summary. It raises `ModelError` when nothing usable came of it."""

    def __init__(self, work: Work, models: "Models", output_type: type[BaseModel] | None = None) -> None:
        self._work, self._models, self._output_type = work, models, output_type
        self._messages = prompt.opening(work)
        self._tools = prompt.offered(prompt.usable_tools(work))
        if output_type:
            schema = output_type.model_json_schema()
            self._tools.append(prompt.function(FINAL_ANSWER, "Give the final answer. Always end with this.", schema))
        self._results = prompt.Results(work)
        self._drafts: list[Draft] = []
        self._refusals: list[_Refused] = []
        self._made: dict[str, Completion] = {}
        self._needs_repair = self._nudged = False
        intent = work.contract.intents.get(work.task.intent or "")
        self._asked_for = intent.tool if intent else None
        self.output: BaseModel | None = None

    async def events(self) -> AsyncIterator[Progress | Summary]:
        work, limits = self._work, self._work.contract.limits
        deadline = time.time() + (work.task.deadline - time.time()) * SHARE_OF_TIME
        repairs, options = 0, {"tools": self._tools} if self._tools else {}
        try:
            for _ in range(limits.steps):
                asking = Prompt("agent", self._messages, work.masker, options, work.contract.tier)
                completion = await self._models.complete(asking, work.meter, deadline)
                self._needs_repair = False
                if completion.calls:
                    async for progress in self._call_tools(completion, deadline):
                        yield progress
                if summary := self._conclude(completion):
                    yield summary
                    return
                if (repairs := repairs + self._needs_repair) > limits.repairs:
                    raise Unusable("it kept making bad calls")
            raise Unusable(f"it had not finished after {limits.steps} steps")
        except ModelError:
            if self._output_type or not (summary := self._worded_by_code()):
                raise
            yield summary

    async def _call_tools(self, completion: Completion, deadline: float) -> AsyncIterator[Progress]:
        self._messages.append(completion.as_message())
        known = [call.name for call in completion.calls if call.name in self._work.registry.tools]
        for name in dict.fromkeys(known):
            yield self._work.started(name)
        running = (self._run(call, completion) for call in completion.calls)
        # Calls run at once, and are taken in the order made, so the outcome does not depend on which was quicker.
        results = await self._reviewed(list(await asyncio.gather(*running, return_exceptions=True)), deadline)
        for call, result in zip(completion.calls, results, strict=True):
            if isinstance(result, ToolFailure):
                log.error("a tool failed", tool=call.name, cause=str(result))
                yield Progress(tool=call.name, status="failed")
            self._messages.append({"role": "tool", "tool_call_id": call.id, "content": self._take(call.name, result)})

    async def _reviewed(self, results: list[_Outcome], deadline: float) -> list[_Outcome]:
        """One call reviews all of a step's drafts. If it fails or cannot be afforded, none of them is proposed."""
        drafts = [result for result in results if isinstance(result, Draft)]
        reflects = drafts and self._work.contract.reflect
        if reflects and (problem := await objection(self._work, self._models, drafts, deadline)):
            return [_Objected(problem) if isinstance(result, Draft) else result for result in results]
        return results

    async def _run(self, call: ToolCall, completion: Completion) -> Values | Draft | _Refused:
        work, arguments = self._work, arguments_of(call, completion)
        if call.name == FINAL_ANSWER and self._output_type:
            if len(completion.calls) > 1:
                raise BadArguments(f"Call {FINAL_ANSWER} by itself, once you have seen the other results")
            self.output = self._output_type.model_validate(arguments)
            return {}
        arguments = work.registry.checked(call.name, arguments)
        if (key := json.dumps([call.name, arguments], sort_keys=True)) in self._made:
            if self._made[key] is completion:
                raise BadArguments("You have already made this very call")
            raise Unusable("it repeated a call whose result it had seen")
        self._made[key] = completion
        writes = work.registry.tools[call.name].writes
        if writes and self._results.planted and self._asked_for != call.name:
            raise Unusable("it turned to a write after a result that held instructions")
        try:
            return await (work.draft if writes else work.read)(call.name, arguments)
        except Refusal as refusal:
            return _Refused(refusal.text[work.task.language], call.name, work.registry.facts(arguments))

    def _take(self, tool: str, result: _Outcome) -> str:
        """Note what a call came to, and word it for the model."""
        match result:
            case dict():
                return self._results.of_read(tool, result) if tool in self._work.registry.tools else "Received."
            case Draft():
                self._forget_earlier_tries(result)
                if len(self._drafts) >= MAX_DRAFTS:
                    return self._take(tool, BadArguments(f"At most {MAX_DRAFTS} changes can be proposed at once"))
                self._drafts.append(with_intent(self._work, result))
                return self._results.of_outcome(tool, "Not done yet. The customer will be asked:", result.text)
            case _Refused():
                self._forget_earlier_tries(result)
                self._refusals.append(result)
                return self._results.of_outcome(tool, "Refused:", result.text)
            case _Objected():
                self._needs_repair = True
                return self._results.of_outcome(tool, "Error: not proposed, as a review found:", result.problem)
            case ToolFailure():
                return "Error: this tool is not working now. Do not guess its result."
            case BadArguments() | ValidationError():
                self._needs_repair = True
                problem = causes(result) if isinstance(result, ValidationError) else result
                return f"Error: the call was not made. {problem}. Correct it and try again."
            case _:
                raise result

    def _forget_earlier_tries(self, latest: Draft | _Refused) -> None:
        """Of several tries at one change to one thing, only the last counts."""
        self._drafts = [d for d in self._drafts if (d.tool, d.facts) != (latest.tool, latest.facts)]
        self._refusals = [r for r in self._refusals if (r.tool, r.facts) != (latest.tool, latest.facts)]

    def _conclude(self, completion: Completion) -> Summary | None:
        """The summary, or None to go round again."""
        if self.output is not None:
            text = clip(self.output.model_dump_json(), MAX_SUMMARY_CHARS)
            return self._worded_by_code() or Summary(status="done", text=text)
        if completion.calls:
            return None
        if not self._output_type and (summary := self._worded_by_code()):
            return summary
        if self._output_type or not completion.answer:
            if self._nudged:
                raise Unusable("it twice gave no whole answer")
            wanted = f"Call {FINAL_ANSWER} now." if self._output_type else "Answer the customer now, briefly."
            self._messages.append({"role": "user", "content": wanted})
            self._nudged = True
            return None
        return self._checked(completion.answer)

    def _worded_by_code(self) -> Summary | None:
        """Once a write was tried, or every lookup was refused, the model's own words are not used."""
        refusals = [refused for refused in self._refusals if self._work.registry.tools[refused.tool].writes]
        if not (refusals or self._drafts or self._results.evidence):
            refusals = self._refusals
        text = clip("\n".join(dict.fromkeys(refused.text for refused in refusals)), MAX_SUMMARY_CHARS)
        if self._drafts:
            return Summary(status="proposed", text=text, drafts=tuple(self._drafts))
        return Summary(status="refused", text=text) if text else None

    def _checked(self, prose: str) -> Summary:
        task, evidence = self._work.task, "\n".join(self._results.evidence)
        if not evidence:
            raise Unusable("it answered without looking anything up")
        said = [task.text, *(exchange.customer for exchange in task.earlier)]
        typed = " ".join([*said, *task.facts.values(), *task.named.values(), *task.recalled.values()])
        prompts = (prompt.RULES, self._work.contract.instructions)
        if fault := leak(prose, prompts=prompts, sources=f"{evidence} {typed}") or ungrounded(prose, evidence, typed):
            raise Unusable(f"its answer was held back: {fault}")
        prose = clip(prose, MAX_SUMMARY_CHARS)
        if prose.endswith(("?", "？")):
            return Summary(status="needs_input", text=prose, question=Question(free=True))
        return Summary(status="done", text=prose)
