"""Run by the released code: use a desk, stop it with work left open, and print what its API showed last."""

import json
import sys
import time
from pathlib import Path

import router
from router.testing import ThrowawayDesk

CONVERSATIONS = {
    "history": ["Where is my order SO-10086?", "SO-10086 的快递到哪了"],
    "facts": ["My invoice title is Acme Trading Ltd, tax id 91310000MA1FL8XQ30"],
    "returned": ["return the headphones from SO-10087"],
    "redeemed": ["redeem 100 points", "yes"],
    "question": ["I want to return something", "SO-10089"],
    "proposal": ["cancel SO-10088"],
    "button": ["redeem 300 points"],
    "approval": ["redeem 900 points", "yes"],
    "ticket": ["I want to talk to a person"],
}
OPERATOR_READS = ("tickets", "approvals", "switches", "traces")


def use(desk):
    customer, operator = desk.token("customer-1"), desk.token("operator-1", roles=["operator"])
    turns = {}
    for name, texts in CONVERSATIONS.items():
        path = f"/v1/conversations/{desk.request(customer, 'POST', '/v1/conversations')['id']}/turns?wait=60"
        turns[name] = [desk.request(customer, "POST", path, {"text": text}) for text in texts]
    [proposal] = turns["returned"][0]["proposals"]
    turns["returned"].append(desk.request(customer, "POST", f"/v1/proposals/{proposal['id']}/confirm?wait=60"))
    desk.request(customer, "PUT", f"/v1/turns/{turns['history'][0]['id']}/rating", {"rating": "up"})
    desk.request(operator, "PUT", "/v1/operator/switches/invoices.resend_invoice", {"on": False})

    every = [turn for said in turns.values() for turn in said]
    until(lambda: len(desk.request(operator, "GET", "/v1/operator/traces")["traces"]) == len(every))
    until(lambda: any(fact["name"] != "language" for fact in desk.request(customer, "GET", "/v1/memory")["facts"]))
    own = ["/v1/conversations", "/v1/memory", *(f"/v1/conversations/{t[0]['conversation_id']}" for t in turns.values())]
    staff = [f"/v1/operator/{path}" for path in (*OPERATOR_READS, *(f"traces/{turn['trace_id']}" for turn in every))]
    shown = {path: desk.request(customer, "GET", path) for path in own}
    shown |= {path: desk.request(operator, "GET", path) for path in staff}
    audit = desk.request(operator, "GET", "/v1/operator/audit?limit=500")["records"]
    return {
        "customer": customer,
        "operator": operator,
        "turns": turns,
        "shown": shown,
        "audit": [record for record in audit if record["outcome"] != "started"],  # such as that very search
        "openapi": desk.request(operator, "GET", "/openapi.json"),
    }


def until(check):
    deadline = time.monotonic() + 60
    while not check():
        assert time.monotonic() < deadline, "the released desk did not store its traces or facts"
        time.sleep(0.05)


if __name__ == "__main__":
    workspace, data_dir = map(Path, sys.argv[1:])
    with ThrowawayDesk(workspace, data_dir=data_dir) as running:
        print(json.dumps(use(running) | {"router": router.__file__}))
