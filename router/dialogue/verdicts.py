"""What a typed yes or no does to the open proposals. No I/O.

`as_consent` is the only way from words to a confirmation, and it takes only the closed lists of `language.consent`.
Everything in `as_verdict` is read loosely, and so can decline a proposal or show it again, but never confirm it.
"""

import re
from dataclasses import replace

from router.core.proposal import Confirmed
from router.dialogue import cues
from router.dialogue.choices import Pick, pick
from router.dialogue.situation import Situation, show_again
from router.dialogue.state import OpenProposal, OpenQuestion, Part
from router.dialogue.steps import Decide, OutOfScope, Plan, Report, Say, Step, Unsure
from router.language import consent
from router.language.text import fold

_CANCEL = re.compile(r"\W*(cancel|取消)(?: that|吧)?\W*", re.I)
_ONLY = re.compile(r"\W*(?:(?:yes|ok)\W+(?:but )?)?(?:only|just|只要?)(.+)", re.I)


def as_consent(now: Situation, text: str) -> Plan | None:
    """The proposals that the whole message plainly agrees to, if it does."""
    asked, entries = now.asked, list(now.memory.open)
    if not entries:
        return None
    if listed := asked is not None and asked.kind == "confirm" and asked.asked_in <= now.inbound.seen:
        assert asked is not None
        if picked := _picked(text, asked):
            chosen = [entry for entry in entries if entry.proposal.id in picked]
            return Plan(_confirming(chosen) or (Say(now.wording.nothing_open),), closes=asked, keeps_language=True)
        entries = [entry for entry in entries if any(entry.proposal.id == choice.value for choice in asked.choices)]
    if answers := consent.one_by_one(text, [entry.proposal.draft.intent for entry in entries]):
        agreed = [entries[at] for at, yes in answers.items() if yes]
        seen = all((listed or now.just_shown(entry)) and not entry.doubted for entry in agreed)
        declined = [Decide(entries[at].proposal.id, "reject") for at, yes in answers.items() if not yes]
        return Plan((*declined, *(_confirming(agreed) if seen else [show_again(agreed)])))
    yes = consent.consent(text, entries[0].proposal.draft.intent if len(entries) == 1 else None)
    if yes is None or not entries:
        return None
    if asked and asked.kind != "confirm":
        if asked.kind == "reject" or not any(map(now.just_shown, entries)):
            return None  # it answers the question
        if _takes_a_yes(asked) and not cues.CONFIRM.search(fold(text)):
            return Plan((show_again(entries),))  # it may have meant the question
    if len(entries) > 1 and not yes.to_all:
        return Plan((now.ask_which([entry.proposal for entry in entries], "confirm"),), keeps_language=True)
    # After a reply that was not understood, "ok" may only mean "I see that nothing was done".
    meant = yes.firm or not any(entry.doubted for entry in entries)
    seen = listed or all(map(now.just_shown, entries))
    return Plan(_confirming(entries) if meant and seen else (show_again(entries),))


def _picked(text: str, asked: OpenQuestion) -> list[str]:
    """The proposals whose buttons were pressed, or whose places were typed."""
    buttons = {tuple(said.split()): c.value for c in asked.choices for said in (c.label, c.value)}
    for lines in ([text], text.splitlines()):
        if all(tuple(line.split()) in buttons for line in lines):
            return [buttons[tuple(line.split())] for line in lines]
    places = consent.places(text)
    return [asked.choices[at].value for at in places] if all(at < len(asked.choices) for at in places) else []


def _confirming(entries: list[OpenProposal]) -> tuple[Step, ...]:
    return tuple(Decide(entry.proposal.id, "confirm") for entry in entries)


def as_verdict(now: Situation, text: str) -> Plan | None:
    """A no, or something like a yes that is not a plain one."""
    folded, asked, entries = fold(text), now.asked, list(now.memory.open)
    if len(entries) > 1 and (plan := _one_by_one(now, folded, entries)):
        return plan
    word, rest = _opening(now, folded, entries)
    if word is None:
        return None
    if word == "yes" and cues.is_question(folded):
        return Plan((show_again(entries, doubted=True),)) if entries and not cues.residue(rest) else None
    everything = cues.EVERYTHING.search(folded) is not None
    rest = cues.EVERYTHING.sub(" ", rest)
    if plain := not cues.residue(rest) or cues.small_talk(rest):
        if asked and asked.kind in ("confirm", "reject") and len(asked.choices) == 1:
            entries = [entry for entry in entries if entry.proposal.id == asked.choices[0].value]
        elif asked and asked.kind in ("slot", "intent") and not any(map(now.just_shown, entries)):
            return _yes_or_no_to(now, asked, text, word)
    elif word == "no" or not (entries := _repeated(rest, entries)):
        return None
    if not entries:
        return Plan((Say(now.wording.nothing_open if word == "yes" else now.wording.left_alone),))
    if word == "yes":
        return Plan((show_again(entries, doubted=True),))
    if len(entries) > 1 and not everything:
        return Plan((now.ask_which([entry.proposal for entry in entries], "reject"),), keeps_language=bool(plain))
    return Plan(tuple(Decide(entry.proposal.id, "reject") for entry in entries))


