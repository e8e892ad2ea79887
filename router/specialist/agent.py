"""The ways that a model answers a task: the agent loop, its second look at drafted writes, and the single step."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import structlog
from pydantic import BaseModel, ValidationError

from router.contract.model import Intent
from router.contract.templates import first_case
from router.core.spans import span
from router.errors import BadArguments, ModelError, Refusal, ToolFailure, causes
from router.guards.grounding import leak, ungrounded
from router.guards.injection import FENCE_RULE, fenced, screened
from router.guards.masking import has_placeholder
from router.language.text import clip
from router.messages import MAX_DRAFTS, MAX_SUMMARY_CHARS, Draft, Progress, Question, Summary, Values
from router.models.completion import Completion, Prompt, ToolCall, parse_object, share_of_time
from router.specialist import prompt
from router.specialist.prefetch import draws_on, first_lookup, relevant_tools
from router.specialist.work import OnProgress, Work
from router.tools.call import Tool
from router.tools.registry import call_key

if TYPE_CHECKING:
    from router.models.client import Models

log = structlog.get_logger()


_SHARE_OF_TIME = 0.8  # the rest is left for the skill that answers if the model does not


class Unusable(ModelError):
    """The endpoint answered, and the answer was of no use."""


def arguments_of(call: ToolCall, completion: Completion) -> Values:
    """Raises `BadArguments`."""
    if completion.finish_reason == "length" and call is completion.calls[-1]:
        raise BadArguments("It was cut off at the length limit")
    if has_placeholder(call.arguments):
        raise BadArguments("It has a placeholder that you were not given")
    try:
        return parse_object(call.arguments)
    except ValueError as error:
        raise BadArguments(f"The arguments must be one JSON object: {error}") from error


def intents_using(work: Work, tool: str) -> list[str]:
    """The task's own first."""
    fitting = [name for name, intent in work.contract.intents.items() if intent.tool == tool]
    return sorted(fitting, key=lambda name: name != work.task.intent)


def with_intent(work: Work, draft: Draft) -> Draft:
    """The coordinator goes by a proposal's intent to tell whether "don't cancel it" means that proposal."""
    return draft.model_copy(update={"intent": next(iter(intents_using(work, draft.tool)), None)})


FINAL_ANSWER = "final_answer"


@dataclass(frozen=True, slots=True)
class _Refused:
    text: str
    tool: str
    facts: dict[str, str]


@dataclass(frozen=True, slots=True)
class _Objected:
    problem: str


@dataclass(frozen=True, slots=True)
class _Told:
    """An answer that is already worded for the model."""

    text: str


_Outcome = Values | _Told | Draft | _Refused | _Objected | BaseException


