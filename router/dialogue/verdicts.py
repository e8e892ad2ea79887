"""What a yes or a no is about: an open proposal, a question, or a request that waits for staff. No I/O.

`consent_to` is the only way from words to a confirmation, and it takes only the closed lists of `language.consent`.
The rest is read loosely, and so can decline a proposal or show it again, but never confirm it.
"""

from collections.abc import Sequence

from router.core.proposal import Proposal
from router.dialogue import cues
from router.dialogue.acts import Act, Affirm, Ambiguous, Chat, Decline, Hedge, Inform, Inquire, Retract, Select
from router.dialogue.choices import pick, places_in
from router.dialogue.reader import Clause
from router.dialogue.state import Frame, OpenProposal, Situation
from router.language import consent
from router.language.text import fold, terms


def consent_to(now: Situation, text: str) -> list[Act]:
    """Return what the whole message plainly agrees to, if it does."""
    asked, entries = now.asked, list(now.memory.open)
    if listed := asked is not None and asked.kind == "confirm" and asked.asked_in <= now.seen:
        assert asked is not None
        if picked := _picked(text, asked):
            chosen = [entry for entry in entries if entry.proposal.id in picked]
            return [Affirm(_proposals(chosen)) if chosen else Chat("nothing_open")]
        entries = [entry for entry in entries if any(entry.proposal.id == choice.value for choice in asked.choices)]
    if not entries:
        return []
    if answers := consent.one_by_one(text, [entry.proposal.draft.intent for entry in entries]):
        agreed, declined = ([entries[at] for at, yes in answers.items() if yes is side] for side in (True, False))
        seen = all((listed or now.just_shown(entry)) and not entry.doubted for entry in agreed)
        return [
            Decline(_proposals(declined)),
            Affirm(_proposals(agreed)) if seen else Hedge(_proposals(agreed), doubted=False),
        ]
    if (yes := consent.consent(text, entries[0].proposal.draft.intent if len(entries) == 1 else None)) is None:
        return []
    if asked and asked.kind != "confirm":
        if asked.kind == "reject" or not any(map(now.just_shown, entries)):
            return []  # it answers the question
        if (asked.kind == "intent" or asked.by_a_model) and not cues.CONFIRM.search(fold(text)):
            return [Hedge(_proposals(entries), doubted=False)]  # it may have meant the question
    if len(entries) > 1 and not yes.to_all:
        return [Ambiguous(_proposals(entries), "confirm")]
    # After a reply that was not understood, "ok" may only mean "I see that nothing was done".
    meant = yes.firm or not any(entry.doubted for entry in entries)
    seen = listed or all(map(now.just_shown, entries))
    return [Affirm(_proposals(entries)) if meant and seen else Hedge(_proposals(entries), doubted=False)]


def loose_yes(now: Situation, text: str) -> Act:
    frame = now.asked if not now.shown else None
    if frame and frame.kind in ("slot", "intent"):
        if frame.kind == "slot" and (found := pick(text, frame.choices, many=False)):
            return Select(frame, found.values)
        if frame.by_a_model or (frame.form and any(field.value for field in frame.form.fields)):
            return Inform(frame, text)  # it may agree to the form as it is filled in
        return Select(frame, (frame.choices[0].value,)) if len(frame.choices) == 1 else Chat("take_your_time", frame)
    if now.memory.open:
        return Hedge(_proposals(now.memory.open))
    waiting = next((frame for frame in reversed(now.memory.questions) if frame.kind == "slot"), None)
    return Chat("take_your_time", waiting) if waiting else Chat("nothing_open")


