"""Joining the results of a turn's steps into one reply and the conversation's next state. No I/O."""

from collections.abc import Iterator

from router.coordinator.desk import Turn
from router.coordinator.memory import next_history
from router.coordinator.proposals import naming, same_write
from router.coordinator.replies import QUOTE_CHARS
from router.core.conversation import Answer, Inbound, ShownChoice
from router.core.form import EDIT
from router.core.proposal import Proposal
from router.dialogue.reader import ids_listed
from router.dialogue.state import Frame, Memory, OpenProposal
from router.dialogue.steps import Plan, Result
from router.language.text import clip
from router.messages import Level
from router.store.leases import Ending

MAX_OPEN_PROPOSALS = 10
MAX_OPEN_QUESTIONS = 6
_MAX_LISTED = 30


def still_current(memory: Memory, inbound: Inbound) -> Memory:
    """The memory without the questions and proposals that have lapsed."""
    now = inbound.accepted_ms / 1000
    questions = tuple(question for question in memory.questions if not question.lapsed(now))
    # One that the last reply showed lingers past its expiry, so that a late yes is told why nothing happens.
    open_ = tuple(e for e in memory.open if now < e.proposal.expires_at.timestamp() or e.shown_in == inbound.number - 1)
    unchanged = (len(questions), len(open_)) == (len(memory.questions), len(memory.open))
    return memory if unchanged else memory.model_copy(update={"questions": questions, "open": open_})


