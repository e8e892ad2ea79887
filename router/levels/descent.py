"""When the desk goes down a level, and when it comes back.

Evidence is counted in customers, not calls: each has one vote on a signal, their latest. So however much one customer
fails or complains, they can neither lower the desk nor keep it down.
"""

from collections.abc import Mapping
from typing import Final, Literal

from router.messages import Level, Strict
from router.settings.sections import Levels, Signal, SignalName

LADDER: Final[tuple[Level, ...]] = ("agent", "single_step", "rules", "human")
MODEL_LEVELS: Final[tuple[Level, ...]] = ("agent", "single_step")
"""The levels at which a model may be called."""
MAX_RELAPSES: Final = 4
_PROBATION_WINDOWS = 4


class Tally(Strict):
    """The customers in one signal's window."""

    customers: int = 0
    troubled: int = 0


class LevelState(Strict):
    pinned: Level | None = None
    automatic: Level = "agent"
    """`agent` restricts nothing, so it is also where a desk without a model rests."""
    since_ms: int = 0
    """Turns from before this are no evidence: they were served at another level."""
    cause: SignalName | None = None
    """What last lowered it."""
    moved: Literal["down", "up"] | None = None
    relapses: int = 0


def lower_of(*levels: Level) -> Level:
    return max(levels, key=LADDER.index)


def level_of(pinned: Level | None, automatic: Level, top: Level, policy: Levels) -> Level:
    """`top` is the best that the desk is equipped for."""
    return lower_of(top, pinned or (automatic if policy.automatic else top))


def votes_of(health: Mapping[str, float], policy: Levels) -> dict[SignalName, bool]:
    """For each signal that a turn says something about, whether it went badly."""
    votes: dict[SignalName, bool] = {}
    if calls := health.get("model_calls"):
        votes["model_failures"] = health.get("model_failures", 0) > 0
        votes["model_latency"] = health.get("model_seconds", 0) / calls > policy.slow_seconds
    if health.get("tool_calls"):
        votes["tool_failures"] = health.get("tool_failures", 0) > 0
    return votes


def next_position(
    position: LevelState, tallies: Mapping[SignalName, Tally], now_ms: int, top: Level, policy: Levels
) -> LevelState:
    """One level down, one up, or the same position."""
    if position.pinned or not policy.automatic:
        return position
    level, signals = lower_of(top, position.automatic), policy.signals
    rung, seconds = LADDER.index(level), (now_ms - position.since_ms) / 1000
    for name, tally in tallies.items():
        # Only failing tools are a reason to stop answering: `rules` already does without a model.
        floor = min(LADDER.index(policy.lowest), LADDER.index("human" if name == "tool_failures" else "rules"))
        if rung < floor and _lowers_level(tally, signals[name]):
            relapses = position.relapses
            if position.moved == "up":
                on_probation = seconds < _PROBATION_WINDOWS * signals[name].seconds
                relapses = min(relapses + 1, MAX_RELAPSES) if on_probation else 0
            return LevelState(automatic=LADDER[rung + 1], since_ms=now_ms, cause=name, moved="down", relapses=relapses)
    if level == top or policy.recovery == "operator":
        return position
    rested = position.cause is None or seconds >= signals[position.cause].seconds * 2**position.relapses
    if not rested or any(_keeps_level_down(tally, signals[name]) for name, tally in tallies.items()):
        return position
    above = "agent" if LADDER[rung - 1] == top else LADDER[rung - 1]
    return position.model_copy(update={"automatic": above, "since_ms": now_ms, "moved": "up"})


def _lowers_level(tally: Tally, signal: Signal) -> bool:
    return tally.troubled >= signal.customers and tally.troubled / max(tally.customers, 1) >= signal.share


def _keeps_level_down(tally: Tally, signal: Signal) -> bool:
    """Half of what lowers the desk keeps it down."""
    enough = tally.troubled >= max(signal.customers / 2, 2)
    return enough and tally.troubled / max(tally.customers, 1) >= signal.share / 2