class AgentLoop:
    """`events` yields progress and ends with one summary. It raises `ModelError` when nothing usable came of it."""

    def __init__(self, work: Work, models: "Models", output_type: type[BaseModel] | None = None) -> None:
        self._work, self._models, self._output_type = work, models, output_type
        self._messages = prompt.opening(work)
        self._intent = work.contract.intents.get(work.task.intent or "")
        self._offered = relevant_tools(work, self._intent)
        self._prefetched: dict[str, _Told] = {}
        self._results = prompt.Results(work)
        self._drafts: list[Draft] = []
        self._refusals: list[_Refused] = []
        self._made: dict[str, Completion] = {}
        self._needs_repair = self._nudged = self._wanted_more = False
        self._unasked_evidence = 0
        self._asked_for = self._intent.tool if self._intent else None
        self.output: BaseModel | None = None

    async def events(self) -> AsyncIterator[Progress | Summary]:
        work, limits = self._work, self._work.contract.limits
        deadline = share_of_time(work.task.deadline, _SHARE_OF_TIME)
        repairs = 0
        try:
            async for progress in self._prefetch():
                yield progress
            for _ in range(limits.steps):
                asking = Prompt("agent", self._messages, work.masker, self._options(), work.contract.tier)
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

    def _options(self) -> dict[str, Any]:
        tools = prompt.offered(self._offered)
        if others := [tool for tool in prompt.usable_tools(self._work) if tool not in self._offered]:
            tools.append(prompt.more_tools(others))
        if self._output_type:
            schema = self._output_type.model_json_schema()
            tools.append(prompt.function(FINAL_ANSWER, "Give the final answer. Always end with this.", schema))
        return {"tools": tools} if tools else {}

    async def _prefetch(self) -> AsyncIterator[Progress]:
        """Make the lookup that the model would begin with. Its result is treated as any other is."""
        if not (lookup := self._intent and first_lookup(self._work, self._intent)):
            return
        tool, arguments = lookup
        yield self._work.started(tool)
        result: _Outcome
        try:
            result = await self._call(tool, arguments)
        except BadArguments:
            return
        except ToolFailure as error:
            log.error("a tool failed", tool=tool, cause=str(error))
            yield Progress(tool=tool, status="failed")
            result = error
        told = self._prefetched[call_key(tool, arguments)] = _Told(self._take(tool, result))
        self._unasked_evidence = len(self._results.evidence)
        self._messages[0]["content"] += prompt.prefetched(tool, arguments, told.text)

    async def _call_tools(self, completion: Completion, deadline: float) -> AsyncIterator[Progress]:
        self._messages.append(completion.as_message())
        known = [call.name for call in completion.calls if call.name in self._work.registry.tools]
        announced = {json.loads(key)[0] for key in self._prefetched.keys() - self._made.keys()}
        for name in dict.fromkeys(known):
            if name not in announced:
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

    async def _run(self, call: ToolCall, completion: Completion) -> _Outcome:
        work = self._work
        if all(tool.name != call.name for tool in self._offered) and call.name != FINAL_ANSWER:
            self._offered = prompt.usable_tools(work)
            if call.name == prompt.MORE_TOOLS:
                self._wanted_more = True
                return _Told("You now have every tool.")
        arguments = arguments_of(call, completion)
        if call.name == FINAL_ANSWER and self._output_type:
            if len(completion.calls) > 1:
                raise BadArguments(f"Call {FINAL_ANSWER} by itself, once you have seen the other results")
            self.output = self._output_type.model_validate(arguments)
            return {}
        arguments = work.registry.checked(call.name, arguments)
        if (key := call_key(call.name, arguments)) in self._made:
            if self._made[key] is completion:
                raise BadArguments("You have already made this very call")
            raise Unusable("it repeated a call whose result it had seen")
        self._made[key] = completion
        if key in self._prefetched:
            self._unasked_evidence = 0
            return self._prefetched[key]
        writes = work.registry.tools[call.name].writes
        if writes and self._results.planted and self._asked_for != call.name:
            raise Unusable("it turned to a write after a result that held instructions")
        return await self._call(call.name, arguments)

    async def _call(self, tool: str, arguments: Values) -> Values | Draft | _Refused:
        work = self._work
        try:
            return await (work.draft if work.registry.tools[tool].writes else work.read)(tool, arguments)
        except Refusal as refusal:
            return _Refused(refusal.text[work.task.language], tool, work.registry.facts(arguments))

    def _take(self, tool: str, result: _Outcome) -> str:
        """Note what a call came to, and word it for the model."""
        match result:
            case dict():
                return self._results.of_read(tool, result) if tool in self._work.registry.tools else "Received."
            case _Told():
                return result.text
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
            return self._worded_by_code() if self._all_drafted(completion) else None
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

    def _all_drafted(self, completion: Completion) -> bool:
        """Whether the intent's write is drafted, with no sign of another to come. More words would only be dropped."""
        if self._output_type or self._needs_repair or self._wanted_more or not self._drafts:
            return False
        if {call.name for call in completion.calls} | {draft.tool for draft in self._drafts} != {self._asked_for}:
            return False
        task, entities = self._work.task, self._work.registry.entities
        tried = json.dumps([[d.arguments for d in self._drafts], [r.facts for r in self._refusals]], ensure_ascii=False)
        named = {mention.value for mention in entities.find(task.text)}
        if not all(json.dumps(value, ensure_ascii=False) in tried for value in named):
            return False
        # "Cancel all my orders" names none, and a model that went through a list may draft them one at a time.
        return bool(named) or len(self._made.keys() - self._prefetched.keys()) == 1

    def _worded_by_code(self) -> Summary | None:
        """Once a write was tried, or every lookup was refused, the model's own words are not used."""
        refusals = [refused for refused in self._refusals if self._work.registry.tools[refused.tool].writes]
        if not (refusals or self._drafts or self._results.evidence[self._unasked_evidence :]):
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
        if len(self._results.evidence) == self._unasked_evidence and not draws_on(prose, evidence, typed):
            raise Unusable("it answered without using what was looked up")
        prompts = (prompt.RULES, self._work.contract.instructions)
        if fault := leak(prose, prompts=prompts, sources=f"{evidence} {typed}") or ungrounded(prose, evidence, typed):
            raise Unusable(f"its answer was held back: {fault}")
        prose = clip(prose, MAX_SUMMARY_CHARS)
        if prose.endswith(("?", "？")):
            return Summary(status="needs_input", text=prose, question=Question(free=True))
        return Summary(status="done", text=prose)


