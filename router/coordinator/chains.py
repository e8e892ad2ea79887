"""A part, and then those that depend on it."""

from router.coordinator.desk import Turn
from router.coordinator.own_answers import QUOTE_CHARS
from router.coordinator.parts import answer_part
from router.coordinator.planning import Planner
from router.coordinator.steps import Result
from router.language.text import clip
from router.messages import Budget, Text
from router.models.budget import Meter
from router.store.memory import Part


def shares_of(turn: Turn, part: Part) -> int:
    """How many equal shares of the turn's budget it takes. A planner has two calls to make, and gets one."""
    return 1 + len(part.then) + _is_planned(turn, part)


async def answer_chain(turn: Turn, part: Part, share: Budget) -> list[Result]:
    """If the first part asks a question, the others wait in that question."""
    if not part.then:
        return [await answer_part(turn, part, share)]
    wording = turn.desk.settings.wording
    left = Meter(share * (1 + len(part.then)))
    planner = Planner(turn, part, share) if _is_planned(turn, part) else None
    if planner and not (part.asked or part.slots):
        part = await planner.plan()
    first = await answer_part(turn, part, left.share(1 + len(part.then)))
    results, waiting = [first], [] if first.question and first.question.kind == "slot" else list(part.then)
    if not first.succeeded:
        results, waiting = results + [_not_done(turn, each, wording.skipped) for each in waiting], []
    left.usage += first.usage
    reviser = planner
    while waiting:
        if reviser and waiting[0].conditional:
            revised = await reviser.revise(results, waiting)
            results += [_not_done(turn, each, wording.condition_unmet) for each in waiting if each not in revised]
            waiting, reviser = revised, None
            continue
        budget, dependent = left.share(len(waiting)), waiting.pop(0)
        dependent = dependent.model_copy(update={"named": first.facts | dependent.named})
        results.append(await answer_part(turn, dependent, budget))
        left.usage += results[-1].usage
    if planner:
        first.usage += planner.usage
    return results


def _is_planned(turn: Turn, part: Part) -> bool:
    return bool(part.then) and turn.level == "agent"


def _not_done(turn: Turn, part: Part, why: Text) -> Result:
    return Result(turn.say(why, request=clip(part.text, QUOTE_CHARS)), succeeded=False)
