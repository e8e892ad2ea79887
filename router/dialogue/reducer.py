"""Applying a message's acts to the conversation's state. It is a table with no I/O, and it reads no text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from router.classifier import HUMAN, OUT_OF_SCOPE
from router.classifier.labels import route_of
from router.core.conversation import Submission
from router.core.form import EDIT, MISTYPED, VALUES
from router.dialogue.acts import (
    Act,
    Affirm,
    Ambiguous,
    Chat,
    Correct,
    Decline,
    Hedge,
    Inform,
    Inquire,
    Person,
    Request,
    Retract,
    Select,
    Submit,
)
from router.dialogue.catalog import Catalog
from router.dialogue.interpreter import interpret
from router.dialogue.reader import read
from router.dialogue.requests import request_for
from router.dialogue.state import Frame, Memory, Part, Situation
from router.dialogue.steps import Decide, HandOff, OutOfScope, Plan, Report, Say, ShowAgain, Step, Unsure
from router.language.text import clip, detect_language
from router.messages import MAX_LABEL_CHARS, MAX_SUMMARY_CHARS, Choice, Exchange, Values
from router.settings.wording import Wording

MAX_PARTS = 6


def understand(now: Situation, submission: Submission) -> Plan:
    """Read a message, interpret it and apply its acts. A button or a form is data, and passes no reader."""
    if submission.kind != "message":
        return Plan((Decide(submission.proposal_id or "", submission.kind),), now.memory, keeps_language=True)
    if filled := submission.form:
        frames = [frame for frame in now.memory.questions if frame.form and frame.form.id == filled.id]
        plan = apply_acts(now, [Submit(frame, filled.values) for frame in frames] or [Chat("form_closed")])
    elif submission.edits:
        edited = [entry.proposal for entry in now.memory.open if entry.proposal.id == submission.edits]
        plan = apply_acts(now, [Correct(proposal, wants_form=True) for proposal in edited] or [Chat("nothing_open")])
    else:
        counts_in = now.memory.listed if not now.asked and len(now.memory.open) < 2 else ()
        return apply_acts(now, interpret(read(submission.text, now.catalog, counts_in), now))
    return replace(plan, keeps_language=True)


def steps_for(text: str, catalog: Catalog, wording: Wording) -> list[Step]:
    """Return what a message means as the first of its conversation."""
    now = Situation(Memory(), catalog, wording, detect_language(text, "en"))
    return list(plan_for(text, now).steps)


def plan_for(text: str, now: Situation) -> Plan:
    """Return what the desk makes of typed words, with no lesson and no list for "the second one" to count in."""
    return apply_acts(now, interpret(read(text, now.catalog), now))


def apply_acts(now: Situation, acts: Sequence[Act]) -> Plan:
    steps: list[Step] = []
    for each in (effect for act in acts for effect in _effects(act, now)):
        before = steps[-1] if steps else None
        if isinstance(each, Part) and len(steps) >= MAX_PARTS:
            steps.append(Say(now.wording.too_many, " ".join(each.named.values()) or each.text))
        elif isinstance(each, Part) and each.conditional and isinstance(before, Part):
            steps[-1] = before.model_copy(update={"then": (*before.then, each)})
        else:
            steps.append(each)
    answering = [act for act in acts if isinstance(act, Inform | Select | Submit | Retract | Chat) and act.frame]
    closed = [act.frame for act in answering if not (isinstance(act, Inform) and act.otherwise)]
    return Plan(
        _with_reminder(steps, acts, now),
        _next_state(now, acts, closed),
        closes=answering[0].frame if answering else None,
        keeps_language=all(isinstance(act, Inform | Select | Correct | Ambiguous) for act in acts),
        amends=any(isinstance(act, Correct) and act.explicit for act in acts)
        or any(act.frame and act.frame.asked == EDIT for act in answering),
    )


def _effects(act: Act, now: Situation) -> Iterator[Step]:
    wording = now.wording
    match act:
        case Request(how_to=True):
            offer = (Choice(value=act.label, label=now.catalog.title(act.label, now.language)),)
            unclear = Part(text=act.text, specialist=route_of(act.label), covered=act.covered or bool(act.candidates))
            explanation = now.catalog.intents[act.label].explain or wording.clarify
            yield Say(explanation, asks=Frame(kind="intent", text="", choices=offer, part=unclear))
        case Request():
            yield part_for(act)
        case Inform():
            asked = None if act.resumes else act.frame.asked
            otherwise = part_for(act.otherwise) if act.otherwise else None
            yield act.frame.resumed(text=act.text, named=act.named, asked=asked, otherwise=otherwise)
        case Submit():
            yield act.frame.resumed(slots={**act.frame.resumed().slots, VALUES: dict(act.values)})
        case Select():
            yield from _selected(act, now)
        case Correct():
            yield _corrected(act)
        case Affirm() | Decline():
            yield from (Decide(each.id, "confirm" if isinstance(act, Affirm) else "reject") for each in act.proposals)
        case Hedge():
            yield from [ShowAgain(act.proposals, act.doubted)] if act.proposals else ()
        case Ambiguous():
            choices = tuple(Choice(value=p.id, label=clip(p.draft.text, MAX_LABEL_CHARS)) for p in act.proposals)
            which = wording.confirm_which if len(choices) > 1 else wording.not_yet_confirmed
            question = Frame(kind=act.decision, text="", choices=choices, many=True)
            yield Say(which if act.decision == "confirm" else wording.decline_which, asks=question)
        case Retract():
            yield Say(wording.left_alone)
        case Inquire():
            yield Report(act.requests)
        case Chat(kind="anger" | "robot" | "other_language" | "why_denied"):
            person = Choice(value=HUMAN, label=wording.person[now.language])
            yield Say(getattr(wording, act.kind), asks=Frame(kind="intent", text="", choices=(person,)))
        case Chat():
            yield Say(getattr(wording, act.kind), asks=act.frame)
        case Person():
            yield HandOff()
        case Unsure() | OutOfScope():
            yield act
        case _:
            assert_never(act)


def step_for(label: str, text: str, named: dict[str, str], *, context: str = "") -> Step:
    act = request_for(label, text, named, context=context)
    return part_for(act) if isinstance(act, Request) else HandOff() if isinstance(act, Person) else act


def part_for(request: Request) -> Part:
    specialist, _, intent = request.label.partition(".")
    return Part(
        text=request.text,
        specialist=specialist,
        intent=intent,
        request=clip(request.context, MAX_SUMMARY_CHARS),
        named=request.named,
        covered=request.covered,
        candidates=request.candidates,
        conditional=request.conditional,
        afresh=request.afresh,
        slots={MISTYPED: request.mistyped} if request.mistyped else {},
    )


def _selected(act: Select, now: Situation) -> Iterator[Step]:
    frame = act.frame
    if frame.kind == "slot":
        yield frame.resumed(text=act.text, named=act.named, picked=act.values)
    elif frame.kind == "intent":
        label = act.values[0] if act.values[0] in now.catalog.intents or "." not in act.values[0] else OUT_OF_SCOPE
        first, named = (frame.part.text, frame.part.named) if frame.part else ("", {})
        yield step_for(label, act.text or first, named | act.named, context=f"{first}\n{act.text}" if act.text else "")
    elif not (chosen := tuple(each for each in now.withdrawable if each.id in act.values)):
        yield Say(now.wording.nothing_open)
    else:  # picked in words that are no plain yes
        yield from _effects(Decline(chosen) if frame.kind == "reject" else Ambiguous(chosen, "confirm"), now)


def _corrected(act: Correct) -> Part:
    proposal, draft = act.proposal, act.proposal.draft
    slots: Values = {**draft.slots, EDIT: True} if act.wants_form else draft.slots
    return Part(
        text=act.text,
        specialist=proposal.specialist,
        intent=draft.intent,
        named=act.named or ({} if any(name[0] != "_" for name in draft.slots) else draft.facts),
        request=proposal.request,
        slots=slots,
        corrects=proposal.id,
        earlier=(Exchange(customer=proposal.request, desk=clip(draft.text, MAX_SUMMARY_CHARS)),),
        otherwise=part_for(act.otherwise) if act.otherwise else None,
    )


def _next_state(now: Situation, acts: Sequence[Act], closed: Sequence[Frame | None]) -> Memory:
    """Only a slot's frame outlives the next message. A write's is put again after its first aside."""
    frames = [frame for frame in now.memory.questions if frame.kind == "slot" and not any(frame is f for f in closed)]
    asked = now.asked
    aside = all(isinstance(act, Request) and not now.catalog.writes(act.label) and not act.how_to for act in acts)
    if aside and asked and asked in frames and now.catalog.writes(asked.label) and not asked.interrupted:
        frames[frames.index(asked)] = asked.model_copy(update={"asked_in": 0, "interrupted": True})
    declined = [each for act in acts if isinstance(act, Decline) for each in act.proposals]
    return now.memory.model_copy(
        update={"questions": tuple(frames), "declined": declined[0] if len(declined) == 1 else None}
    )


def _with_reminder(steps: list[Step], acts: Sequence[Act], now: Situation) -> tuple[Step, ...]:
    """A reply that may bear on a waiting request says that it still waits, so that none goes ahead unawares."""
    kept = [each for each in steps if not (isinstance(each, Say) and each.text is now.wording.left_alone)]
    unread = len(kept) < len(steps) or any(isinstance(act, Unsure | OutOfScope | Decline) for act in acts)
    subjects = {name for each in steps if isinstance(each, Part) for name in each.named.values() or [each.specialist]}
    decided = {each.proposal_id for each in steps if isinstance(each, Decide)}
    related = tuple(
        each
        for each in now.unsettled
        if each.number
        and each.proposal.id not in decided
        and (unread or subjects & {each.proposal.specialist, *each.proposal.draft.facts.values()})
    )
    return (*kept, Report(related)) if related else tuple(steps)
