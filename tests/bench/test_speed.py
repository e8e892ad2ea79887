import json
from collections import Counter

import pytest

from bench.speed import mix
from bench.speed.customers import Question
from bench.speed.desks import Desk
from bench.speed.load import WrongRun
from bench.speed.report import Report
from bench.speed.rounds import Sample
from bench.speed.stub import MARK, Stub


def turn(reply, calls, level="agent"):
    return {"reply": reply, "usage": {"model_calls": calls}, "routes": ["orders"], "level": level}


@pytest.mark.parametrize(
    ("path", "right", "wrong"),
    [
        ("skill", turn("SF1", 0), turn(f"{MARK} SF1", 2)),
        ("skill", turn("SF1", 0), turn("SF2", 0)),
        ("agent", turn(f"{MARK} SF1", 1), turn("SF1", 1)),
        ("agent", turn(f"{MARK} SF1", 1), turn(f"{MARK} SF1", 2)),
        ("routed", turn(f"{MARK} SF1", 2), turn(f"{MARK} SF1", 2, "single_step")),
    ],
)
def test_a_reply_that_is_wrong_or_came_by_another_path_ends_the_run(tmp_path, path, right, wrong):
    desk, question = Desk(path, Stub("http://127.0.0.1:9/v1"), tmp_path), Question("Where is it?", ("SF1",))
    desk.check(question, right)
    with pytest.raises(WrongRun):
        desk.check(question, wrong)


def test_a_ratio_is_the_median_of_rounds_against_the_best_peer_and_leaves_out_the_shop():
    def rounds(*cpu):
        return [Sample(0, 0, 1, {"desk": ms, "shop": 100}) for ms in cpu]

    samples = {("skill", "cpu"): rounds(4, 10, 3), ("langgraph", "cpu"): rounds(10, 20, 10)}
    report = Report(samples | {("openai-agents", "cpu"): rounds(9, 40, 40)})
    report.ratios()
    assert "0.40 (0.30 to 0.50); aim 0.35, **missed**" in report.tables[0]
    assert report.missed == ["cpu, skill"]


def test_a_skill_is_wrong_when_no_label_allows_its_intent():
    message = mix.Message("…", "en", "orders.status", {"orders.status"})
    fired = [{"routes": ["orders"], "intents": [intent]} for intent in ("status", "cancel")]
    assert [mix.judged(message, Counter(), routing, "").wrong_skill for routing in fired] == [False, True]
    assert mix.judged(message, Counter(agent=2, calls=2), fired[1], MARK).wrong_skill is None


def test_the_labels_of_one_file_do_not_judge_another(tmp_path):
    rows = [{"text": "Is it coming?", "route": route, "lang": "en"} for route in ("human", "orders")]
    (path := tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert [(m.label.partition(".")[0], m.fair) for m in mix.in_scope(path)] == [("orders", None)]
