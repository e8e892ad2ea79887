"""Telling a customer about requests that they have confirmed, and keeping one from being made twice. No I/O."""

import re
from dataclasses import replace

from router.coordinator.desk import Turn
from router.coordinator.steps import Result
from router.language.text import clip
from router.messages import MAX_SUMMARY_CHARS
from router.store.records import Confirmed, Proposal

_NAME_CHARS = 200


def naming(turn: Turn, text: str, proposal: Proposal) -> str:
    """The text, and under it which request it is about."""
    return f"{text}\n{turn.say(turn.desk.settings.wording.it_was, request=_name(turn, proposal))}"


def report(turn: Turn, request: Confirmed) -> str:
    wording = turn.desk.settings.wording
    if request.standing.state != "awaiting_approval":
        checking = request.standing.state in ("executing", "unknown")
        told = turn.say(wording.outcome_unknown if request.number else wording.checking_elsewhere)
        return naming(turn, told if checking else request.standing.told, request.proposal)
    waits = turn.say(wording.still_waiting, request=_name(turn, request.proposal))
    return f"{waits}\n{turn.say(wording.how_to_withdraw if request.number else wording.withdraw_elsewhere)}"


def without_repeats(turn: Turn, result: Result) -> Result:
    """A write that is under way is not proposed again, and one that may have been made is, with a warning."""
    texts, proposed, doubted = [result.text], [], result.doubted
    for proposal in result.proposed:
        twins = {each.standing.state: each for each in turn.lease.confirmed if same_write(each.proposal, proposal)}
        if twin := twins.get("awaiting_approval") or twins.get("executing") or twins.get("unknown"):
            texts.append(report(turn, twin))
        elif "needs_person" in twins:
            proposed.append(_with_warning(turn, proposal))
            doubted = True
        else:
            proposed.append(proposal)
    return replace(result, text="\n\n".join(filter(None, texts)), proposed=proposed, doubted=doubted)


def same_write(one: Proposal, other: Proposal) -> bool:
    first, second = one.draft, other.draft
    return (one.specialist, first.tool, first.arguments) == (other.specialist, second.tool, second.arguments)


def _with_warning(turn: Turn, proposal: Proposal) -> Proposal:
    """The warning is part of the proposal's own text, so that every frontend shows it beside the button."""
    warning, draft = _warning(turn, proposal), proposal.draft
    text = clip(warning + draft.text.removeprefix(warning), MAX_SUMMARY_CHARS)
    return proposal.model_copy(update={"draft": draft.model_copy(update={"text": text})})


def _warning(turn: Turn, proposal: Proposal) -> str:
    return f"{turn.desk.settings.wording.may_repeat[proposal.language]}\n"


def _name(turn: Turn, proposal: Proposal) -> str:
    """The question that the proposal opens with, without what it goes on to promise."""
    text = " ".join(proposal.draft.text.removeprefix(_warning(turn, proposal)).split())
    return clip(re.split(r"(?<=\?) |(?<=？)", text, maxsplit=1)[0], _NAME_CHARS)
