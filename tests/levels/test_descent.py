"""When the level moves, as a plain function."""

import random

import pytest

from router.levels.descent import LADDER, LevelState, Tally, level_of, next_position, votes_of
from router.settings.sections import Levels

POLICY = Levels()
BAD = Tally(customers=10, troubled=5)


def after(position, seconds, top="agent", policy=POLICY, **tallies):
    return next_position(position, tallies, position.since_ms + seconds * 1000, top, policy)


@pytest.mark.parametrize(
    ("signal", "last"),
    [("model_failures", "rules"), ("model_latency", "rules"), ("ratings", "rules"), ("tool_failures", "human")],
)
def test_trouble_lowers_one_level_at_a_time_and_only_tools_reach_human(signal, last):
    position, seen = LevelState(), []
    for _ in range(4):
        position = after(position, 1, **{signal: BAD})
        seen.append(position.automatic)
    assert seen == ["single_step", "rules", last, last] and position.cause == signal


@pytest.mark.parametrize("tally", [Tally(customers=4, troubled=4), Tally(customers=100, troubled=49), Tally()])
def test_it_takes_both_enough_customers_and_enough_of_them(tally):
    assert after(LevelState(), 1, tool_failures=tally) == LevelState()


@pytest.mark.parametrize(
    ("position", "policy"),
    [
        (LevelState(pinned="agent"), POLICY),
        (LevelState(), Levels(automatic=False)),
        (LevelState(automatic="rules", cause="ratings"), Levels(lowest="rules")),
    ],
)
def test_a_pin_or_a_setting_stops_descent(position, policy):
    assert after(position, 1, policy=policy, tool_failures=BAD) == position


def test_recovery_needs_time_and_less_than_half_the_trouble():
    down = after(LevelState(), 1, model_failures=BAD)
    assert after(down, 119) == down
    assert after(down, 120, model_failures=Tally(customers=10, troubled=3)) == down
    assert after(down, 120, model_failures=Tally(customers=20, troubled=4)).automatic == "agent"
    assert after(down, 120, ratings=Tally(customers=1, troubled=1)).automatic == "agent"
    assert after(down, 10**6, policy=Levels(recovery="operator")) == down


def test_each_relapse_doubles_the_wait_until_a_recovery_has_lasted():
    position = LevelState()
    for wait in (120, 240, 480, 960, 1920, 1920):
        down = after(position, 10, model_failures=BAD)
        position = after(down, wait)
        assert after(down, wait - 1) == down and position.automatic == "agent"
    assert after(position, 480, model_failures=BAD).relapses == 0


def test_a_desk_without_a_model_moves_between_rules_and_human():
    down = after(LevelState(), 1, top="rules", tool_failures=BAD)
    assert down.automatic == "human"
    up = after(down, 120, top="rules")
    assert level_of(None, up.automatic, "rules", POLICY) == "rules"
    assert level_of(None, up.automatic, "agent", POLICY) == "agent", "a model that is added later is used"


def test_a_pin_overrules_descent_but_cannot_supply_a_model():
    assert level_of("agent", "human", "agent", POLICY) == "agent"
    assert level_of("agent", "agent", "rules", POLICY) == "rules"
    assert level_of(None, "human", "agent", Levels(automatic=False)) == "agent"


def test_a_turn_votes_only_on_what_it_used():
    assert votes_of({"model_calls": 0, "tool_calls": 2, "tool_failures": 1}, POLICY) == {"tool_failures": True}
    assert votes_of({"model_calls": 2, "model_seconds": 17}, POLICY) == {"model_failures": False, "model_latency": True}
    assert not any(votes_of({"model_calls": 2, "model_seconds": 15}, POLICY).values())


def test_after_any_history_the_level_moves_by_single_steps_and_quiet_restores_it():
    chance = random.Random(4)
    for _ in range(100):
        position = LevelState()
        for _ in range(20):
            tallies = {name: Tally(customers=8, troubled=chance.randint(0, 5)) for name in POLICY.signals}
            moved = after(position, chance.choice([1, 200, 5_000]), **tallies)
            assert abs(LADDER.index(moved.automatic) - LADDER.index(position.automatic)) <= 1
            position = moved
        for _ in range(3):
            position = after(position, 16 * 1_800)
        assert position.automatic == "agent"
