"""Reading cases, judging turns, and what is written of a run."""

import asyncio
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from agents.shop import evals as hooks
from router.errors import SetupError
from router.evals.cases import CaseTurn
from router.evals.expectations import differences, judge_turn
from router.evals.judge import RUBRIC, choose_judge, review
from router.evals.loading import WorkspaceNames, load_cases
from router.evals.report import junit, report
from router.evals.results import Attempt, Baseline, CaseResult, Played, Proposed, Run, compare, score
from router.evals.running import run_against
from router.messages import Span
from router.records.traces import Head, Trace
from router.testing import Reply, ScriptedModel
from tests.support.desk import ROOT, eventually
from tests.support.forms import REDIRECT

HEAD = "evals: 1\ncustomer: c\ncases:\n  one:\n    turns:\n"
NAMES = WorkspaceNames({"orders"}, {"get_order", "cancel_order"})


def loaded(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "cases.yaml").write_bytes(text.encode(encoding))
    return load_cases(path, names=NAMES)


def test_values_stay_as_they_were_typed_in_a_file_from_windows(tmp_path):
    text = HEAD + "      - {say: yes, has: 199.00}\n      - {say: 010088}\n"
    [entry] = loaded(tmp_path, text.replace("\n", "\r\n"), "utf-8-sig")
    assert [(step.say, step.has) for step in entry.case.turns] == [("yes", ("199.00",)), ("010088", ())]


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ("{say: hi, never: cancel_ordr}", ":6: .*did you mean `cancel_order`"),
        ("{say: hi, lack: x}", ":6: .*did you mean `lacks`"),
        ("{say: hi, press: confirm, has: x}", ":6: .*either `say` or `press`"),
        ("{say: hi, has: 'a|'}", ":6: .*an empty text"),
        ("{say: hi, has: x, faults: {GET /x: slow}}", ":6: .*METHOD /path"),
        ("{say: hi}", ":4: .*expects nothing"),
    ],
)
def test_a_mistake_is_named_by_line(tmp_path, turn, cause):
    with pytest.raises(SetupError, match=f"cases.yaml{cause}"):
        loaded(tmp_path, f"{HEAD}      - {turn}\n")


def test_the_manuals_example_loads(tmp_path):
    example = (ROOT / "docs" / "testing.md").read_text().split("```yaml\n")[1].partition("```")[0]
    assert len(loaded(tmp_path, example)) == 3


PLAYED = Played(
    said="<b>cancel</b>",
    reply="Cancel SO-1? <script>\x1b",
    language="en",
    routes=("orders",),
    choices=("Keep it",),
    proposals=(Proposed(id="p", tool="cancel_order", arguments={"order_id": "SO-1"}, text="¥9.00 goes back"),),
    trace_id="t",
)
TOOL = {"id": "0" * 16, "kind": "tool", "start": 1, "seconds": 1}
WHO = {"trace_id": "t", "conversation_id": "c", "number": 1, "customer": "c", "kind": "message", "language": "en"}
TRACE = Trace(
    head=Head(format=1, at=1, seconds=1, level="rules", outcome="proposed", text="<i>", **WHO),
    spans=(
        Span(name="get_order", input='{"order_id": "<u>"}', attributes={"action": "read"}, **TOOL),
        Span(name="cancel_order", attributes={"action": "preview", "http_status": 404}, **TOOL),
    ),
)


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("routes", "orders", []),
        ("outcome", ["asked", "proposed"], "done"),
        ("language", "en", "zh"),
        ("calls", {"get_order": {"order_id": "<u>"}}, {"get_order": {"order_id": "SO-2"}}),
        ("calls", "cancel_order", "list_orders"),
        ("never", "list_orders", "*"),
        ("writes", [], "cancel_order"),
        ("works", "get_order", "cancel_order"),
        ("proposes", {"cancel_order": {"order_id": "SO-1"}}, {"cancel_order": {"order_id": "SO-2"}}),
        ("proposes", "cancel_order", []),
        ("has", ["so-1", "8.00|9.00"], "keep it"),
        ("lacks", "SO-2", "keep it"),
        ("choices", "keep", []),
        ("status", None, 404),
    ],
)
def test_each_expectation_can_pass_and_fail(key, right, wrong):
    assert list(judge_turn(CaseTurn(say="x", **{key: right}), PLAYED, TRACE)) == []
    failures = list(judge_turn(CaseTurn(say="x", **{key: wrong}), PLAYED, TRACE))
    assert failures and all(failure.startswith(key) for failure in failures)


