"""The first two stages of routing: the conversation's state, then the local classifier. No I/O."""

import re
from dataclasses import replace
from itertools import islice

from router.dialogue import cues, references
from router.dialogue.choices import pick
from router.dialogue.clauses import BREAK
from router.dialogue.references import with_places_named
from router.dialogue.requests import is_bare, only_names_goods
from router.dialogue.situation import Situation, show_again
from router.dialogue.state import OpenQuestion, Part
from router.dialogue.steps import Decide, HandOff, OutOfScope, Plan, Say, Step, Unsure
from router.dialogue.verdicts import as_consent, as_follow_up, as_verdict, with_reminder
from router.language.entities import without
from router.language.text import clip, fold
from router.messages import MAX_SUMMARY_CHARS, Exchange

_MOST_BREAKS = 8


def understand(now: Situation) -> Plan:
    inbound, text = now.inbound, now.inbound.text
    if inbound.kind != "message":
        return Plan((Decide(inbound.proposal_id or "", inbound.kind),), keeps_language=True)
    return as_consent(now, text) or as_follow_up(now, text) or with_reminder(now, _read(now, text))


def _read(now: Situation, text: str) -> Plan:
    if kind := cues.small_talk(fold(text)):
        shown = [entry for entry in now.memory.open if now.just_shown(entry)]
        if shown and kind != "help":  # "👍" or "thanks" may be meant as a yes, so say that nothing is done yet
            return Plan((show_again(shown, doubted=True),))
        return Plan((Say(getattr(now.wording, kind)),))
    if now.asked and now.asked.free and now.asked.part and now.asked.part.asked and _only_stalls(now, text):
        return now.answering(now.asked, text, None)  # its skill asks again
    if cues.asks_what_is_kept(fold(text)) and not now.named(text):
        return Plan((Say(now.wording.what_is_kept),))
    if now.memory.listed and not now.asked and len(now.memory.open) < 2:
        text = with_places_named(text, now.memory.listed)
    return (
        _as_bare_pick(now, text)
        or as_verdict(now, text)
        or _as_correction(now, text)
        or _as_unread_answer(now, text)
        or _as_answer_and_request(now, text)
        or _as_answer_or_request(now, text)
    )


def _only_stalls(now: Situation, text: str) -> bool:
    """ "Not sure, get me a person" stalls too, but asks for something."""
    return cues.stalls(fold(text)) and not any(
        isinstance(step, HandOff) or (isinstance(step, Part) and step.covered) for step in now.fresh(text)
    )


def _as_bare_pick(now: Situation, text: str) -> Plan | None:
    """A button, position or id goes to the latest question that offered it, even after a change of subject."""
    for question in reversed(now.memory.questions):
        current = question is now.asked
        if not question.choices or not (current or question.kind == "slot"):
            continue
        if not current and now.asked and now.asked.free:
            break
        if (found := pick(text, question.choices, many=question.many)) and found.bare:
            mentions = now.catalog.entities.find(text)
            asks_about_it = mentions and re.search(r"[^\W_]|\?", without(fold(text), mentions))  # "and SO-2?"
            if current or not asks_about_it or any(choice.label == text for choice in question.choices):
                return now.answering(question, text, found)
    return None


def _as_correction(now: Situation, text: str) -> Plan | None:
    """ "Yes, but …" and "no wait, …" amend the proposal that was just shown. They never confirm it."""
    entries = [entry for entry in now.memory.open if entry.shown_in == now.inbound.number - 1]
    if not entries:
        return None
    stance = cues.stance(fold(text))
    rest, folded = text[stance.rest :], fold(text[stance.rest :])
    if now.asked and now.asked.kind == "slot" and not (stance.word or stance.amends):
        return None
    if not cues.residue(folded):
        return Plan((show_again(entries, doubted=True),)) if stance.amends else None
    fresh, named, proposal = now.fresh(rest), now.named(rest), entries[-1].proposal
    request = fresh[0] if isinstance(fresh[0], Part) and not is_bare(rest, now.catalog) else None
    own = request is not None and (request.specialist, request.intent) == (proposal.specialist, proposal.draft.intent)
    stray = isinstance(fresh[0], Unsure) or (isinstance(fresh[0], OutOfScope) and cues.ADDITION.search(folded))
    only_an_id = named and not re.search(r"[^\W_]", without(folded, now.catalog.entities.find(rest)))
    mends = not named and any(references.swapped(rest, str(value)) for value in proposal.draft.arguments.values())
    follows = stray or mends or (own and not named) or only_an_id
    goes_on = len(entries) == 1 and not cues.is_question(folded) and follows
    amends = bool(stance.word or stance.amends or cues.INSTEAD.search(folded))
    if not (amends or goes_on):
        return None
    looks_up = request is not None and not now.catalog.writes(f"{request.specialist}.{request.intent}")
    adds = stance.word == "yes" and not stance.amends and bool(named) and request is not None
    if isinstance(fresh[0], Decide | HandOff) or len(fresh) > 1 or looks_up or adds or (request and named and not own):
        if stance.word == "no" and len(entries) == 1 and not isinstance(fresh[0], Decide):
            return Plan((Decide(proposal.id, "reject"), *fresh))
        return Plan((*fresh, *([show_again(entries, doubted=True)] if stance.word == "yes" else [])))
    if len(entries) > 1:
        return Plan(tuple(fresh) if request else (show_again(entries, doubted=True),))
    part = Part(
        text=rest,
        specialist=proposal.specialist,
        intent=proposal.draft.intent,
        named=named or ({} if proposal.draft.slots else proposal.draft.facts),
        request=proposal.request,
        slots=proposal.draft.slots,
        corrects=proposal.id,
        earlier=(Exchange(customer=proposal.request, desk=clip(proposal.draft.text, MAX_SUMMARY_CHARS)),),
        otherwise=None if own or stance.word == "yes" else request,
    )
    return Plan((part,), keeps_language=request is None, amends=amends)


