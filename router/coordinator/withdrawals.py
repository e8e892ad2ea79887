"""Messages about a request that is already confirmed: taking it back, and asking how it stands. No I/O."""

from dataclasses import replace

from router.coordinator.situation import Situation
from router.coordinator.steps import Decide, Plan, Report, Say, Step
from router.language import cues
from router.language.text import fold
from router.store.memory import Part
from router.store.records import Confirmed


def as_follow_up(now: Situation, text: str) -> Plan | None:
    if not now.confirmed:
        return None
    folded, named = fold(text), set(now.named(text).values())
    meant = [each for each in now.confirmed if named <= set(each.proposal.draft.facts.values())]
    if cues.withdraws(folded) and not cues.is_question(folded):
        if not now.memory.open or cues.WITHDRAW.search(folded):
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
    """ "I won't change anything" is not true while a request waits, and a lookup does not show one that does."""
    unsettled = _unsettled(list(now.confirmed))
    if not unsettled:
        return plan
    steps: list[Step] = []
    looked_up: set[str] = set()
    for step in plan.steps:
        steps.append(Report(unsettled) if isinstance(step, Say) and step.text is now.wording.left_alone else step)
        if isinstance(step, Part) and step.intent and not now.catalog.writes(f"{step.specialist}.{step.intent}"):
            looked_up |= set(step.named.values()) or {step.specialist}
    related = tuple(e for e in unsettled if looked_up & {e.proposal.specialist, *e.proposal.draft.facts.values()})
    return replace(plan, steps=(*steps, Report(related)) if related else tuple(steps))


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
