"""Messages about a request that is already confirmed: taking it back, and asking how it stands. No I/O."""

from dataclasses import replace

from router.coordinator.situation import Situation
from router.coordinator.steps import Decide, OutOfScope, Plan, Report, Say, Unsure
from router.language import cues
from router.language.text import fold
from router.store.memory import Part
from router.store.records import Confirmed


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
