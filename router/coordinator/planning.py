"""Requests that depend on each other: the main model's plan for them, and running them in order.

A plan only picks intents and quotes the customer, so the worst that it can do is ask for a proposal.
A revision has seen tool results, which anyone may have written in, and so can add no write.
"""

from collections.abc import Sequence

import structlog
from pydantic import BaseModel, Field

from router.coordinator.desk import Turn
from router.coordinator.replies import QUOTE_CHARS
from router.coordinator.tasks import answer_part
from router.core.spans import span
from router.dialogue.reducer import MAX_PARTS
from router.dialogue.state import Part
from router.dialogue.steps import Result, label_of
from router.errors import ModelError
from router.guards.injection import FENCE_RULE, fenced
from router.language.text import clip
from router.levels.budget import Meter
from router.messages import Budget, Text, Usage, Values
from router.models.completion import Prompt, share_of_time

log = structlog.get_logger()


_SHARE_OF_TIME = 0.25
_RESULT_CHARS = 600
_PLAN = (
    "Plan the shop customer's request as a few steps, lookups first. For each give its intent, the customer's own "
    "words for it, and whether it depends on what an earlier step finds."
)
_REVISE = (
    "Some steps of a plan for the shop customer's request are done. List the steps that should still be taken, "
    f"given their results. Leave out a step whose condition does not hold. {FENCE_RULE}"
)


class _Step(BaseModel):
    intent: str
    words: str
    depends: bool


class _Steps(BaseModel):
    steps: list[_Step] = Field(max_length=MAX_PARTS)


def _outline(parts: Sequence[Part]) -> list[Values]:
    return [{"intent": label_of(part), "words": part.text, "depends": part.conditional} for part in parts]


class Planner:
    """When the model fails or drops a request, the parts stand as the classifier read them."""

    def __init__(self, turn: Turn, first: Part, budget: Budget) -> None:
        self._turn, self._meter = turn, Meter(budget)
        self._read = (first, *first.then)
        self._request = ", ".join(part.request or part.text for part in self._read)

    @property
    def usage(self) -> Usage:
        return self._meter.usage

    async def plan(self) -> Part:
        """The first step, with the rest as its `then`."""
        with span("plan", "plan", _outline(self._read), followed=False) as planning:
            parts = await self._ask(_PLAN, self._request)
            planning.output = parts and _outline(parts)
            asked = {label_of(part) for part in self._read if part.intent}
            if not parts or not asked <= set(map(label_of, parts)):
                return self._read[0]
            planning.attributes["followed"] = True
        log.info("planned", steps=[label_of(part) for part in parts])
        return parts[0].model_copy(update={"then": tuple(parts[1:])})

    async def revise(self, results: list[Result], waiting: list[Part]) -> list[Part]:
        with span("plan", "revise", _outline(waiting)) as revising:
            revised = await self._revised(results, waiting)
            revising.output = _outline(revised)
            return revised

    async def _revised(self, results: list[Result], waiting: list[Part]) -> list[Part]:
        found = "\n".join(f"{result.label}: {clip(result.text, _RESULT_CHARS)}" for result in results)
        left = "\n".join(f"{label_of(part)}: {part.text}" for part in waiting)
        parts = await self._ask(_REVISE, f"{self._request}\nDone: {fenced('result', found)}\nPlanned next:\n{left}")
        if parts is None:
            return waiting
        log.info("revised a plan", steps=[label_of(part) for part in parts])
        planned = {(label_of(part), part.text): part for part in waiting} | {(label_of(p), ""): p for p in waiting}
        done, revised = {result.label for result in results}, []
        for part in parts:
            label = label_of(part)
            if kept := planned.get((label, part.text)) or planned.get((label, "")):
                part = kept
            elif label in done or self._turn.catalog.writes(label):
                continue
            if part not in revised:
                revised.append(part)
        return revised

    async def _ask(self, task: str, content: str) -> list[Part] | None:
        turn = self._turn
        assert turn.models is not None
        intents = ", ".join(f"{label} ({turn.catalog.title(label, 'en')})" for label in turn.catalog.intents)
        messages = [{"role": "system", "content": f"{task}\nIntents: {intents}"}, {"role": "user", "content": content}]
        until = share_of_time(turn.deadline, _SHARE_OF_TIME)
        try:
            answer = await turn.models.ask_for(_Steps, Prompt("plan", messages, turn.masker), self._meter, until)
            if any(step.intent not in turn.catalog.intents for step in answer.steps):
                raise ModelError("it named an intent that does not exist")
        except ModelError as error:
            log.warning("the planning model gave no usable answer", cause=str(error))
            return None
        return [self._part(step) for step in answer.steps]

    def _part(self, step: _Step) -> Part:
        """The classifier's part for that intent knows its order and whether a skill covers it."""
        alike = [part for part in self._read if label_of(part) == step.intent]
        if part := next((part for part in alike if step.words in part.text), alike[0] if alike else None):
            return part.model_copy(update={"then": (), "conditional": step.depends or part.conditional})
        words = step.words if step.words.strip() and step.words in self._request else self._request
        specialist, _, intent = step.intent.partition(".")
        named = {mention.entity: mention.value for mention in self._turn.catalog.entities.find(words)}
        named = self._read[0].named | named
        return Part(text=words, specialist=specialist, intent=intent, named=named, conditional=step.depends)


def shares_of(turn: Turn, part: Part) -> int:
    """How many equal shares of the turn's budget it takes. A planner has two calls to make, and gets one."""
    return 1 + len(part.then) + _is_planned(turn, part)


async def answer_chain(turn: Turn, part: Part, share: Budget) -> list[Result]:
    """If the first part asks a question, the others wait in that question."""
    if not part.then:
        return [await answer_part(turn, part, share)]
    wording = turn.wording
    left = Meter(share * (1 + len(part.then)))
    planner = Planner(turn, part, share) if _is_planned(turn, part) else None
    if planner and not (part.asked or part.slots):
        part = await planner.plan()
    first = await answer_part(turn, part, left.share(1 + len(part.then)))
    results, waiting = [first], [] if first.question and first.question.kind == "slot" else list(part.then)
    if not first.succeeded:
        results, waiting = results + [_not_done(turn, each, wording.skipped) for each in waiting], []
    left.usage += first.usage
    reviser = planner
    while waiting:
        if reviser and waiting[0].conditional:
            revised = await reviser.revise(results, waiting)
            results += [_not_done(turn, each, wording.condition_unmet) for each in waiting if each not in revised]
            waiting, reviser = revised, None
            continue
        budget, dependent = left.share(len(waiting)), waiting.pop(0)
        dependent = dependent.model_copy(update={"named": first.facts | dependent.named})
        results.append(await answer_part(turn, dependent, budget))
        left.usage += results[-1].usage
    if planner:
        first.usage += planner.usage
    return results


def _is_planned(turn: Turn, part: Part) -> bool:
    return bool(part.then) and turn.level == "agent"


def _not_done(turn: Turn, part: Part, why: Text) -> Result:
    return Result(turn.say(why, request=clip(part.text, QUOTE_CHARS)), succeeded=False)
