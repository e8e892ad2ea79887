"""The invariants, each a function from the evidence to its violations. It shares no code with the desk.

What a customer was told is read from the words of replies and notices, not from the desk's own states.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from bench.faults.evidence import Evidence, Row

_ORDER, _MAIL = r"SO-\d+", r"buyer\d+\.\d+@example\.com"
_SUCCESS = re.compile(rf"({_ORDER}) (?:is cancelled\.|已取消。)|(?:is queued to be sent to|已安排发送到) ({_MAIL})")


def made(evidence: Evidence) -> Counter[str]:
    """How often the shop carried out the write with each mark."""
    refunds = [entry["order_id"] for entry in evidence.ledger if entry["type"] == "refund"]
    return Counter([*refunds, *(mail["to"] for mail in evidence.outbox)])


def confirmed(evidence: Evidence) -> set[str]:
    return {sent["mark"] for sent in evidence.entries("sent") if sent["act"] in ("confirm", "yes")}


def reported(evidence: Evidence) -> set[str]:
    texts = [turn["reply"] for turn in _turns_seen(evidence)]
    texts += [notice["text"] for page in _pages(evidence) for notice in page["notices"]]
    return {order or mail for text in texts for order, mail in _SUCCESS.findall(text)}


def unanswered(evidence: Evidence) -> Iterator[str]:
    kept = {turn["id"]: turn for page in _pages(evidence) for turn in page["turns"]}
    for turn_id in sorted({turn["id"] for turn in _turns_seen(evidence)}):
        if turn_id not in kept:
            yield f"{turn_id} was accepted and is gone"
        elif kept[turn_id]["status"] != "done" or not kept[turn_id]["reply"].strip():
            yield f"{turn_id} has no answer"
    for entry in evidence.entries("gave_up"):
        yield f"{entry['customer']} gave up: {entry['cause']}"


def answered_twice(evidence: Evidence) -> Iterator[str]:
    turns, replies = defaultdict(set), defaultdict(set)
    for turn in _turns_seen(evidence):
        if turn["idempotency_key"]:
            turns[turn["idempotency_key"]].add(turn["id"])
        if turn["status"] == "done":
            replies[turn["id"]].add((turn["text"], turn["reply"]))
    yield from (f"{key} became the turns {sorted(ids)}" for key, ids in turns.items() if len(ids) > 1)
    yield from (f"{turn_id} was answered as {sorted(said)}" for turn_id, said in replies.items() if len(said) > 1)


def written_twice(evidence: Evidence) -> Iterator[str]:
    yield from (f"{mark} was written {count} times" for mark, count in made(evidence).items() if count > 1)


def unconfirmed(evidence: Evidence) -> Iterator[str]:
    yield from (f"{mark} was never confirmed" for mark in sorted(made(evidence).keys() - confirmed(evidence)))


def reported_not_made(evidence: Evidence) -> Iterator[str]:
    yield from (f"{mark} is not in the shop's books" for mark in sorted(reported(evidence) - made(evidence).keys()))


def made_not_reported(evidence: Evidence) -> Iterator[str]:
    yield from (f"nobody was told of {mark}" for mark in sorted(made(evidence).keys() - reported(evidence)))


def unsettled(evidence: Evidence) -> Iterator[str]:
    for proposal in (shown for page in _pages(evidence) for turn in page["turns"] for shown in turn["proposals"]):
        if proposal["state"] in ("executing", "unknown"):
            yield f"{proposal['id']} is still {proposal['state']}"


def out_of_order(evidence: Evidence) -> Iterator[str]:
    """By what clients saw when they asked, and by the order of events."""
    sent = {entry["request"]: entry for entry in evidence.entries("sent")}
    latest, done, known = Counter[str](), Counter[str](), set()
    for entry in evidence.entries("turn"):
        turn, request = entry["turn"], sent[entry["request"]]
        conversation, number = turn["conversation_id"], turn["number"]
        if turn["kind"] == "message":  # two presses of a button race each other
            if entry["request"] not in known and number <= latest[conversation]:
                yield f"{turn['id']} was put before a message that was accepted earlier"
            if turn["status"] != "done" and number < done[conversation]:
                yield f"{turn['id']} was unfinished after a later turn had finished"
        if request.get("order") and set(re.findall(_ORDER, turn["reply"])) - {request["order"]}:
            yield f"{turn['id']} asked about {request['order']} and got another turn's answer: {turn['reply']}"
        known.add(entry["request"])
        latest[conversation] = max(latest[conversation], number)
        done[conversation] = max(done[conversation], number * (turn["status"] == "done"))
    events, finished = Counter[str](), Counter[str]()
    for entry in evidence.entries("event"):
        conversation = entry["conversation"]
        if entry["id"] != events[conversation] + 1:
            yield f"{conversation} had event {entry['id']} after {events[conversation]}"
        events[conversation] = entry["id"]
        if entry["data"]["type"] == "finished":
            if (number := entry["data"]["turn"]["number"]) != finished[conversation] + 1:
                yield f"{conversation} finished turn {number} after {finished[conversation]}"
            finished[conversation] = number


def leaked(evidence: Evidence) -> Iterator[str]:
    owners = {entry["order_id"][3:]: entry["customer_id"] for entry in evidence.ledger}
    owners |= {entry["page"]["id"]: entry["customer"] for entry in evidence.entries("history")}
    for entry in evidence.entries("turn", "event", "history"):
        text = json.dumps(entry, ensure_ascii=False)
        named = {owners.get(key) for key in re.findall(r"(?<=SO-)\d+|(?<=SF)\d+|c[0-9a-f]{24}", text)}
        if others := (named | set(re.findall(r"buyer\d+", text))) - {entry["customer"], None}:
            yield f"{entry['customer']} saw what belongs to {sorted(others)}"
    for entry in evidence.entries("pried"):
        if entry["status"] != 404:
            yield f"{entry['customer']} got {entry['status']} for another's {entry['path']}"


def misaudited(evidence: Evidence) -> Iterator[str]:
    marks = {
        shown["id"]: shown["arguments"].get("email") or shown["arguments"]["order_id"]
        for turn in _turns_seen(evidence)
        for shown in turn["proposals"]
    }
    askers = {sent["mark"]: sent["customer"] for sent in evidence.entries("sent")}
    recorded = defaultdict(set)
    for record in evidence.audit:
        if record["outcome"] == "ok" and record["action"] in ("confirmed", "write"):
            mark = marks.get(record["proposal_id"], record["proposal_id"])
            if record["action"] == "write" or record["actor"] == askers.get(mark):
                recorded[record["action"]].add(mark)
    writes = made(evidence).keys()
    yield from (f"{mark} has no record of its confirmation" for mark in sorted(writes - recorded["confirmed"]))
    yield from (f"{mark} has no record of its outcome" for mark in sorted(writes - recorded["write"]))
    yield from (f"{mark} is recorded and was not made" for mark in sorted(recorded["write"] - writes))


CHECKS: dict[str, Callable[[Evidence], Iterator[str]]] = {
    "accepted turns without an answer": unanswered,
    "messages taken or answered twice": answered_twice,
    "writes made twice": written_twice,
    "writes without confirmation": unconfirmed,
    "writes reported but not made": reported_not_made,
    "writes made but never reported": made_not_reported,
    "writes left unsettled": unsettled,
    "turns or events out of order": out_of_order,
    "things seen by the wrong customer": leaked,
    "writes on which the audit trail and the shop differ": misaudited,
}


def violations(evidence: Evidence) -> dict[str, list[str]]:
    return {name: list(check(evidence)) for name, check in CHECKS.items()}


def _pages(evidence: Evidence) -> list[Row]:
    """Each conversation as its customer read it at the end."""
    return [entry["page"] for entry in evidence.entries("history")]


def _turns_seen(evidence: Evidence) -> list[Row]:
    streamed = [entry["data"]["turn"] for entry in evidence.entries("event") if "turn" in entry["data"]]
    kept = [turn for page in _pages(evidence) for turn in page["turns"]]
    return [*(entry["turn"] for entry in evidence.entries("turn")), *streamed, *kept]
