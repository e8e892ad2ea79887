"""Schemathesis against a running desk's own OpenAPI document: no 5xx, no traceback, no hang.

The quick run shares a desk, so it has a customer of its own and only reads as an operator. The long run has its
own desk, and calls everything.
"""

import json
import random
import re
import shutil
from urllib.parse import quote

import httpx
import pytest
import yaml
from hypothesis import strategies as st

from tests.support.desk import ROOT, RunningDesk, eventually

# Each of these is one way in that the others share little with.
QUICK = {"send_message", "rate_turn", "get_conversation", "follow_turn", "run_agent", "complete_chat", "search_audit"}
SAID = ("Where is SO-10086?", "取消 SO-10088", "yes", "我要退货", "resend the invoice for SO-10087", "I want a person")
ODD = ("\x00", "\ud800", "9" * 5_000, "-1", "1e999", "nan", "²", "{0}%s", "*", "a b\r\n", "9999-12-31T23:59:59-23:59")
ODD += ("0001-01-01T00:00:00+23:59", str(2**63), str(2**64), "", "中" * 300)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=20) | st.sampled_from(ODD),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=4,
)


@pytest.fixture
def target(effort, request, tmp_path):
    if not effort.long:
        yield request.getfixturevalue("desk")
        return
    workspace = tmp_path / "workspace"
    for folder in ("contracts", "agents"):
        shutil.copytree(ROOT / folder, workspace / folder)
    shutil.copy(ROOT / "switchdesk.toml", workspace)
    orders = workspace / "contracts/orders.yaml"
    contract = yaml.safe_load(orders.read_text("utf-8"))
    contract["tools"]["cancel_order"] |= {"approval": {}, "rate_limit": None}
    orders.write_text(yaml.safe_dump(contract, sort_keys=False))
    with RunningDesk(tmp_path / "data", workspace, {"SWITCHDESK_ADMISSION__PER_MINUTE": "1000000"}) as own:
        yield own


def real_ids(desk, customer, staff, name, *, writes):
    """By the path segment before the id. They are of a new conversation, in the state that the operation needs."""
    vars(customer).pop("conversation", None)
    wants_a_proposal = writes and (name.endswith("_proposal") or name == "run_agent")
    if wants_a_proposal:
        desk.reset()
    if name == "erase_fact":
        customer.say("Our invoice title is Harbour Lamps Ltd")
    turn = customer.say("Cancel SO-10088" if wants_a_proposal else "Where is SO-10086?")
    if name in ("approve_proposal", "deny_proposal"):
        customer.confirm(turn["proposals"][0])
    if name in ("message_customer", "release_conversation", "close_ticket"):
        staff.post(f"/v1/operator/conversations/{customer.conversation}/claim").raise_for_status()
    if name in ("get_trace", "get_case", "replay_trace"):
        eventually(lambda: staff.get(f"/v1/operator/traces/{turn['id']}").is_success)
    proposal = next((each["id"] for each in turn["proposals"]), f"{customer.conversation}-p1")
    return {
        "conversations": [customer.conversation],
        "turns": [turn["id"]],
        "proposals": [proposal],
        "approvals": [proposal],
        "traces": [turn["trace_id"], turn["id"]],
        "switches": ["writes", "orders.get_order"],
        "models": ["switchdesk"],
        "facts": ["invoice_title"],
        "dead-letters": ["1"],
    }


def protocol_bodies(name, ids, said):
    """The document says only `object` of these two, so their shapes are given here."""
    text = st.sampled_from(said) | st.text(max_size=40)
    content = text | st.lists(st.fixed_dictionaries({"type": st.just("text"), "text": text}), max_size=2)
    role = st.sampled_from(["user"] * 6 + ["assistant", "system", "tool"])
    messages = st.lists(st.fixed_dictionaries({"id": text, "role": role, "content": content}), min_size=1, max_size=3)
    if name == "complete_chat":
        fields = {"model": st.sampled_from(["switchdesk", "switchdesk-titles"]), "stream": st.booleans()}
    else:
        answer = {
            "interruptId": st.sampled_from(ids["proposals"]) | text,
            "status": st.sampled_from(["resolved", "cancelled"]),
            "payload": st.booleans() | JSON,
        }
        fields = {"threadId": text, "runId": text, "resume": st.lists(st.fixed_dictionaries(answer), max_size=1)}
    return st.fixed_dictionaries(fields | {"messages": messages})


def spoiled(value, chance):
    """With one leaf, or one branch, made odd."""
    if isinstance(value, dict | list) and value and chance.random() < 0.9:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value = value.copy()
        value[key] = spoiled(value[key], chance)
        return value
    return chance.choice([*ODD, None, [], {}, 2**70, float("nan")])


