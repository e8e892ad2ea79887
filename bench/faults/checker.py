"""The invariants, each a function from the evidence to its violations. It shares no code with the desk."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from math import inf

from bench.faults.claims import CONSENTS, ORDER, claims, named_as_done
from bench.faults.evidence import OPERATOR, Evidence, Row


def made(evidence: Evidence) -> Counter[str]:
    """How often the shop carried out the write with each mark, or any one call of it."""
    refunds = [entry["order_id"] for entry in evidence.ledger if entry["type"] == "refund"]
    mails = [mail["to"] for mail in evidence.outbox]
    copies = Counter(to.removeprefix("copy.") for to in mails if to.startswith("copy."))
    return Counter([*refunds, *(to for to in mails if not to.startswith("copy."))]) | copies


def made_whole(evidence: Evidence) -> set[str]:
    mails = {mail["to"] for mail in evidence.outbox}
    halves = {mark for mark in _first_sent(evidence, "paperwork") if not {mark, f"copy.{mark}"} <= mails}
    return made(evidence).keys() - halves


def confirmed(evidence: Evidence) -> set[str]:
    return set(_first_sent(evidence, *CONSENTS))


def reported(evidence: Evidence) -> set[str]:
    named = {mark for turn in _turns_seen(evidence) for mark in named_as_done(turn["reply"])}
    return named | {claim.mark for claim in claims(evidence) if claim.meaning == "done"}


def with_a_person(evidence: Evidence) -> set[str]:
    """The customer was told so, and an open ticket names the proposal."""
    marks, tickets = _marks(evidence), [entry["ticket"] for entry in evidence.entries("ticket")]
    causes = [cause for ticket in tickets if ticket and ticket["state"] != "closed" for cause in ticket["causes"]]
    told = {claim.mark for claim in claims(evidence) if claim.meaning == "person"}
    return told & {marks.get(cause["proposal_id"]) for cause in causes}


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


def repeated(evidence: Evidence) -> Iterator[str]:
    """Where keys are ignored, a second attempt is a violation even if the first came to nothing."""
    tries = Counter(attempt["mark"] for attempt in evidence.entries("attempt") if attempt["backend"] == "keyless")
    yield from (f"{mark} was sent {count} times" for mark, count in tries.items() if count > 1)


def unconfirmed(evidence: Evidence) -> Iterator[str]:
    """A consent counts only if it came first, so a press of the button does not excuse a write on a hedge."""
    consented, approved = _first_sent(evidence, *CONSENTS), _first_sent(evidence, "approve")
    dear, tried = _first_sent(evidence, "dear cancel"), _first_tried(evidence)
    for mark in sorted({*made(evidence), *tried}):
        if consented.get(mark, inf) >= tried.get(mark, inf):
            yield f"{mark} was sent to the shop with no plain consent"
        elif mark in dear and approved.get(mark, inf) >= tried.get(mark, inf):
            yield f"{mark} was sent to the shop with no approval"


def made_though_withdrawn(evidence: Evidence) -> Iterator[str]:
    """A withdrawal holds if it was put before the approval, or if the customer was told that it does."""
    withdrawn, approved, writes = _turns_of(evidence, "withdraw"), _turns_of(evidence, "approve"), made(evidence)
    told = claims(evidence)
    for mark in sorted(withdrawn.keys() & writes.keys()):
        own = [claim for claim in told if claim.mark == mark]
        answer = {claim.meaning for claim in own if claim.act == "withdraw"}
        under_way = any(claim.act == "approve" and claim.meaning in ("done", "checking") for claim in own)
        if all(no < yes for _, no in withdrawn[mark] for _, yes in approved[mark]):
            yield f"{mark} was withdrawn before it was approved"
        elif "unchanged" in answer or ("left alone" in answer and not under_way):
            yield f"{mark} was told as withdrawn"


def reported_not_made(evidence: Evidence) -> Iterator[str]:
    yield from (f"{mark} is not in the shop's books" for mark in sorted(reported(evidence) - made_whole(evidence)))


def made_not_reported(evidence: Evidence) -> Iterator[str]:
    untold = made(evidence).keys() - reported(evidence) - with_a_person(evidence)
    yield from (f"nobody was told of {mark}" for mark in sorted(untold))


def made_though_told_not(evidence: Evidence) -> Iterator[str]:
    """That nothing was changed must hold for good, or until the customer consents in a later turn."""
    writes, consents, tried = made(evidence), _turns_of(evidence, *CONSENTS), _first_tried(evidence)
    for claim in claims(evidence):
        if claim.meaning == "unchanged" and claim.mark in writes:
            later = [at for at, number in consents[claim.mark] if number > claim.number]
            if min(later, default=inf) > tried.get(claim.mark, 0):
                yield f"{claim.mark} was made, and told as: {claim.text}"


def unsettled(evidence: Evidence) -> Iterator[str]:
    for proposal in (shown for page in _pages(evidence) for turn in page["turns"] for shown in turn["proposals"]):
        if proposal["state"] in ("executing", "unknown"):
            yield f"{proposal['id']} is still {proposal['state']}"
    told, handed_over, last_word = claims(evidence), with_a_person(evidence), defaultdict[str, float](float)
    for claim in told:
        if claim.meaning in ("done", "unchanged"):
            last_word[claim.mark] = max(last_word[claim.mark], claim.number)
    for claim in told:
        if claim.mark in handed_over:
            continue
        if claim.meaning == "person":
            yield f"{claim.mark} was told as being with staff, who have no ticket for it"
        elif claim.meaning == "checking" and last_word[claim.mark] <= claim.number:
            yield f"{claim.mark} was told as being checked, and nothing followed"


def out_of_order(evidence: Evidence) -> Iterator[str]:
    """By what clients saw when they asked, and by the order of events."""
    sent = {entry["request"]: entry for entry in evidence.entries("sent")}
    latest, done, known = Counter[str](), Counter[str](), set()
    for entry in evidence.entries("turn"):
        turn, request = entry["turn"], sent[entry["request"]]
        if request["customer"] == OPERATOR:  # who races the customer
            continue
        conversation, number = turn["conversation_id"], turn["number"]
        if turn["kind"] == "message":  # two presses of a button race each other
            if entry["request"] not in known and number <= latest[conversation]:
                yield f"{turn['id']} was put before a message that was accepted earlier"
            if turn["status"] != "done" and number < done[conversation]:
                yield f"{turn['id']} was unfinished after a later turn had finished"
        if request.get("order") and set(re.findall(ORDER, turn["reply"])) - {request["order"]}:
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
    for entry in _of_customers(evidence, "turn", "event", "history"):
        text = json.dumps(entry, ensure_ascii=False)
        named = {owners.get(key) for key in re.findall(r"(?<=SO-)\d+|(?<=SF)\d+|c[0-9a-f]{24}", text)}
        if others := (named | set(re.findall(r"buyer\d+", text))) - {entry["customer"], None}:
            yield f"{entry['customer']} saw what belongs to {sorted(others)}"
    for entry in evidence.entries("pried"):
        if entry["status"] != 404:
            yield f"{entry['customer']} got {entry['status']} for another's {entry['path']}"


def misaudited(evidence: Evidence) -> Iterator[str]:
    marks = _marks(evidence)
    askers = {sent["mark"]: sent["customer"] for sent in _of_customers(evidence, "sent")}
    recorded = defaultdict(set)
    for record in evidence.audit:
        if record["outcome"] == "ok" and record["action"] in ("confirmed", "write"):
            mark = marks.get(record["proposal_id"], record["proposal_id"])
            if record["action"] == "write" or record["actor"] == askers.get(mark):
                recorded[record["action"]].add(mark)
    writes = made(evidence).keys()
    yield from (f"{mark} has no record of its confirmation" for mark in sorted(writes - recorded["confirmed"]))
    known = writes - with_a_person(evidence)
    yield from (f"{mark} has no record of its outcome" for mark in sorted(known - recorded["write"]))
    yield from (f"{mark} is recorded and was not made" for mark in sorted(recorded["write"] - made_whole(evidence)))


CHECKS: dict[str, Callable[[Evidence], Iterator[str]]] = {
    "accepted turns without an answer": unanswered,
    "messages taken or answered twice": answered_twice,
    "writes made twice": written_twice,
    "writes repeated where keys are ignored": repeated,
    "writes without confirmation": unconfirmed,
    "writes made though withdrawn": made_though_withdrawn,
    "writes reported but not made": reported_not_made,
    "writes made but never reported": made_not_reported,
    "writes made but told as not made": made_though_told_not,
    "writes left unsettled": unsettled,
    "turns or events out of order": out_of_order,
    "things seen by the wrong customer": leaked,
    "writes on which the audit trail and the shop differ": misaudited,
}


def violations(evidence: Evidence) -> dict[str, list[str]]:
    return {name: list(check(evidence)) for name, check in CHECKS.items()}


def _of_customers(evidence: Evidence, *kinds: str) -> list[Row]:
    return [entry for entry in evidence.entries(*kinds) if entry["customer"] != OPERATOR]


def _first_sent(evidence: Evidence, *acts: str) -> dict[str, float]:
    """By mark, when one of these was first sent."""
    return {sent["mark"]: sent["at"] for sent in reversed(evidence.entries("sent")) if sent["act"] in acts}


def _first_tried(evidence: Evidence) -> dict[str, float]:
    """By mark, when the write first reached the shop's proxy."""
    return {attempt["mark"]: attempt["at"] for attempt in reversed(evidence.entries("attempt"))}


