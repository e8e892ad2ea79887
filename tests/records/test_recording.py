import json

from typer.testing import CliRunner

from router.cli.main import app
from router.coordinator.tracing import ParentTurn, Tracer
from router.core.spans import span
from router.messages import Identity, Personal
from router.testing import Reply
from tests.support.customer import proposed
from tests.support.desk import eventually
from tests.support.traces import operator, spans_of, trace_of


def test_a_turn_is_one_tree_that_says_how_it_was_routed(desk):
    customer = desk.customer()
    both = customer.say("Where is SO-10086? Also show me the invoice for SO-10087")
    later = [customer.say(text) for text in ("Cancel SO-10088", "no", "thanks")]
    trace = trace_of(desk, both)

    ids = {each.id for each in trace.spans}
    assert [each.kind for each in trace.spans if each.parent not in ids] == ["turn"]
    assert trace.head.routes == ("orders", "invoices") and "orders.get_order" in trace.head.tools
    steps = json.loads(spans_of(trace, "route")[0].output)["steps"]
    assert [(step["stage"], step["ranked"][0].partition(".")[0]) for step in steps] == [
        ("classifier", "orders"),
        ("classifier", "invoices"),
    ]
    assert spans_of(trace, "route")[0].attributes["confidence"] == min(step["confidence"] for step in steps) > 0.5
    stages = [spans_of(trace_of(desk, turn), "route")[0].attributes["stage"] for turn in later]
    assert stages == ["classifier", "state", "classifier"]


def test_the_lookup_for_masking_is_recorded_without_its_result_and_is_no_error(desk):
    trace = trace_of(desk, desk.customer("never-seen-by-the-shop").say("hello"))

    assert [(each.name, each.output) for each in spans_of(trace, "tool")] == [("get_personal", "")]
    assert (trace.head.outcome, trace.head.tools, trace.head.errors) == ("answered", (), ())


def test_search_pages_and_filters(desk):
    customer = desk.customer()
    turns = [customer.say(text) for text in ("Where is SO-10086?", "Where is SO-99999?", "Cancel SO-10088")]
    customer.reject(proposed(turns[-1]))
    with operator(desk) as http:

        def page(**wanted):
            return http.get("/v1/operator/traces", params={"conversation": customer.conversation} | wanted)

        def numbers(**wanted):
            return [head["number"] for head in page(**wanted).raise_for_status().json()["traces"]]

        eventually(lambda: numbers() == [4, 3, 2, 1])
        first = page(limit=3).json()
        assert numbers(before=first["next"]) == [1] and page(limit=4).json()["next"] is None
        assert numbers(error="404") == numbers(error="any") == numbers(error="GET_order") == [2]
        assert numbers(outcome="proposed") == numbers(text="cancel") == [3]
        assert numbers(specialist="orders", customer="customer-1") == [4, 3, 2, 1]
        assert numbers(specialist="order") == numbers(customer="customer-2") == numbers(text="%' OR 1 --") == []
        assert numbers(since="2100-01-01T00:00Z") == numbers(until="2000-01-01T00:00Z") == []
        assert numbers(since="2000-01-01T00:00Z", until="2100-01-01T00:00+08:00") == [4, 3, 2, 1]
        assert {page(**bad).status_code for bad in ({"before": "x"}, {"outcome": "x"}, {"since": "today"})} == {422}
        assert http.get("/v1/operator/traces/nothing").json()["code"] == "no_such_trace"
        for given, cause in (("0" * 7, "not an id"), ("c" + "0" * 24, "a conversation's"), ("0" * 32, "too old")):
            assert cause in http.get(f"/v1/operator/traces/{given}").json()["detail"]


def test_the_command_takes_a_turns_id(desk, monkeypatch):
    turn = desk.customer().say("Where is SO-99999?\x1b[2J")
    trace_of(desk, turn)
    monkeypatch.setattr("os.environ", {})
    command = ["trace", turn["id"], "--url", desk.url, "--token", desk.token("tracer", roles=["operator"])]

    shown = CliRunner().invoke(app, command).output
    assert "tool get_order REFUSED" in shown and "http_status=404" in shown and "\x1b" not in shown
    assert json.loads(CliRunner().invoke(app, [*command, "--json"]).output)["head"]["trace_id"] == turn["trace_id"]
    assert CliRunner().invoke(app, ["trace", turn["trace_id"][:8], *command[2:]]).output == shown


def test_a_plan_and_its_model_calls_are_recorded(modelled_desk, model):
    look = {"intent": "orders.status", "words": "Where is SO-10088?", "depends": False}
    plans = iter([[look, {"intent": "orders.cancel", "words": "cancel it", "depends": True}], []])
    model.play(lambda request: "" if request.tools else Reply.json(steps=next(plans)))
    turn = modelled_desk.customer().say("Where is SO-10088? If it has already shipped, cancel it")
    trace = trace_of(modelled_desk, turn)

    planned, revised = spans_of(trace, "plan")
    assert [step["intent"] for step in json.loads(planned.output)] == ["orders.status", "orders.cancel"]
    assert planned.attributes["followed"] and revised.output == "[]"
    assert {each.parent for each in spans_of(trace, "model", "plan")} == {planned.id, revised.id}
    assert sum(spend.usage.tokens for spend in trace.head.spends) == turn["usage"]["tokens"] > 0


async def recorded_aside(personal, known=()):
    async def look_up(*_):
        return personal

    tracer, heard = Tracer(bus=None, database=None), []
    tracer.listeners.append(heard.extend)
    tracer._batch = lambda _: None
    name = "Ottoline Farquhar"
    with tracer.aside("summary", ParentTurn("t1", "c1", Identity(customer="c"), "en", known)):
        with span("model", "summarise", tier="small", input_tokens=7, cost="0.5") as asking:
            asking.output = f"{name} asked"
        try:
            with span("tool", "get_order", {"for": name}):
                raise KeyError(name)
        except KeyError:
            pass
    await tracer.flush(look_up)
    assert "Ottoline" not in heard[0].model_dump_json()
    return heard[0]


async def test_work_outside_a_turn_has_its_own_trace_and_cost():
    trace = await recorded_aside((Personal(kind="name", value="Ottoline Farquhar"),))

    assert (trace.head.number, trace.head.kind, trace.head.follows) == (0, "summary", "t1")
    assert (trace.head.usage.tokens, str(trace.head.usage.cost)) == (7, "0.5")
    assert spans_of(trace, "model")[0].output == '"[NAME_1] asked"' and not trace.head.withheld


async def test_with_no_way_to_mask_only_the_steps_and_the_stack_are_kept():
    for trace in (await recorded_aside(None), await recorded_aside((), known=None)):
        (tool,) = spans_of(trace, "tool")
        assert trace.head.withheld and trace.head.errors == ("coordinator.get_order error",)
        assert tool.input == "" and "in recorded_aside" in tool.error and tool.error.endswith("KeyError")