class Convergence:
    """Takes results in the order asked. One reply puts one question; others wait for the next."""

    def __init__(self, turn: Turn, plan: Plan) -> None:
        memory = plan.state
        self._turn, self._memory, self._wording = turn, memory, turn.wording
        self._number, self._now = turn.lease.inbound.number, turn.lease.inbound.accepted_ms / 1000
        self._amends = plan.amends
        self._results: list[Result] = []
        self._paragraphs: list[str] = []
        self._asking: Frame | None = None
        self._questions = list(memory.questions)
        self._open = {entry.proposal.id: entry for entry in memory.open}
        self._doubted = {entry.proposal.id for entry in memory.open if entry.doubted}
        self._shown: list[Proposal] = []
        self._superseded: list[str] = []

    def add(self, result: Result) -> Iterator[tuple[int, str]]:
        """Yields the paragraphs that this result adds to the reply, with their positions."""
        self._results.append(result)
        showing = (*result.proposed, *result.shown_again)
        amended = [self._open[old].proposal.draft.arguments for old in result.superseded if old in self._open]
        self._doubted |= {each.id for each in showing if result.doubted or each.draft.arguments in amended}
        self._open.pop(result.closed or "", None)
        self._questions = [q for q in self._questions if not _same_request(q, result)]
        said = self._put(result.question, result.text) if result.question else result.text
        if not result.question:
            yield from self._write(said)
        for old in self._replaced_by(result):
            yield from self._drop(old, quietly=self._goes_on(old, result))
        if result.question:
            yield from self._write(said)
        for proposal in showing:
            yield from self._show(proposal)

    def wrap_up(self) -> Iterator[tuple[int, str]]:
        """Bring back what was waiting for this turn to be over."""
        for entry in list(self._open.values())[:-MAX_OPEN_PROPOSALS]:
            yield from self._drop(entry.proposal)
        left = [e.proposal for e in self._open.values() if e.proposal.expires_at.timestamp() > self._now]
        typed_a_decision = self._turn.lease.inbound.kind == "message" and any(r.closed for r in self._results)
        if left and typed_a_decision and not self._shown and not self._asking:
            yield from self._write(self._turn.say(self._wording.still_open))
            for proposal in left:
                yield from self._show(proposal)
        waiting = next((question for question in self._questions if not question.asked_in), None)
        if waiting and not self._asking and not self._shown:
            self._questions.remove(waiting)
            back = self._turn.say(self._wording.back_to, question=waiting.text)
            yield from self._write(self._put(waiting, back if waiting.interrupted else waiting.text))

    def ending(self) -> Ending:
        turn, results, asking = self._turn, self._results, self._asking
        usage, level = turn.meter.usage, turn.level
        for result in results:
            usage += result.usage
        served_at: Level = next((result.level for result in results if result.level), level)
        answer = Answer(
            reply="\n\n".join(self._paragraphs) or turn.say(self._wording.failed),
            language=turn.language,
            routes=tuple(dict.fromkeys(result.route for result in results if result.route)),
            choices=tuple(ShownChoice(value=c.value, label=c.label) for c in asking.choices) if asking else (),
            many=bool(asking and asking.many),
            form=asking.form if asking else None,
            proposals=tuple(proposal.shown() for proposal in self._shown),
            level=served_at,
            usage=usage,
        )
        return Ending(
            answer,
            self._next_memory(answer),
            proposed=[proposal for result in results for proposal in result.proposed],
            superseded=self._superseded,
            told=[result.told for result in results if result.told],
            reopened=[result.reopened for result in results if result.reopened],
        )

    def _next_memory(self, answer: Answer) -> Memory:
        memory, results = self._memory, self._results
        facts, versions, listed = dict(memory.facts), dict(memory.versions), memory.listed
        for result in results:
            fresh = {k: v for k, v in result.facts.items() if k in self._turn.catalog.entities.remembered}
            facts = {k: v for k, v in facts.items() if k not in fresh} | fresh  # the latest last
            listed = ids_listed(result.text, self._turn.catalog.entities)[:_MAX_LISTED] or listed
            if result.route and result.version:
                versions[result.route] = result.version
        return Memory(
            language=self._turn.language,
            facts=facts,
            questions=tuple([*self._questions, *filter(None, [self._asking])][-MAX_OPEN_QUESTIONS:]),
            open=tuple(self._open.values()),
            declined=memory.declined,
            misses=memory.misses + 1 if all(result.missed for result in results) else 0,
            versions=versions,
            listed=() if self._asking or self._shown else listed,
            writes=self._turn.writes,
            last_label=next((result.label for result in reversed(results) if result.label), memory.last_label),
            history=next_history(self._turn, results, answer.reply, answer.usage.model_calls),
            personal=self._turn.masker.known,
        )

    def _put(self, question: Frame, text: str) -> str:
        if self._asking is None:
            self._asking = question.model_copy(update={"asked_in": self._number, "at": self._now})
            return text
        if question.part is None:
            return text
        request = clip(question.part.request or question.part.text, QUOTE_CHARS)
        if question.kind != "slot":
            return self._turn.say(self._wording.not_understood, request=request)
        self._questions.append(question.model_copy(update={"asked_in": 0, "at": self._now}))
        return self._turn.say(self._wording.later, request=request)

    def _replaced_by(self, result: Result) -> list[Proposal]:
        """Those that it corrects, and earlier ones for the same change to the same thing."""
        replaced = []
        for entry in self._open.values() if not (result.question and result.question.asked == EDIT) else ():
            old = entry.proposal
            like = entry.shown_in != self._number and any(_same_change(old, new) for new in result.proposed)
            another = not self._amends and any(_another_matter(old, new) for new in result.proposed)
            if (like or old.id in result.superseded) and not another:
                replaced.append(old)
        return replaced

    def _goes_on(self, old: Proposal, result: Result) -> bool:
        """Whether the result is the same request again or as corrected, so that nothing of it is lost."""
        if old.id not in result.superseded:
            return self._amends or any(same_write(old, new) for new in result.proposed)
        if self._amends or (result.question and result.label == f"{old.specialist}.{old.draft.intent}"):
            return bool(result.proposed or result.question)
        return any(not _other_items(old, new) for new in result.proposed)

    def _drop(self, proposal: Proposal, *, quietly: bool = False) -> Iterator[tuple[int, str]]:
        del self._open[proposal.id]
        self._superseded.append(proposal.id)
        if not quietly:
            yield from self._write(naming(self._turn, self._turn.say(self._wording.withdrawn), proposal))

    def _show(self, proposal: Proposal) -> Iterator[tuple[int, str]]:
        if proposal.id not in self._superseded:
            doubted = proposal.id in self._doubted
            self._open[proposal.id] = OpenProposal(proposal=proposal, shown_in=self._number, doubted=doubted)
            self._shown.append(proposal)
            yield from self._write(proposal.draft.text)

    def _write(self, text: str) -> Iterator[tuple[int, str]]:
        if text and not (self._turn.lease.confirmed and text in self._paragraphs):  # a report is made once
            self._paragraphs.append(text)
            yield len(self._paragraphs) - 1, text


def _same_request(question: Frame, result: Result) -> bool:
    """A request that was taken up afresh no longer needs its old question."""
    return bool((question.asked_in and question.label == result.label) or (question.asked == EDIT and result.closed))


def _same_change(old: Proposal, new: Proposal) -> bool:
    first, second = old.draft, new.draft
    same_intent = first.intent == second.intent or None in (first.intent, second.intent)
    return same_intent and (old.specialist, first.tool, first.facts) == (new.specialist, second.tool, second.facts)


def _other_items(old: Proposal, new: Proposal) -> bool:
    pairs = [(value, new.draft.arguments.get(name)) for name, value in old.draft.arguments.items()]
    lists = [(before, after) for before, after in pairs if isinstance(before, list) and isinstance(after, list)]
    return bool(lists) and not any(item in after for before, after in lists for item in before)


def _another_matter(old: Proposal, new: Proposal) -> bool:
    """ "The lamp is damaged" and "the mug is missing" share no item, and differ in something else too."""
    besides = [(name, value) for name, value in old.draft.arguments.items() if not isinstance(value, list)]
    return (
        _same_change(old, new) and _other_items(old, new) and any(new.draft.arguments.get(n) != v for n, v in besides)
    )
