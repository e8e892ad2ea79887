"""Judging a typed yes or no. This is code alone, so no model can confirm anything. No I/O.

A yes may repeat the proposal's own words and may add none. In any doubt the proposal is shown again.
"""

import re

from router.coordinator.situation import Situation, show_again
from router.coordinator.steps import Decision, Plan, Say, Step
from router.language import cues
from router.language.choosing import Pick, pick
from router.language.text import clip, fold
from router.messages import MAX_LABEL_CHARS, Choice
from router.store.memory import OpenProposal, OpenQuestion

_CANCEL = re.compile(r"\W*(cancel|取消)(?: that|吧)?\W*", re.I)
_CONFIRM = re.compile(r"confirm|确认|确定", re.I)
_FIRM = re.compile(r"confirm|\byes\b|go ahead|确认|确定|是的", re.I)
_URGES = re.compile(r"\W*(?:那就?)?([^\W不别没]{1,2})吧\W*")
_ONLY = re.compile(r"\W*(?:(?:yes|ok)\W+(?:but )?)?(?:only|just|只要?)(.+)", re.I)


def as_verdict(now: Situation, text: str) -> Plan | None:
    folded, asked, entries = fold(text), now.asked, list(now.memory.open)
    if len(entries) > 1 and (plan := _one_by_one(now, folded, entries)):
        return plan
    word, rest = _opening(now, folded, entries)
    if word is None:
        return None
    if word == "yes" and cues.is_question(folded):
        return Plan((show_again(entries),)) if entries and not cues.residue(rest) else None
    everything = cues.EVERYTHING.search(folded) is not None
    rest = cues.EVERYTHING.sub(" ", rest)
    if plain := not cues.residue(rest) or cues.small_talk(rest):
        if asked and asked.kind in ("confirm", "reject") and len(asked.choices) == 1:
            entries = [entry for entry in entries if entry.proposal.id == asked.choices[0].value]
        elif asked and asked.kind in ("slot", "intent") and not any(map(now.just_shown, entries)):
            return _yes_or_no_to(now, asked, text, word)
        elif asked and word == "yes" and _takes_a_yes(asked) and not _CONFIRM.search(folded):
            return Plan((show_again(entries),))  # it may have meant the question
    elif word == "no" or not (entries := _repeated(rest, entries)):
        return None
    decision: Decision = "confirm" if word == "yes" else "reject"
    if not entries:
        return Plan((Say(now.wording.nothing_open if word == "yes" else now.wording.left_alone),))
    if len(entries) > 1 and not everything:
        return Plan((_ask_which(now, entries, decision),), keeps_language=bool(plain))
    listed = asked is not None and asked.kind == "confirm" and asked.asked_in <= now.inbound.seen
    # After a reply that was not understood, "ok" may only mean "I see that nothing was done".
    meant = _FIRM.search(folded) is not None or not any(entry.doubted for entry in entries)
    return Plan(tuple(now.decide(entries, decision, seen=meant and (listed or all(map(now.just_shown, entries))))))


def _opening(now: Situation, folded: str, entries: list[OpenProposal]) -> tuple[str | None, str]:
    """Yes, no or neither, and the words after it."""
    shown = [now.asked.text] if now.asked else [e.proposal.draft.text for e in entries if now.just_shown(e)]
    if shown and (cancel := _CANCEL.fullmatch(folded)):
        return (None, "") if any(cancel[1].lower() in text.lower() for text in shown) else ("no", "")
    if (shown or entries) and cues.backs_out(folded):
        return "no", ""
    stance = cues.stance(folded)
    if stance.word is None and not now.asked and (urged := _URGES.fullmatch(folded)):
        return ("yes" if len(shown) == 1 and urged[1] in shown[0][:24] else None), ""
    return None if stance.word == "yes" and stance.amends else stance.word, folded[stance.rest :]


def _one_by_one(now: Situation, folded: str, entries: list[OpenProposal]) -> Plan | None:
    """ "Yes to the invoice, no to the cancel", or "only the invoice"."""
    if (only := _ONLY.fullmatch(folded)) and cues.residue(only[1]) and len(meant := _repeated(only[1], entries)) == 1:
        return Plan((_ask_which(now, meant, "confirm"),))
    steps: list[Step] = []
    for clause in filter(str.strip, re.split(r"[,;.。]|\band\b|\bbut\b", folded)):
        stance = cues.stance(clause)
        rest = re.sub(r"^\s*to\b", "", clause[stance.rest :])
        meant = _repeated(rest, entries) if stance.word and not stance.amends and cues.residue(rest) else []
        if len(meant) != 1:
            return None
        entries = [entry for entry in entries if entry is not meant[0]]
        seen = now.just_shown(meant[0]) and not meant[0].doubted
        steps += now.decide(meant, "confirm" if stance.word == "yes" else "reject", seen=seen)
    return Plan(tuple(steps)) if steps else None


def _repeated(words: str, entries: list[OpenProposal]) -> list[OpenProposal]:
    return [entry for entry in entries if cues.only_repeats(words, entry.proposal.draft.text)]


def _takes_a_yes(question: OpenQuestion) -> bool:
    by_a_model = question.kind == "slot" and question.part is not None and not question.part.asked
    return question.kind == "intent" or by_a_model


def _yes_or_no_to(now: Situation, question: OpenQuestion, text: str, word: str) -> Plan:
    by_label = pick(text, question.choices, many=False) if question.kind == "slot" else None
    if by_label or (question.kind == "slot" and question.part and not question.part.asked):
        return now.answering(question, text, by_label)  # a yes/no slot, or a model's own question
    if word == "no":
        return Plan((Say(now.wording.left_alone),), closes=question)
    if len(question.choices) == 1:
        return now.answering(question, text, Pick((question.choices[0].value,), bare=True))
    return Plan((Say(now.wording.clarify, asks=question),), closes=question)


def _ask_which(now: Situation, entries: list[OpenProposal], decision: Decision) -> Say:
    choices = tuple(Choice(value=e.proposal.id, label=clip(e.proposal.draft.text, MAX_LABEL_CHARS)) for e in entries)
    if decision == "confirm":
        return Say(now.wording.confirm_which, asks=OpenQuestion(kind="confirm", text="", choices=choices, many=True))
    return Say(now.wording.decline_which, asks=OpenQuestion(kind="reject", text="", choices=choices, many=True))