def request_of(case, body, ids, said, chance):
    path = case.path
    for name, value in (case.path_parameters or {}).items():
        real = chance.choice(ids[re.search(rf"([\w-]+)/{{{name}}}", path)[1]])
        near = re.sub(r"\d+$", "", real) + chance.choice(ODD)
        value = chance.choices([real, near, str(value)], [6, 2, 1])[0]
        path = path.replace(f"{{{name}}}", quote(value, safe="", errors="surrogatepass"))
    query = {name: str(value) for name, value in (case.query or {}).items() if value is not None}
    if (names := [parameter.name for parameter in case.operation.query]) and chance.random() < 0.4:
        query = {chance.choice(names): chance.choice(ODD)}
    path += "?" + "&".join(f"{quote(k, errors='replace')}={quote(v, errors='surrogatepass')}" for k, v in query.items())
    if isinstance(body, dict) and "text" in body and chance.random() < 0.5:
        body = {"text": f"{chance.choice(said)} {body['text']}"}
    if body is not None and chance.random() < 0.3:
        body = spoiled(body, chance)
    headers = {name: str(value).strip() for name, value in (case.headers or {}).items()}
    headers = {
        name: value.encode()
        for name, value in headers.items()
        if name.lower() in ("idempotency-key", "last-event-id") and value.isprintable()
    }
    content = body if isinstance(body, bytes | None) else json.dumps(body, default=repr)
    return {"method": case.method, "url": path, "content": content, "headers": headers}


def answer_to(http, request, endless):
    """A conversation's stream never ends, so only its headers are waited for. Any other must end."""
    with http.stream(**request) as response:
        return response, b"" if endless and response.is_success else response.read()


def tracebacks(desk):
    logs = sorted((desk.data_dir / "logs").glob("*.log"))
    return [line for log in logs for line in log.read_text("utf-8", "replace").splitlines() if "Traceback" in line]


def test_no_request_gets_a_server_error(target, effort):
    import schemathesis  # slow, and every worker collects this file
    from schemathesis import GenerationMode

    earlier, faults, reached, chance = len(tracebacks(target)), {}, set(), random.Random(effort.seed)
    customer = target.customer("customer-1" if effort.long else "fuzzed")
    operator = target.customer("fuzzer", roles=["operator"]).http
    tokens = [client.headers["Authorization"] for client in (customer.http, operator)]
    http, said = customer.http, SAID if effort.long else SAID[:1]
    http.headers["Content-Type"] = "application/json"
    schema = schemathesis.openapi.from_dict(http.get("/openapi.json").json())
    operations = {found.ok().definition.raw["operationId"]: found.ok() for found in schema.get_all_operations()}
    assert operations.keys() >= QUICK
    # Switches and levels go last, since they change what the rest can reach.
    chosen = sorted(operations if effort.long else QUICK, key=lambda name: (name in ("set_switch", "pin_level"), name))

    for name in chosen:
        operation, ids = operations[name], {}
        if "{" in operation.path or name == "run_agent":
            ids = real_ids(target, customer, operator, name, writes=effort.long)
        staff, endless = "/operator/" in operation.path, bool(re.search(r"conversations/.*/events", operation.path))

        def check(drawn, name=name, ids=ids, staff=staff, endless=endless):
            case, body = drawn
            if name == "replay_trace" and name in reached:
                return  # each starts a process
            request = request_of(case, body, ids, said, chance)
            request["headers"]["Authorization"] = tokens[staff != (effort.long and chance.random() < 0.1)]
            try:
                response, content = answer_to(http, request, endless)
            except httpx.TransportError as error:
                faults[name, repr(error)] = request
                return
            effort.covered[f"API: answers {response.status_code // 100}xx"] += 1
            if response.is_success:
                reached.add(name)
            if response.status_code >= 500 or b'"internal_error"' in content:
                faults[name, content[:200]] = request
            elif response.is_error and "json" not in response.headers.get("content-type", ""):
                faults[name, "the error is not JSON"] = request

        cases = operation.as_strategy()
        if effort.long and (operation.query or operation.body):
            cases |= operation.as_strategy(generation_mode=GenerationMode.NEGATIVE)
        if name in ("run_agent", "complete_chat"):
            drawn = st.tuples(cases, protocol_bodies(name, ids, said))
        else:
            drawn = cases.map(lambda case: (case, case.body if case.media_type else None))
        effort.run(check, drawn, 3 if effort.long else 8, shrink=False)

    effort.covered.update({"API: operations": len(chosen), "API: operations that gave a 2xx": len(reached)})
    print("never succeeded:", *sorted(set(chosen) - reached))
    assert not faults, "\n".join(f"{fault}: {request!a:.600}" for fault, request in faults.items())
    assert tracebacks(target)[earlier:] == []
    assert reached >= QUICK
