"""A skill: slots, then a tool, then a reply template. No model."""

import json
from collections.abc import Awaitable, Callable

from pydantic import JsonValue

from router.contract.model import Intent, SkillStep
from router.contract.templates import PLACEHOLDER, bind, first_case, holds, root
from router.core.form import EDITABLE
from router.errors import BadArguments, Refusal, ToolFailure, refusal_with
from router.language.text import clip
from router.memory.facts import recalled_slots
from router.messages import MAX_SUMMARY_CHARS, Language, Progress, Summary, Text, Values
from router.specialist.citations import quote
from router.specialist.filling.questions import NeedsInput, Questions
from router.specialist.filling.slots import Slots
from router.specialist.filling.state import SlotState
from router.specialist.work import OnProgress, Work

_SAID_CHARS = 1_000


class _RecallRefused(Exception):
    """A write was refused that was made from remembered values, which may be what is wrong with it."""

    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


class Skill:
    """One run of an intent. A Python skill is an async function that takes this and returns `finish` or `say`.

    A skill runs again from the top after every answer, so it must only read.
    """

    def __init__(self, work: Work, name: str, report: OnProgress) -> None:
        self._work, self._name, self._report = work, name, report
        self._intent: Intent = work.contract.intents[name]
        self._state = SlotState(work, self._intent, self._read)
        self._slots, self._questions = Slots(self._state), Questions(self._state)
        self.language: Language = work.task.language

    async def slot(self, name: str, *, ask: bool = True) -> JsonValue:
        """The value of one of the intent's slots. If the customer must be asked, this run ends here.

        With `ask=False`, one that they have not given is None.
        """
        return await self._slots.fill(name, ask=ask)

    async def read(self, tool: str, /, **arguments: JsonValue) -> Values:
        """Call one of the contract's read tools."""
        return await self._read(tool, arguments)

    def say(self, en: str = "", zh: str = "") -> Summary:
        return self._done(Text(en=en, zh=zh)[self.language])

    async def finish(self, **arguments: JsonValue) -> Summary:
        """Call the intent's tool on the slots and these arguments: a read gives the reply, a write a proposal."""
        intent, values = self._intent, self._state.values
        if intent.tool:
            tool = self._work.registry.tools[intent.tool]
            if tool.spec.knowledge and not intent.reply:
                return await quote(self._work, tool.name, self._read)
            # A step's result is not the customer's wish, so it fills only what the tool cannot do without.
            usable = {k for k in tool.parameters if k in intent.slots or k in tool.required or k in self._state.fields}
            given = {k: v for k, v in values.items() if k in usable}
            scope = {"said": clip(self._work.task.request or self._work.task.text, _SAID_CHARS)} | values
            given |= {k: bound for k, v in intent.arguments.items() if (bound := bind(v, scope)) is not None}
            given |= arguments
            if tool.writes:
                if form := await self._questions.edit():
                    raise form
                await self._report(self._work.started(tool.name))
                recalled = recalled_slots(self._state.filled)
                try:
                    draft = await self._work.draft(tool.name, given)
                except Refusal as refusal:
                    if recalled:
                        raise _RecallRefused(refusal) from refusal
                    raise
                slots = self._state.filled | draft.slots | ({EDITABLE: True} if self._state.editable else {})
                draft = draft.model_copy(update={"intent": self._name, "slots": slots})
                understood = self._state.changed or not self._work.task.correcting
                text = " ".join([self._work.wording.recalled[self.language]] * bool(recalled) + self._state.remarks)
                return Summary(status="proposed", text=text, drafts=(draft,), understood=understood)
            values |= given | await self._read(tool.name, given)
        case = first_case(intent.reply, values) or intent.reply[-1]
        return self._done(self._work.say(case, values))

    async def propose(self, tool: str, /, **arguments: JsonValue) -> Summary:
        """Propose a write other than the intent's own, such as a ticket, on these arguments alone."""
        await self._report(self._work.started(tool))
        return Summary(status="proposed", text="", drafts=(await self._work.draft(tool, arguments),))

    async def run(self, own: "Callable[[Skill], Awaitable[Summary]] | None") -> Summary:
        try:
            try:
                return await (own(self) if own else self._in_order())
            except BadArguments as error:
                if (need := await self._questions.ask_again(error.parameter or "")) is None:
                    raise ToolFailure(f"the skill `{self._name}` made a call that its tool rejects") from error
                raise need from error
        except _RecallRefused as refused:
            self._state.stop_recalling()
            summary = await self.run(own)
            text = f"{refused.refusal.text[self.language]} {summary.text}" if summary.question else summary.text
            return summary.model_copy(update={"text": clip(text, MAX_SUMMARY_CHARS)})
        except NeedsInput as need:
            if self._intent.tool in self._work.call.switched_off:  # no answer could make it work
                raise refusal_with(self._work.wording.switched_off) from need
            return Summary(
                status="needs_input",
                text=clip(need.text, MAX_SUMMARY_CHARS),
                question=need.question,
                slots=need.slots(self._state.unfinished),
                understood=not need.again,
            )

    async def _in_order(self) -> Summary:
        """A step runs as soon as its slots are filled, so a doomed request is refused before more is asked."""
        steps, unfilled = list(self._intent.steps), list(self._intent.slots)
        while steps or unfilled:
            if steps and not self._needs(steps[0]) & set(unfilled):
                await self._take(steps.pop(0))
            elif not steps and len(unfilled) == 1 and (groups := await self._slots.split_by_option(unfilled[0])):
                return await self._propose_each(groups)
            else:
                await self.slot(unfilled.pop(0))
        return await self.finish()

    async def _propose_each(self, groups: list[Values]) -> Summary:
        summaries = []
        for filled in groups:
            self._state.filled = filled
            summaries.append(await self.finish())
        return summaries[0].model_copy(update={"drafts": tuple(d for each in summaries for d in each.drafts)})

    def _needs(self, step: SkillStep) -> set[str]:
        named = {root(path) for path in PLACEHOLDER.findall(json.dumps(step.arguments))}
        return named | (set(self._work.registry.tools[step.tool].parameters) - set(step.arguments))

    async def _take(self, step: SkillStep) -> None:
        values = self._state.values
        arguments = {k: values[k] for k in self._work.registry.tools[step.tool].parameters if k in values}
        result = await self._read(step.tool, arguments | {k: bind(v, values) for k, v in step.arguments.items()})
        self._state.looked_up |= result
        if step.otherwise and not holds(step.require, values | result):
            text = self._work.say(step.otherwise, values | result)
            raise Refusal(text)

    async def _read(self, tool: str, arguments: Values) -> Values:
        if not self._work.has_read(tool, arguments):
            await self._report(self._work.started(tool))
        try:
            return await self._work.read(tool, arguments)
        except ToolFailure:
            await self._report(Progress(tool=tool, status="failed"))
            raise

    def _done(self, text: str) -> Summary:
        return Summary(status="done", text=clip(text, MAX_SUMMARY_CHARS))
