"""The agent loop: the model calls the contract's tools until it can answer."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import structlog
from pydantic import BaseModel, ValidationError

from router.errors import BadArguments, ModelError, Refusal, ToolFailure, causes
from router.guards.grounding import ungrounded
from router.language.text import clip
from router.messages import MAX_DRAFTS, MAX_SUMMARY_CHARS, Draft, Progress, Question, Summary, Values
from router.models.completion import Completion, Prompt, ToolCall, parse_object
from router.specialist import prompt
from router.specialist.work import Work

if TYPE_CHECKING:
    from router.models.client import Models

log = structlog.get_logger()

FINAL_ANSWER = "final_answer"
_SHARE_OF_TIME = 0.8  # the rest is left for the skill that answers if the model does not


class AgentLoop:
    """`events` yields progress and ends with one summary. It raises `ModelError` when nothing usable came of it."""

    def __init__(self, work: Work, models: "Models", output_type: type[BaseModel] | None = None) -> None:
        self._work, self._models, self._output_type = work, models, output_type
        self._messages = prompt.opening(work)
        self._tools = prompt.offered_tools(work)
        if output_type:
            schema = output_type.model_json_schema()
            self._tools.append(prompt.function(FINAL_ANSWER, "Give the final answer. Always end with this.", schema))
        self._evidence: list[str] = []
        self._drafts: list[Draft] = []
        self._refusals: dict[bool, str] = {}  # the latest, by whether the tool writes
        self._answered: set[str] = set()
        self._needs_repair = False
        self.output: BaseModel | None = None

    async def events(self) -> AsyncIterator[Progress | Summary]:
        work, limits = self._work, self._work.contract.limits
        deadline = time.time() + (work.task.deadline - time.time()) * _SHARE_OF_TIME
        repairs = 0
        try:
            for _ in range(limits.steps):
                asking = Prompt(work.contract.tier, self._messages, {"tools": self._tools} if self._tools else {})
                completion = await self._models.complete(asking, work.meter, deadline)
                self._needs_repair = False
                if completion.calls:
                    async for progress in self._call_tools(completion):
                        yield progress
                if summary := self._conclude(completion):
                    yield summary
                    return
                if (repairs := repairs + self._needs_repair) > limits.repairs:
                    raise ModelError("it kept making bad calls or giving no answer")
            raise ModelError(f"it had not finished after {limits.steps} steps")
        except ModelError:
            if self._output_type or not (summary := self._worded_by_code()):
                raise
            yield summary

    async def _call_tools(self, completion: Completion) -> AsyncIterator[Progress]:
        self._messages.append(completion.as_message())
        known = [call.name for call in completion.calls if call.name in self._work.registry.tools]
        for name in dict.fromkeys(known):
            yield self._work.started(name)
        answers = await asyncio.gather(*map(self._answer, completion.calls), return_exceptions=True)
        for call, answer in zip(completion.calls, answers, strict=True):
            if isinstance(answer, ToolFailure):
                log.error("a tool failed", tool=call.name, cause=str(answer))
                yield Progress(tool=call.name, status="failed")
                answer = "Error: this tool is not working now. Do not guess its result."
            elif isinstance(answer, BaseException):
                raise answer
            self._messages.append({"role": "tool", "tool_call_id": call.id, "content": answer})

    async def _answer(self, call: ToolCall) -> str:
        tool = self._work.registry.tools.get(call.name)
        try:
            return await self._run(call.name, parse_object(call.arguments))
        except ValidationError as error:
            problem = causes(error)
        except (BadArguments, ValueError) as error:
            problem = str(error)
        except Refusal as refusal:
            text = self._refusals[bool(tool and tool.writes)] = refusal.text[self._work.task.language]
            return f"Refused: {text}"
        self._needs_repair = True
        return f"Error: the call was not made. {problem}. Correct it and try again."

    async def _run(self, name: str, arguments: Values) -> str:
        work = self._work
        if name == FINAL_ANSWER and self._output_type:
            self.output = self._output_type.model_validate(arguments)
            return "Received."
        key = json.dumps([name, work.registry.checked(name, arguments)], sort_keys=True)
        if key in self._answered:
            raise BadArguments("You already have the answer to this very call")
        self._answered.add(key)
        if not work.registry.tools[name].writes:
            self._evidence.append(prompt.trimmed(await work.read(name, arguments), work.contract.limits.result_chars))
            return self._evidence[-1]
        draft = await work.draft(name, arguments)
        others = [d for d in self._drafts if (d.tool, d.facts) != (draft.tool, draft.facts)]
        if len(others) >= MAX_DRAFTS:
            raise BadArguments(f"At most {MAX_DRAFTS} changes can be proposed at once")
        self._drafts = [*others, draft]
        self._refusals.pop(True, None)
        return f"Not done yet. The customer will be asked: {draft.text}"

    def _conclude(self, completion: Completion) -> Summary | None:
        """The summary, or None to go round again."""
        if self.output is not None:
            text = clip(self.output.model_dump_json(), MAX_SUMMARY_CHARS)
            return self._worded_by_code() or Summary(status="done", text=text)
        if completion.calls:
            return None
        if not self._output_type and (summary := self._worded_by_code()):
            return summary
        if self._output_type or not completion.text or completion.finish_reason == "length":
            wanted = f"Call {FINAL_ANSWER} now." if self._output_type else "Answer the customer now, briefly."
            self._messages.append({"role": "user", "content": wanted})
            self._needs_repair = True
            return None
        return self._checked(completion.text)

    def _worded_by_code(self) -> Summary | None:
        """Once a write was tried, or every lookup was refused, the model's own words are not used."""
        if self._drafts:
            return Summary(status="proposed", text=self._refusals.get(True, ""), drafts=tuple(self._drafts))
        refusal = self._refusals.get(True) or (None if self._evidence else self._refusals.get(False))
        return Summary(status="refused", text=clip(refusal, MAX_SUMMARY_CHARS)) if refusal else None

    def _checked(self, prose: str) -> Summary:
        task = self._work.task
        if not self._evidence:
            raise ModelError("it answered without looking anything up")
        typed = " ".join([task.text, *(exchange.customer for exchange in task.earlier), *task.facts.values()])
        if fault := ungrounded(prose, "\n".join(self._evidence), typed):
            raise ModelError(f"its answer was held back: {fault}")
        prose = clip(prose, MAX_SUMMARY_CHARS)
        if prose.endswith(("?", "？")):
            return Summary(status="needs_input", text=prose, question=Question(free=True))
        return Summary(status="done", text=prose)