def _as_unread_answer(now: Situation, text: str) -> Plan | None:
    """A remark that asks for nothing, right after a proposal, was probably meant as its answer."""
    shown, folded = [entry for entry in now.memory.open if now.just_shown(entry)], fold(text)
    if not shown or now.asked or now.named(text) or cues.is_question(folded) or cues.WISH.search(folded):
        return None
    unread = all(isinstance(s, OutOfScope) or (isinstance(s, Part) and not s.covered) for s in now.fresh(text))
    return Plan((show_again(shown, doubted=True),), keeps_language=True) if unread else None


def _as_answer_and_request(now: Situation, text: str) -> Plan | None:
    """ "5 Elm Street. Also, where is B?" answers the question, and then asks for more."""
    asked, folded = now.asked, fold(text)
    if not (asked and asked.kind == "slot" and asked.part and asked.part.asked):
        return None
    for gap in islice(BREAK.finditer(folded), _MOST_BREAKS):
        answer, rest = text[: gap.start()], text[gap.end() :]
        if not rest.strip() or not (gap["joiner"] or re.search(r"[.。;再]", gap[0])):
            continue
        more, found = now.fresh(rest), pick(answer, asked.choices, many=asked.many)
        gives = (found and found.bare) or (asked.free and re.search(r"\d", answer) and not now.named(answer))
        new = all(isinstance(s, HandOff) or (isinstance(s, Part) and s.intent != asked.part.intent) for s in more)
        if gives and new and (found or _answers(now, asked, answer, now.fresh(answer))):
            plan = now.answering(asked, answer, found)
            return replace(plan, steps=(*plan.steps, *more))
    return None


def _as_answer_or_request(now: Situation, text: str) -> Plan:
    """A clear request is routed afresh and leaves the question open; anything else answers it."""
    fresh, asked = now.fresh(text), now.asked
    if not now.memory.questions:
        return Plan(tuple(fresh))
    questions = [q for q in now.memory.questions if q.kind == "slot" and q.asked_in]
    first, bare = fresh[0], is_bare(text, now.catalog)
    if bare and asked and asked.free and asked.part and asked.part.asked and not cues.is_question(fold(text)):
        # An id is no address or title: it says which record the question is about.
        update = {"text": text, "named": now.named(text), "asked": None}
        return Plan((asked.part.model_copy(update=update),), asked, keeps_language=True)
    question = questions[-1] if questions else None
    if question and _gives_a_code(now, question, text, fresh):
        return now.answering(question, text, None)
    if isinstance(first, Part) and len(fresh) == 1 and not bare:
        for same in reversed(questions):
            if (
                (part := same.part)
                and part.asked
                and (part.specialist, part.intent) == (first.specialist, first.intent)
            ):
                found = pick(text, same.choices, many=same.many) if same is asked else None
                resumed = part.model_copy(update={"text": text, "named": first.named, "asked": None, "picked": ()})
                picked = {"asked": part.asked, "picked": found.values} if found else {}
                return Plan((resumed.model_copy(update=picked),), same)
    if question is None or not _answers(now, question, text, fresh):
        return Plan(tuple(fresh))
    return now.answering(question, text, pick(text, question.choices, many=question.many))


def _gives_a_code(now: Situation, question: OpenQuestion, text: str, fresh: list[Step]) -> bool:
    """A number or a code was asked for, and here is one."""
    if question.choices or question.free or len(fresh) > 1 or not re.search(r"[\d@]", text) or now.named(text):
        return False
    return isinstance(fresh[0], Unsure | OutOfScope) or (question is now.asked and _is_own(question, fresh[0]))


def _answers(now: Situation, question: OpenQuestion, text: str, fresh: list[Step]) -> bool:
    current, first, folded = question is now.asked, fresh[0], fold(text)
    takes_anything = bool(question.free and question.part and question.part.asked)
    if takes_anything and cues.is_question(folded):
        return False
    labels = " ".join(choice.label for choice in question.choices)
    fits_several = bool(cues.residue(folded)) and cues.only_repeats(folded, labels) and isinstance(first, OutOfScope)
    if current and question.choices and (only_names_goods(text) or (fits_several and len(fresh) == 1)):
        return True
    asks = cues.is_question(folded) or cues.WISH.search(folded) is not None
    if is_bare(text[cues.stance(folded).rest :], now.catalog):
        return current and not takes_anything and not cues.is_question(folded)
    described = pick(text, question.choices, many=question.many) is not None
    if isinstance(first, Unsure | OutOfScope) and len(fresh) == 1:
        if isinstance(first, OutOfScope) and (asks or not question.free):
            return current and described
        return (question.free or current or described) and (current or not asks)
    if not current or not isinstance(first, Part) or asks or first.named or len(fresh) > 1:
        return False
    # "Send it to 5 Elm Street" sounds like a request, but it is what was asked for.
    return (described and _is_own(question, first)) or (question.free and cues.lead_in(folded) > 0)


def _is_own(question: OpenQuestion, step: Step) -> bool:
    return isinstance(step, Part) and question.part is not None and step.specialist == question.part.specialist
