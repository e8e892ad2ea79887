"""Levels, ratings and budgets through real processes, with a scripted endpoint in the model's place."""

import pytest
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from router.cli.main import app
from router.testing import Reply
from tests.levels.receiver import SECRET, receiving
from tests.support.customer import proposed
from tests.support.desk import RunningDesk, eventually

WHERE = "Where is my order SO-10086?"
SETTINGS = {
    "SWITCHDESK_LOCAL_ROUTING": "false",
    "SWITCHDESK_CACHE__ENABLED": "false",
    "SWITCHDESK_MODEL_RETRIES": "0",
    "SWITCHDESK_LEVELS__AUTOMATIC": "true",
    "SWITCHDESK_LEVELS__RECOVERY": "operator",
    "SWITCHDESK_LEVELS__MODEL_FAILURES__CUSTOMERS": "2",
    "SWITCHDESK_LEVELS__RATINGS__CUSTOMERS": "2",
    "SWITCHDESK_SPENDING__CUSTOMER__TOKENS": "120000",
    "SWITCHDESK_SPENDING__WEEK__TOKENS": "150000",
    "SWITCHDESK_WEBHOOK__SECRET": SECRET,
}


@pytest.fixture(scope="module")
def receiver():
    with receiving() as listening:
        yield listening


@pytest.fixture(scope="module")
def desk(endpoint, receiver, tmp_path_factory):
    env = endpoint.environment | SETTINGS | {"SWITCHDESK_WEBHOOK__URL": receiver.url}
    with RunningDesk(tmp_path_factory.mktemp("levels") / "data", env=env) as running:
        yield running


@pytest.fixture
def operator(desk, model):
    model.play(lambda _: Reply.route("orders.status"))
    http = desk.customer("staff", roles=["operator"]).http
    yield http
    for pinned in ("rules", None):  # a change of pin starts the evidence afresh
        http.put("/v1/operator/level", json={"pinned": pinned}).raise_for_status()
    http.post("/v1/operator/level/recover").raise_for_status()