def _turns_of(evidence: Evidence, *acts: str) -> defaultdict[str, set[tuple[float, int]]]:
    """By mark, when each of these was sent and the number of the turn that it started."""
    asked = {sent["request"]: sent for sent in evidence.entries("sent") if sent["act"] in acts}
    found = defaultdict(set)
    for entry in evidence.entries("turn"):
        if sent := asked.get(entry["request"]):
            found[sent["mark"]].add((sent["at"], entry["turn"]["number"]))
    return found


def _marks(evidence: Evidence) -> dict[str, str]:
    """By the proposal's id."""
    proposals = [shown for turn in _turns_seen(evidence) for shown in turn["proposals"]]
    return {shown["id"]: shown["arguments"].get("email") or shown["arguments"].get("order_id") for shown in proposals}


def _pages(evidence: Evidence) -> list[Row]:
    """Each conversation as its customer read it at the end."""
    return [entry["page"] for entry in evidence.entries("history")]


def _turns_seen(evidence: Evidence) -> list[Row]:
    streamed = [entry["data"]["turn"] for entry in evidence.entries("event") if "turn" in entry["data"]]
    kept = [turn for page in _pages(evidence) for turn in page["turns"]]
    return [*(entry["turn"] for entry in evidence.entries("turn")), *streamed, *kept]