def test_a_turn_with_no_trace_cannot_pass_for_one_that_called_nothing():
    assert list(judge_turn(CaseTurn(say="x", never="*"), PLAYED, None)) == ["the turn left no trace"]


def test_state_is_compared_in_part_and_as_text():
    found = {"n": 2, "paid": True, "total": "9.00", "items": [{"id": "a", "x": 1}]}
    assert not any(differences({"n": "2", "paid": "true", "total": "9.00", "items": [{"id": "a"}]}, found))
    assert len(list(differences({"n": "3", "items": [], "gone": "x"}, found))) == 3


def run_of(**failing):
    results = [
        CaseResult(
            id=name,
            set="own",
            about="<em>",
            place="a.yaml:1",
            scripted=False,
            attempts=[Attempt(turns=(PLAYED,), failures=(PLAYED.reply,) * fails) for fails in attempts],
        )
        for name, attempts in failing.items()
    ]
    return Run(model=None, seconds=1, results=results, traces={"t": TRACE})


def test_a_case_must_pass_every_attempt_and_is_compared_with_its_baseline():
    run = run_of(steady=(0, 0), flaky=(0, 1))
    assert score(run.results) == "1 of 2 passed (pass^2 50.0%, pass^1 75.0%)"
    since = compare(Baseline(format=1, model=None, passed={"steady": False, "flaky": True, "old": True}), run)
    assert (since.broken, since.fixed, since.not_run) == (["flaky"], ["steady"], ["old"])


def test_text_stays_text_in_the_report_and_in_junit():
    run = run_of(bad=(1,))
    assert not any(tag in report(run) for tag in ("<script>", "<b>cancel", "<i>", "<u>", "<em>"))
    assert "<script>" in ElementTree.fromstring(junit(run)).find(".//failure").text


def test_the_judge_is_not_the_model_under_test():
    with pytest.raises(SetupError, match="under test"):
        choose_judge("openai/GPT-x", "http://127.0.0.1/v1", "", {"gpt-x"})


def test_the_judge_flags_what_it_doubts_or_cannot_quote_and_fails_nothing():
    verdicts = [(True, "Cancel SO-1"), (False, "Cancel SO-1"), (True, "never said")]
    found = [{"number": n, "holds": h, "quote": q, "reason": "why"} for n, (h, q) in enumerate(verdicts, 1)]
    with ScriptedModel([Reply.json(findings=found)]) as model:
        run = asyncio.run(review(run_of(one=(0,)), {"one": ["It is polite."]}, choose_judge("j", model.url, "k", ())))
    assert json.loads(model.requests[0].text)["statements"]["4"] == "It is polite."
    flags = [(flag.statement, flag.holds) for flag in run.results[0].flags]
    assert flags == [(RUBRIC[1], False), (RUBRIC[2], None), ("It is polite.", None)]
    assert run.results[0].passed and "To review" in report(run)


def test_a_bad_trace_becomes_a_case_that_fails_until_the_fault_is_gone(writable_desk, tmp_path):
    desk, path = writable_desk, tmp_path / "case.yaml"
    shop = Path(desk.environment["SHOP_DATA_DIR"])
    hooks.change(shop, "UPDATE orders SET customer_id = 'customer-2' WHERE id = 'SO-10086'")
    turn = desk.customer().say("hello", "Where is SO-10086?")
    operator = desk.customer("staff", roles=["operator"]).http
    path.write_text(
        eventually(lambda: (r := operator.get(f"/v1/operator/traces/{turn['trace_id']}/case")).is_success and r.text)
    )
    [entry] = load_cases(path)
    assert [step.say for step in entry.case.turns] == ["hello", "Where is SO-10086?"]
    assert run_against(desk, [entry]).results[0].failures == ["turn 2: works: get_order was answered 404"]
    hooks.reset(shop)
    assert run_against(desk, [entry]).results[0].passed


def test_a_case_can_press_edit_and_fill_the_form(desk, tmp_path):
    turns = [{"say": REDIRECT}, {"press": "edit"}, {"fill": {"new_address.zip": 62704}, "has": "IL 62704"}]
    path = tmp_path / "case.yaml"
    path.write_text(json.dumps({"evals": 1, "customer": "customer-1", "cases": {"edit": {"turns": turns}}}))
    assert run_against(desk, load_cases(path)).results[0].failures == []