def no_to(now: Situation, clauses: Sequence[Clause], text: str) -> Act:
    """A no, or the taking back of a request. What it names decides which, and otherwise what came last."""
    waiting = now.withdrawable[len(now.memory.open) :] if cues.WITHDRAW.search(fold(text)) else []
    if named := about(waiting or now.withdrawable, clauses) or (waiting if not any(c.ids for c in clauses) else []):
        return _declining(named, text)
    if (frame := now.asked) and not now.shown:
        if frame.kind in ("confirm", "reject"):
            return _declining([p for p in now.withdrawable if any(p.id == c.value for c in frame.choices)], text)
        plain = all(clause.empty for clause in clauses)
        if frame.kind == "slot" and plain and (found := pick(text, frame.choices, many=False)):
            return Select(frame, found.values)  # a slot whose choices are yes and no
        return Inform(frame, text) if frame.by_a_model and plain else Retract(frame)
    if any(clause.ids for clause in clauses):
        return Chat("left_alone")
    if now.memory.open:
        return _declining(now.withdrawable if cues.EVERYTHING.search(fold(text)) else _proposals(now.memory.open), text)
    # A bare no can also answer "Anything else?", so it takes back only what the last reply was about.
    firm = any(not clause.empty or clause.role == "retraction" for clause in clauses)
    own = [each for each in now.confirmed if each.number and (firm or each.number == now.number - 1)]
    if own:  # rejecting one that has gone ahead changes nothing, and tells the customer that it is too late
        return _declining([e.proposal for e in own if e.proposal in now.withdrawable] or [own[-1].proposal], text)
    return Inquire(now.unsettled) if firm and now.unsettled else Chat("left_alone")


def about(proposals: Sequence[Proposal], clauses: Sequence[Clause]) -> list[Proposal]:
    """Return the proposals that the clauses name, by id, by the write that they forbid, by place or by their words."""
    words = " ".join(clause.words for clause in clauses)
    ids = {mention.value for clause in clauses for mention in clause.ids}
    fitting = [each for each in proposals if not ids or ids & set(each.draft.facts.values())]
    forbidden = {clause.forbids for clause in clauses}
    if by_label := [each for each in fitting if f"{each.specialist}.{each.draft.intent}" in forbidden]:
        return by_label
    if ids or not fitting:
        return fitting if forbidden == {None} else []
    if places := [place for place, *_ in places_in(words, len(fitting)) if 1 <= place <= len(fitting)]:
        return [fitting[place - 1] for place in places]
    heard = terms(cues.residue(cues.NEGATOR.sub(" ", words)), characters=False)
    known = [terms(each.draft.text, characters=False) for each in fitting]
    shared = set.intersection(*known) if len(known) > 1 else set()
    return [
        each
        for each, own in zip(fitting, known, strict=True)
        if any((len(t) > 1 and not t.isascii()) or len(t) > 3 for t in heard & (own - shared))
    ]


def loose_one_by_one(now: Situation, clauses: Sequence[Clause]) -> list[Act]:
    """ "Ok cancel it but don't send the invoice", or "only the invoice". What it agrees to is asked once more."""
    agreed: list[Proposal] = []
    declined: list[Proposal] = []
    for clause in clauses:
        refuses = bool(clause.forbids or clause.role == "retraction" or "no" in clause.markers)
        refuses |= cues.NEGATOR.search(clause.words) is not None
        answers = refuses or "yes" in clause.markers or cues.ONLY.search(clause.words)
        meant = about(_proposals(now.memory.open), [clause])
        if clause.question or (clause.ids and not meant):
            return []
        (declined if refuses else agreed).extend(meant if answers and len(meant) == 1 else ())
    if not agreed and not declined:
        return []
    agreed = [each for each in agreed if each not in declined]
    return (
        [Decline(tuple(declined)), Hedge(tuple(agreed), doubted=False)]
        if declined
        else [Ambiguous(tuple(agreed), "confirm")]
    )


def _declining(proposals: Sequence[Proposal], text: str) -> Act:
    if len(proposals) > 1 and not cues.EVERYTHING.search(fold(text)):
        return Ambiguous(tuple(proposals), "reject")
    return Decline(tuple(proposals)) if proposals else Chat("left_alone")


def _picked(text: str, asked: Frame) -> list[str]:
    """Return the proposals whose buttons were pressed, or whose places were typed."""
    buttons = {tuple(said.split()): c.value for c in asked.choices for said in (c.label, c.value)}
    for lines in ([text], text.splitlines()):
        if all(tuple(line.split()) in buttons for line in lines):
            return [buttons[tuple(line.split())] for line in lines]
    places = consent.places(text)
    return [asked.choices[at].value for at in places] if all(at < len(asked.choices) for at in places) else []


def _proposals(entries: Sequence[OpenProposal]) -> tuple[Proposal, ...]:
    return tuple(entry.proposal for entry in entries)