@pytest.fixture
def command(desk, monkeypatch):
    def run(*words):
        token = desk.token("staff", roles=["operator"])
        result = CliRunner().invoke(app, [*words, "--url", desk.url, "--token", token], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    monkeypatch.chdir(desk.data_dir)
    return run


def level(operator):
    return operator.get("/v1/operator/level").json()


def metric(operator, name, **labels):
    families = text_string_to_metric_families(operator.get("/metrics").raise_for_status().text)
    [value] = [s.value for family in families for s in family.samples if (s.name, s.labels) == (name, labels)]
    return value


def rate(customer, turn, rating):
    return customer.http.put(f"/v1/turns/{turn['id']}/rating", json={"rating": rating})


def test_these_routes_need_an_operator(desk):
    http = desk.customer().http
    assert {http.get(path).status_code for path in ("/metrics", "/v1/operator/level", "/v1/operator/spend")} == {403}
    assert http.put("/v1/operator/level", json={"pinned": "human"}).status_code == 403
    assert http.post("/v1/operator/level/recover").status_code == 403


def test_a_pin_holds_from_the_next_turn(desk, operator, command):
    for pinned, calls_a_model in (("rules", False), ("single_step", True), ("agent", True)):
        assert command("level", pinned).startswith(f"{pinned}: pinned")
        turn = desk.customer().say(WHERE)
        assert (turn["level"], bool(turn["usage"]["model_calls"])) == (pinned, calls_a_model)
        assert "SF1029384756" in turn["reply"]
    assert command("level", "unpin").startswith("agent\n")
    assert operator.put("/v1/operator/level", json={"pinned": "off"}).status_code == 422


def test_at_human_requests_go_to_staff_and_open_proposals_can_still_be_decided(desk, operator, command):
    command("level", "rules")
    confirming, correcting, asking = desk.customer(), desk.customer(), desk.customer()
    proposed(confirming.say("Cancel SO-10088"))
    corrected = proposed(correcting.say("Cancel SO-10088"))
    command("level", "human")
    turn = asking.say("SO-10086 到哪了？另外把 SO-10087 的发票重发一下")
    assert (turn["level"], turn["routes"], turn["reply"].count("转交")) == ("human", ["human"], 1)
    assert not turn["usage"]["model_calls"] and not turn["proposals"]
    ticket = operator.get(f"/v1/operator/conversations/{asking.conversation}/ticket").json()["ticket"]
    assert [cause["reason"] for cause in ticket["causes"]] == ["level"]
    assert asking.say("thanks")["routes"] == []

    assert "human" in correcting.say("no wait, SO-10089")["routes"]
    correcting.confirm(corrected)
    assert not desk.refunds("SO-10088")
    confirming.say("yes")
    assert len(desk.refunds("SO-10088")) == 1


def test_a_failing_model_lowers_the_desk_until_an_operator_recovers_it(desk, operator, model, receiver, command):
    model.play(lambda _: Reply.error(500))
    for lowered in ("single_step", "rules"):
        assert "SF1029384756" in desk.customer().say(WHERE)["reply"]
        desk.customer("customer-2").say("Where is my order SO-20001?")
        eventually(lambda lowered=lowered: level(operator)["level"] == lowered)
    assert desk.customer().say(WHERE)["usage"]["model_calls"] == 0
    assert metric(operator, "switchdesk_level", level="rules") == 1
    change = {"from": "single_step", "to": "rules", "cause": "model_failures"}
    eventually(lambda: change in receiver.events("level.changed"))
    assert command("level").startswith("rules: lowered by model_failures. It waits for")
    assert command("level", "recover").startswith("agent\n")


def test_a_rating_is_the_customers_own_to_give_and_change(desk, operator):
    customer = desk.customer()
    turn = customer.say("hello")
    assert turn["rating"] is None
    for rating in ("up", None, "down"):
        assert rate(customer, turn, rating).json()["rating"] == rating
        assert customer.history()["turns"][0]["rating"] == rating
    assert rate(desk.customer("customer-2"), turn, "up").status_code == 404
    assert rate(customer, {"id": turn["id"] + "0"}, "up").status_code == 404
    assert rate(customer, turn, 5).status_code == 422
    assert level(operator)["signals"]["ratings"]["customers"] == 0, "no model had a part in that reply"


def test_poor_ratings_lower_the_desk_and_one_customer_counts_once(desk, operator):
    one, other = desk.customer(), desk.customer("customer-2")
    turns = [one.say(WHERE) for _ in range(3)]
    for rating, counts in (("down", (1, 1)), ("up", (1, 0)), (None, (0, 0)), ("down", (1, 1))):
        for turn in turns:
            rate(one, turn, rating).raise_for_status()
        assert tuple(level(operator)["signals"]["ratings"].values()) == counts
    rate(other, other.say("Where is my order SO-20001?"), "down").raise_for_status()
    assert eventually(lambda: level(operator)["cause"]) == "ratings"


def test_a_customer_who_has_spent_their_day_is_served_by_rules_and_the_alert_goes_out(
    desk, operator, model, receiver, command
):
    answer = {"delta": {"content": '{"intent": "orders.list"}'}, "index": 0, "finish_reason": "stop"}
    costly = Reply.raw({"choices": [answer], "usage": {"prompt_tokens": 119_990, "completion_tokens": 10}})
    model.play(lambda _: costly)
    desk.customer("spender").say("Show me my orders")
    model.play(lambda _: Reply.route("orders.status"))
    turn = desk.customer("spender").say(WHERE)
    assert (turn["level"], turn["usage"]["model_calls"]) == ("rules", 0)
    assert desk.customer().say(WHERE)["level"] == "agent"
    assert "100%  120,000 of 120,000 tokens" in command("spend", "--customer", "spender")
    [alert] = eventually(lambda: receiver.events("budget.alert"))
    assert (alert["period"], alert["threshold"]) == ("week", 80)
    assert metric(operator, "switchdesk_budget_alerts_total", period="week") == 1
    assert metric(operator, "switchdesk_spent_tokens", period="day") >= 120_000