_REFLECTION_RULES = (
    "A shop's assistant drafted changes for the customer. Approve them only if the customer asked for just these, "
    f"with these details, and the rules below allow them. Otherwise name the problem in a sentence. {FENCE_RULE}"
)
_PROBLEM_CHARS = 300


class _Review(BaseModel):
    approved: bool
    problem: str = ""


async def objection(work: Work, models: "Models", drafts: Sequence[Draft], deadline: float) -> str | None:
    """None when they may be proposed. The reviewer sees no lookups, so what misled the drafter cannot mislead it.

    Raises `ModelError`.
    """
    room, cut = work.contract.limits.result_chars // len(drafts), work.masker.clip
    lines = [f"{d.tool} {json.dumps(screened(d.arguments), ensure_ascii=False)}: {screened(d.text)}" for d in drafts]
    messages = prompt.opening(work, _REFLECTION_RULES)
    messages[-1]["content"] += "\nDrafted: " + fenced("result", "\n".join(cut(line, room) for line in lines))
    with span("plan", "reflect", [{draft.tool: draft.arguments} for draft in drafts]) as reviewing:
        review = await models.ask_for(_Review, Prompt("reflect", messages, work.masker), work.meter, deadline)
        reviewing.output, reviewing.attributes["approved"] = review, review.approved
    return None if review.approved else cut(review.problem, _PROBLEM_CHARS) or "It is not what the customer asked for."


_SINGLE_STEP_RULES = f"Call the one tool that serves the shop customer's request. Never guess an argument. {FENCE_RULE}"


async def single_step(work: Work, models: "Models", report: OnProgress) -> Summary:
    """Raises `ModelError` when a skill should answer instead."""
    task = work.task
    tools = {tool.name: tool for tool in prompt.usable_tools(work) if _serves_in_one_step(work, tool)}
    if not tools:
        raise ModelError("no tool can answer in one step")
    options = {"tools": prompt.offered(tools.values())}
    asking = Prompt("agent", prompt.opening(work, _SINGLE_STEP_RULES), work.masker, options, work.contract.tier)
    completion = await models.complete(asking, work.meter, share_of_time(task.deadline, _SHARE_OF_TIME))
    if not completion.calls or (tool := tools.get(completion.calls[0].name)) is None:
        raise Unusable("it picked none of the tools")
    try:
        arguments = work.registry.checked(tool.name, arguments_of(completion.calls[0], completion))
        await report(work.started(tool.name))
        if tool.writes:
            return Summary(status="proposed", drafts=(with_intent(work, await work.draft(tool.name, arguments)),))
        return _worded(work, tool, arguments, await work.read(tool.name, arguments))
    except BadArguments:
        raise Unusable("it made a bad call") from None
    except Refusal as refusal:
        if tool.writes and task.intent and not arguments.keys() <= work.registry.facts(arguments).keys():
            raise ModelError("its write was refused, and it could not look its arguments up") from None
        return Summary(status="refused", text=clip(refusal.text[task.language], MAX_SUMMARY_CHARS))
    except ToolFailure as error:
        await report(Progress(tool=tool.name, status="failed"))
        raise ModelError(f"its tool failed: {error}") from error


def _serves_in_one_step(work: Work, tool: Tool) -> bool:
    """A write that the contract wants reviewed needs a second call, so it is left to the skill."""
    return not work.contract.reflect if tool.writes else bool(_templates(work, tool))


def _templates(work: Work, tool: Tool) -> list[Intent]:
    """The intents whose reply needs nothing but this tool's result."""
    intents = (work.contract.intents[name] for name in intents_using(work, tool.name))
    return [intent for intent in intents if intent.reply and not intent.steps and not intent.skill]


def _worded(work: Work, tool: Tool, arguments: Values, result: Values) -> Summary:
    intent = _templates(work, tool)[0]
    values = dict.fromkeys([*intent.slots, *tool.parameters]) | arguments | result
    case = first_case(intent.reply, values) or intent.reply[-1]
    return Summary(status="done", text=clip(work.say(case, values), MAX_SUMMARY_CHARS))
