"""Conversations of the kinds that go wrong at desks like this one."""

from bench.conversations import SETS, play, rows_of


def test_none_ends_in_a_wrong_proposal_and_most_need_no_further_question(writable_desk):
    played = [(row, *play(writable_desk, row)) for row in rows_of(SETS / "faults.jsonl")]
    assert [(row["turns"], turn["reply"]) for row, verdict, turn in played if verdict not in ("right", "asked")] == []
    asked = [turn for _, verdict, turn in played if verdict == "asked"]
    assert all(turn["form"] or turn["choices"] for turn in asked)
    assert len(asked) <= 0.3 * sum(any(not p.get("optional") for p in row["proposals"]) for row, *_ in played)
