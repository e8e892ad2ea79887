from typing import get_args

import pytest

from router.core.proposal import MOVES, IllegalMove, ProposalState, check_move


def test_every_state_can_be_reached():
    reached = {state for row in MOVES.values() for targets in row.values() for state in targets}
    assert reached | {"pending"} == set(get_args(ProposalState))


def test_only_a_yes_starts_a_write():
    starts = {(state, trigger) for state, row in MOVES.items() for trigger in row if "executing" in row[trigger]}
    assert starts == {("pending", "confirm"), ("awaiting_approval", "approve")}


@pytest.mark.parametrize(("old", "new"), [("pending", "done"), ("done", "executing"), ("unknown", "rejected")])
def test_a_move_outside_the_table_is_refused(old, new):
    with pytest.raises(IllegalMove, match=f"from {old} to {new}"):
        check_move(old, new)