def _opening(now: Situation, folded: str, entries: list[OpenProposal]) -> tuple[str | None, str]:
    """Yes, no or neither, and the words after it."""
    shown = [now.asked.text] if now.asked else [e.proposal.draft.text for e in entries if now.just_shown(e)]
    if shown and (cancel := _CANCEL.fullmatch(folded)):
        return (None, "") if any(cancel[1].lower() in text.lower() for text in shown) else ("no", "")
    stance = cues.stance(folded)
    if (shown or entries) and (cues.backs_out(folded) or cues.backs_out(folded[stance.rest :])):
        return "no", ""
    return None if stance.word == "yes" and stance.amends else stance.word, folded[stance.rest :]


def _one_by_one(now: Situation, folded: str, entries: list[OpenProposal]) -> Plan | None:
    """ "Ok cancel it but don't send the invoice", or "only the invoice". What it agrees to is asked once more."""
    if (only := _ONLY.fullmatch(folded)) and cues.residue(only[1]) and len(meant := _repeated(only[1], entries)) == 1:
        return Plan((now.ask_which([meant[0].proposal], "confirm"),))
    declined: list[Step] = []
    agreed: list[OpenProposal] = []
    for clause in filter(str.strip, re.split(r"[,;.。]|\band\b|\bbut\b", folded)):
        stance, forbidden = cues.stance(clause), cues.forbidden_action(clause)
        rest = forbidden or re.sub(r"^\s*to\b", "", clause[stance.rest :])
        answers = forbidden or (stance.word and not stance.amends)
        if len(meant := _repeated(rest, entries) if answers and cues.residue(rest) else []) != 1:
            return None
        entries = [entry for entry in entries if entry is not meant[0]]
        if forbidden or stance.word == "no":
            declined.append(Decide(meant[0].proposal.id, "reject"))
        else:
            agreed += meant
    if agreed and not declined:
        return Plan((now.ask_which([entry.proposal for entry in agreed], "confirm"),))
    return Plan((*declined, *([show_again(agreed)] if agreed else []))) if declined else None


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


def as_follow_up(now: Situation, text: str) -> Plan | None:
    if not now.confirmed:
        return None
    folded, named = fold(text), set(now.named(text).values())
    meant = [each for each in now.confirmed if named <= set(each.proposal.draft.facts.values())]
    if cues.WITHDRAW.search(folded) and not cues.is_question(folded) and not cues.NEGATOR.search(folded):
        besides = [s for s in now.fresh(text) if isinstance(s, Part) and s.named and not meant]
        plan = _withdrawing(now, list(now.confirmed) if besides else meant, folded)
        return plan and replace(plan, steps=(*plan.steps, *besides))
    if cues.withdraws(folded) and not cues.is_question(folded):
        if not now.memory.open:
            return _withdrawing(now, meant, folded)
    elif cues.HOW_IT_STANDS.search(folded) and (unsettled := _unsettled(meant)) and len(now.fresh(text)) == 1:
        return Plan((Report(unsettled),))
    if now.asked or now.memory.open or not cues.is_no(folded):
        return None
    # A bare no can also answer "Anything else?", so it takes back only what the last reply was about.
    if latest := [each for each in meant if each.number == now.inbound.number - 1]:
        return _withdrawing(now, latest, folded)
    return _withdrawing(now, meant, folded) if cues.backs_out(folded) else None


def with_reminder(now: Situation, plan: Plan) -> Plan:
    """A reply that may bear on a waiting request says that it still waits, so that none goes ahead unawares."""
    if not (unsettled := _unsettled(list(now.confirmed))):
        return plan
    steps = [step for step in plan.steps if not (isinstance(step, Say) and step.text is now.wording.left_alone)]
    unread = len(steps) < len(plan.steps) or any(isinstance(step, Unsure | OutOfScope | Decide) for step in steps)
    subjects = {name for s in steps if isinstance(s, Part) for name in s.named.values() or [s.specialist]}
    decided = {step.proposal_id for step in steps if isinstance(step, Decide)}
    related = tuple(
        each
        for each in unsettled
        if each.number
        and each.proposal.id not in decided
        and (unread or subjects & {each.proposal.specialist, *each.proposal.draft.facts.values()})
    )
    return replace(plan, steps=(*steps, Report(related))) if related else plan


def _withdrawing(now: Situation, meant: list[Confirmed], folded: str) -> Plan | None:
    """Rejecting one that has gone ahead changes nothing, and tells the customer that it is too late."""
    own = [each for each in meant if each.number]
    waiting = [each for each in own if each.standing.state == "awaiting_approval"]
    if len(waiting) > 1 and not cues.EVERYTHING.search(folded):
        return Plan((now.ask_which([each.proposal for each in waiting], "reject"),))
    if own:
        return Plan(tuple(Decide(each.proposal.id, "reject") for each in waiting or own[-1:]))
    return Plan((Report(tuple(meant)),)) if meant else None


def _unsettled(confirmed: list[Confirmed]) -> tuple[Confirmed, ...]:
    return tuple(each for each in confirmed if each.standing.state in ("awaiting_approval", "executing", "unknown"))
