"""Through real processes: all that the endpoint received, every log and every trace, searched for planted data."""

import json
import re

import pytest

from router.testing import Reply
from tests.support.customer import proposed
from tests.support.desk import RunningDesk, eventually
from tests.support.traces import operator, trace_of

NAME, STREET, EMAIL = "Ottoline Farquhar", "Heron Wharf, Gate Seventeen", "ottoline.f@example.org"
NEW_ADDRESS, NEW_EMAIL = "41 Quince Street", "books.kept@example.net"
TYPED = "138 0013 8000, 4111-1111-1111-1111, 11010519491231002X, my password is hunter2x"
TYPED_IN_CHINESE = "我叫王小雨，电话１３９００１３９０００，住在梧桐路88号"
ROUTES = {"Resend": "invoices.resend", "policy": "after_sales.policy"}
PLANTED = (
    *("ottoline", "farquhar", "heronwharf", "quincestreet", "bookskept", "hunter2x", "王小雨", "梧桐路"),
    *("13800138000", "13900139000", "１３９００１３９０００", "4111111111111111", "11010519491231002x"),
)


@pytest.fixture(scope="module")
def modelled_desk(endpoint, tmp_path_factory):
    """Unlike the shared one, it has embeddings and caches, logs everything and sends every request to the models."""
    settings = {"LOG_LEVEL": "debug", "LOCAL_ROUTING": "false", "SKILLS_FIRST": "false"}
    env = endpoint.embedding_environment | {f"SWITCHDESK_{name}": value for name, value in settings.items()}
    with RunningDesk(tmp_path_factory.mktemp("masked") / "data", env=env) as running:
        yield running


def found_in(text):
    """Whatever their case, spacing or punctuation."""
    bare = re.sub(r"[\W_]", "", text).lower()
    return [value for value in PLANTED if value in bare]


def script(request):
    if request.routing:
        return Reply.route(next((label for word, label in ROUTES.items() if word in request.text), "orders.status"))
    if "change_order_address" not in json.dumps(request.body.get("tools")):  # offered, or named by `more_tools`
        return "{}"
    if not request.results:
        return Reply.call("get_order", order_id="SO-10088")
    if (address := re.search(r"moved to (\[ADDRESS_\d+])", request.text)) and len(request.results) == 1:
        return Reply.call("change_order_address", order_id="SO-10088", address1=address[1])
    return "SO-10088 will go to {address}.".format(**request.results[0])


def test_planted_data_reaches_its_owner_and_the_tools_but_no_model_log_or_trace(modelled_desk, model, shop):
    desk, customer = modelled_desk, modelled_desk.customer("customer-planted")
    address = json.dumps({"address1": STREET, "address2": "", "city": "Leeds", "state": "", "zip": "", "country": ""})
    shop.execute("INSERT INTO customers VALUES ('customer-planted', ?, ?, ?)", [NAME, EMAIL, address])
    for table in ("orders", "payment_methods", "invoices"):
        shop.execute(f"UPDATE {table} SET customer_id = 'customer-planted' WHERE customer_id = 'customer-1'")
    shop.execute("UPDATE orders SET address = ?", [address])
    model.play(script)

    question = "Where is my order SO-10088"
    assert f"will go to {STREET}" in customer.say(f"{question}, for {NAME} ({TYPED})?")["reply"]
    moved = proposed(customer.say(f"{question}, as I moved to {NEW_ADDRESS}?"))
    assert moved["arguments"]["address1"] == NEW_ADDRESS and NEW_ADDRESS in customer.confirm(moved)["reply"]
    assert EMAIL in customer.say("Resend the invoice for SO-10087")["reply"]
    customer.say(f"yes but send it to {NEW_EMAIL}", "yes", f"那个东西咋样了，{TYPED_IN_CHINESE}")
    customer.say(f"What is your returns policy for {NAME}, {EMAIL}?", f"I prefer calls on {TYPED}")
    last = customer.say(*[f"{question}?"] * 8)
    eventually(lambda: {"route", "agent", "summarise", "extract"} <= {request.step for request in model.requests})

    sent = json.dumps([[(r.body, dict(r.headers)) for r in model.requests], model.embedded], ensure_ascii=False)
    logs = "".join(path.read_text() for path in (desk.data_dir / "logs").iterdir())
    assert found_in(json.dumps(customer.history(), ensure_ascii=False)) == [v for v in PLANTED if v != "13900139000"]
    assert found_in(sent) == [] and found_in(logs) == []
    assert all(f"[{kind}_" in sent for kind in ("NAME", "ADDRESS", "PHONE", "EMAIL", "CARD", "ID", "SECRET"))
    assert re.search(r"\[(NAME|EMAIL|PHONE)_", str(model.embedded)), model.embedded
    assert "SO-10088" in sent and last["trace_id"] in logs

    trace_of(desk, last)
    with operator(desk) as http:
        search = {"customer": "customer-planted"}

        def kinds():
            return {head["kind"] for head in http.get("/v1/operator/traces", params=search).json()["traces"]}

        eventually(lambda: kinds() == {"message", "confirm", "summary", "preferences"})
    for files in (desk.data_dir.glob("**/SD_TRACES/msgs/*.blk"), desk.data_dir.glob("index/sd_traces.*")):
        stored = "".join(path.read_bytes().decode(errors="ignore") for path in files)
        assert found_in(stored) == [] and "as I moved to [ADDRESS_" in stored and last["trace_id"] in stored


def test_what_is_read_into_a_form_or_typed_in_one_reaches_no_model_log_or_trace(modelled_desk, model):
    desk, customer = modelled_desk, modelled_desk.customer()
    model.play(lambda request: Reply.route("orders.change_address") if request.routing else Reply.error(400))
    typed = {"address1": "Tamarisk Cottage", "address2": "302室", "city": "Wetherby", "recipient": "Isolde Brack"}

    customer.say("Change the address of SO-10088 to 41 Quince Street, Ilkley")
    first = len(model.requests)  # a town has no shape, so it is not known until a specialist has read it
    pending = customer.history()["proposals"][0]
    asked = customer.submit(customer.edit(pending), {"new_address.address1": "Larkspur House", "new_address.city": ""})
    moved = customer.submit(asked, {f"new_address.{name}": value for name, value in typed.items()})
    assert typed.items() <= proposed(moved)["arguments"].items()
    customer.reject(proposed(moved))
    last = customer.say("Where is my order SO-10088, is it going to Tamarisk Cottage in Wetherby?")

    trace_of(desk, last)
    sent = json.dumps([request.body for request in model.requests[first:]], ensure_ascii=False)
    logs = "".join(path.read_text() for path in (desk.data_dir / "logs").iterdir())
    traces = "".join(trace_of(desk, turn).model_dump_json() for turn in (asked, moved, last))
    assert re.search(r"new_address\.address1\W+\[ADDRESS_", traces) and "[ADDRESS_" in sent
    for text in (sent, logs, traces):
        assert [value for value in (*typed.values(), "Larkspur", "Quince", "Ilkley") if value in text] == []
