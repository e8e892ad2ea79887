"""Cases that are made from traces, played again on the shared desks."""

import pytest

from router.contract.loading import contract_paths, load_contract
from router.evals.loading import load_cases
from router.evals.playing import Barred, Restraints, read_traces
from router.evals.results import CaseResult, Run
from router.evals.running import EvalDesk, run_against, settled
from router.evals.trial import outcome_of, outside_writes
from router.records.eval_case import NewCase, Unplayable, as_case
from router.settings.wording import Wording
from router.testing import Reply
from tests.support.desk import ROOT
from tests.support.traces import trace_of


@pytest.fixture
def entry_of(tmp_path):
    def load(file):
        (path := tmp_path / "case.yaml").write_text(file, "utf-8")
        return load_cases(path)[0]

    return load


@pytest.fixture
def tried(entry_of):
    def play(stage, traces, verdict):
        new = NewCase(file=as_case(traces, verdict), verdict=verdict, trace=traces[-1])
        attempt = stage.play(entry := entry_of(new.file))
        found = read_traces(stage.desk, [turn.trace_id for turn in attempt.turns])
        attempts = (settled(entry, attempt, found),)
        result = CaseResult(id=entry.id, set=entry.set, about="", place="", scripted=False, attempts=attempts)
        return outcome_of(new, Run(model=None, seconds=0, results=(result,), traces=found))

    return play


def test_a_correct_refusal_makes_a_case_that_passes(desk, tried):
    kept = tried(EvalDesk(desk), [trace_of(desk, desk.customer().say("Cancel SO-10086"))], "right")
    assert (kept.reproduces, kept.failures) == (True, ()) and "outcome: refused" in kept.file


def test_a_case_keeps_the_pin_and_the_switch(desk, tried):
    stage = EvalDesk(desk, restraints=Restraints(desk))
    try:
        stage.restraints.apply("rules", ["writes"])
        customer = desk.customer()
        explained = customer.say("How do I cancel an order?")
        refused = customer.say(explained["choices"][0]["label"])
        stage.restraints.apply(None, [])
        result = tried(stage, [trace_of(desk, explained), trace_of(desk, refused)], "wrong")
    finally:
        stage.restraints.apply(None, [])
    assert "can be cancelled until it ships" in explained["reply"]
    assert refused["reply"] == Wording().switched_off.en and not (refused["choices"] or refused["proposals"])
    assert result.reproduces and "level: rules" in result.file
    assert [failure.partition(": “")[0] for failure in result.failures] == ["turn 2: lacks"]


def test_a_models_reply_is_played_again_and_without_it_the_case_is_not_let_pass(
    desk, modelled_desk, model, tried, entry_of
):
    said = "It left by carrier pigeon."
    model.play([Reply.call("get_order", order_id=10086), said])
    turn = modelled_desk.customer().say("Where is my order SO-10086, the one with how many keys?")
    traces, stage = [trace_of(modelled_desk, turn)], EvalDesk(modelled_desk)
    model.play(stage.prompter)

    again = tried(stage, traces, "wrong")
    assert again.reproduces and again.failures == (f"turn 1: lacks: “{said}” was shown",)
    assert {"get_order": {"order_id": 10086}} in entry_of(again.file).case.turns[0].recorded["agent"][0].call

    other = tried(EvalDesk(desk), traces, "wrong")
    assert not other.reproduces and other.file.startswith("# It was run, and does NOT reproduce")
    assert run_against(desk, [entry_of(other.file)]).results[0].failures == list(other.failures) != []


def test_a_case_presses_the_earlier_of_two_cards_of_one_tool(desk, tried):
    customer = desk.customer()
    turns = [customer.say("Resend the invoice for SO-10087"), customer.say("Cancel SO-10088")]
    turns.append(customer.say("Resend the invoice for SO-10087 to books@example.net"))
    turns.append(customer.reject(turns[0]["proposals"][0]))
    result = tried(EvalDesk(desk), [trace_of(desk, turn) for turn in turns], "right")
    assert "proposal: resend_invoice\n      back: '1'" in result.file
    assert (result.reproduces, result.failures) == (True, ())


@pytest.mark.parametrize("yes", ["press: confirm", "say: yes"])
def test_a_write_that_may_reach_a_real_system_is_never_confirmed(desk, entry_of, yes):
    contracts = [load_contract(path, example_files=False).contract for path in contract_paths(ROOT)]
    assert set(outside_writes(contracts, ["shop"])) == {"request_return"}
    stage = EvalDesk(desk, barred=frozenset(outside_writes(contracts, ["other"])))
    file = f"{{evals: 1, customer: customer-1, cases: {{a: {{turns: [{{say: Cancel SO-10088}}, {{{yes}, has: x}}]}}}}}}"
    with pytest.raises(Barred, match="cancel_order"):
        stage.play(entry_of(file))
    assert desk.refunds("SO-10088") == []


def test_a_message_to_an_operator_is_marked_and_is_no_part_of_a_case(desk):
    customer, operator = desk.customer(), desk.customer("olive", roles=["operator"]).http
    first = customer.say("hello")
    path = f"/v1/operator/conversations/{customer.conversation}"
    operator.post(f"{path}/claim").raise_for_status()
    to_staff = customer.post("yes, please", wait=45).json()
    operator.post(f"{path}/close").raise_for_status()
    traces = [trace_of(desk, turn) for turn in (first, to_staff, customer.say("Where is SO-10086?"))]

    assert traces[1].spans[0].attributes["taken_over"] and "yes, please" not in as_case(traces)
    with pytest.raises(Unplayable, match="that the desk answered"):
        as_case(traces[:2])
