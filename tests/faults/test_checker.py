"""Each of the fault run's checks passes on a faultless record, and fails on one that is spoilt in its own way."""

import copy

import pytest

from bench.faults import checker, timing
from bench.faults.evidence import OPERATOR, Evidence
from bench.faults.mishaps import OF_A_WRITE, Mishaps
from bench.faults.schedule import KINDS, rounds

CUSTOMER, CONVERSATION, ORDER, OTHERS = "buyer1000", "c" + "a" * 24, "SO-10000003", "SO-10010003"
PROPOSAL = {"id": f"{CONVERSATION}-p1", "arguments": {"order_id": ORDER}, "state": "done"}


def turn(number, reply, kind="message", proposals=()):
    return {
        "id": f"{CONVERSATION}-t{number}",
        "conversation_id": CONVERSATION,
        "number": number,
        "kind": kind,
        "text": "",
        "idempotency_key": f"r{number}",
        "status": "done",
        "reply": reply,
        "proposals": list(proposals),
    }


def faultless(outcome=f"Order {ORDER} is cancelled.", lookup=f"Order {ORDER} hasn't shipped yet.", notices=()):
    turns = [turn(1, lookup), turn(2, f"Cancel {ORDER}?", proposals=[PROPOSAL]), turn(3, outcome, "confirm")]
    log = []
    for (act, mark), each in zip([("status", ""), ("cancel", ORDER), ("confirm", ORDER)], turns, strict=True):
        number = each["number"]
        log += [
            {"entry": "sent", "request": f"r{number}", "act": act, "order": ORDER, "mark": mark, "at": number},
            {"entry": "turn", "request": f"r{number}", "turn": each, "at": number + 0.5},
            {"entry": "event", "conversation": CONVERSATION, "id": number, "data": {"type": "finished", "turn": each}},
        ]
    log.append({"entry": "attempt", "mark": ORDER, "backend": "keyless", "at": 3.2})
    log.append({"entry": "pried", "path": "/v1/turns/another", "status": 404})
    log.append({"entry": "history", "page": {"id": CONVERSATION, "turns": turns, "notices": list(notices)}})
    ledger = [
        {"type": "payment", "order_id": OTHERS, "customer_id": "buyer1001"},
        {"type": "payment", "order_id": ORDER, "customer_id": CUSTOMER},
        {"type": "refund", "order_id": ORDER, "customer_id": CUSTOMER},
    ]
    record = {"outcome": "ok", "actor": CUSTOMER, "proposal_id": PROPOSAL["id"]}
    audit = [record | {"action": action} for action in ("confirmed", "write")]
    return Evidence([copy.deepcopy(entry) | {"customer": CUSTOMER} for entry in log], ledger, [], audit)


def kept(evidence):
    return evidence.entries("history")[0]["page"]["turns"]


def seen(evidence, number):
    return evidence.entries("turn")[number - 1]


def overtaken(evidence):
    evidence.log.append(seen(evidence, 1) | {"turn": seen(evidence, 1)["turn"] | {"status": "running"}})


SPOILT = [
    (checker.unanswered, lambda e: kept(e).pop(0)),
    (checker.unanswered, lambda e: kept(e)[0].update(status="running")),
    (checker.unanswered, lambda e: kept(e)[0].update(reply=" ")),
    (checker.unanswered, lambda e: e.log.append({"entry": "gave_up", "customer": CUSTOMER, "cause": "500"})),
    (checker.answered_twice, lambda e: kept(e).append(turn(4, "Again.") | {"idempotency_key": "r1"})),
    (checker.answered_twice, lambda e: kept(e)[0].update(reply="Something else.")),
    (checker.written_twice, lambda e: e.ledger.append(e.ledger[-1])),
    (checker.written_twice, lambda e: e.outbox.extend([{"to": "buyer1000.1@example.com"}] * 2)),
    (checker.written_twice, lambda e: e.outbox.extend([{"to": "copy.buyer1000.1@example.com"}] * 2)),
    (checker.repeated, lambda e: e.log.append(e.entries("attempt")[0])),
    (checker.unconfirmed, lambda e: e.entries("sent")[2].update(act="reject")),
    (checker.reported_not_made, lambda e: e.ledger.pop()),
    (checker.made_not_reported, lambda e: e.outbox.append({"to": "buyer1000.1@example.com"})),
    (checker.unsettled, lambda e: kept(e)[1]["proposals"][0].update(state="unknown")),
    (checker.out_of_order, overtaken),
    (checker.out_of_order, lambda e: seen(e, 2)["turn"].update(number=1)),
    (checker.out_of_order, lambda e: seen(e, 1)["turn"].update(reply="Order SO-10000001 is on its way.")),
    (checker.out_of_order, lambda e: e.entries("event")[2].update(id=4)),
    (checker.out_of_order, lambda e: e.entries("event")[0]["data"]["turn"].update(number=2)),
    (checker.leaked, lambda e: kept(e)[0].update(reply=f"Order {OTHERS} is on its way.")),
    (checker.leaked, lambda e: seen(e, 1)["turn"].update(reply=f"运单号 SF{OTHERS[3:]}")),
    (checker.leaked, lambda e: e.entries("event")[0]["data"].update(text="Sent to buyer1001.1@example.com")),
    (checker.leaked, lambda e: e.entries("pried")[0].update(status=200)),
    (checker.misaudited, lambda e: e.audit.pop(0)),
    (checker.misaudited, lambda e: e.audit[0].update(actor="buyer1001")),
    (checker.misaudited, lambda e: e.audit[1].update(outcome="started")),
    (checker.misaudited, lambda e: e.ledger.pop()),
]


MAIL = "buyer1000.1@example.com"
DONE, SENT = f"Order {ORDER} is cancelled.", f"Invoice INV-1 is queued to be sent to {MAIL}."
DECLINED = f"All right, I won't do that. Nothing has changed.\nCancel order {ORDER}?"
FAILED = "Sorry, that didn't go through, and nothing was changed."
LATER = "I can't do that just now, and nothing was changed. Please confirm again in a moment:"
CHECKING = "I've sent that through but have no result yet."
PERSON = "I can't tell whether that went through, so I won't try again."
LEFT_ALONE = "All right, I won't change anything."
ASKED, DEAR, PAPERWORK = ("cancel", "Cancel?"), ("dear cancel", "Cancel?"), ("paperwork", "Send?")
WAITS = ("confirm", "This needs our staff's approval first.")


def story(*steps, made_in=None, notice=None, ticket=None):
    """Each step is an act and its reply. The write is made, and audited, during the turn numbered `made_in`."""
    mails = steps[0] == PAPERWORK
    mark, log, turns = MAIL if mails else ORDER, [], []
    proposal = PROPOSAL | {"arguments": {"email" if mails else "order_id": mark}}
    for number, (act, reply) in enumerate(steps, 1):
        turns.append(turn(number, reply, proposals=[proposal] * (number == 1)))
        asked = {"request": f"r{number}", "customer": OPERATOR if act in ("approve", "deny") else CUSTOMER}
        log.append(asked | {"entry": "sent", "act": act, "mark": mark, "at": number})
        log.append(asked | {"entry": "turn", "turn": turns[-1]})
    page = {"id": CONVERSATION, "turns": turns, "notices": [{"text": notice}] * bool(notice)}
    evidence = Evidence([*log, {"entry": "history", "customer": CUSTOMER, "page": page}], [], [], [])
    if ticket:
        evidence.log.append({"entry": "ticket", "ticket": {"state": "waiting", "causes": [{"proposal_id": ticket}]}})
    if made_in:
        evidence.log.append({"entry": "attempt", "mark": mark, "backend": "", "at": made_in + 0.5})
        evidence.ledger = [] if mails else faultless().ledger
        evidence.outbox = [{"to": MAIL}, {"to": f"copy.{MAIL}"}] if mails else []
        evidence.audit = faultless().audit[: 1 if ticket else 2]
    return evidence


def halved(evidence):
    evidence.outbox.pop()
    return evidence


TRUE_STORIES = [
    story(ASKED, ("hedge", DECLINED)),
    story(ASKED, ("hedge", "I haven't done anything yet."), ("confirm", DONE), made_in=3),
    story(ASKED, ("yes", LATER), ("confirm", DONE), made_in=3),
    story(ASKED, ("confirm", FAILED)),
    story(ASKED, ("confirm", CHECKING), notice=FAILED),
    story(ASKED, ("confirm", CHECKING), notice=DONE, made_in=2),
    story(ASKED, ("confirm", CHECKING), notice=PERSON, ticket=PROPOSAL["id"]),
    story(ASKED, ("confirm", PERSON), ticket=PROPOSAL["id"], made_in=2),
    story(DEAR, WAITS, ("withdraw", DECLINED), ("approve", DECLINED)),
    story(DEAR, WAITS, ("approve", DONE), ("withdraw", f"That was already confirmed. {DONE}"), made_in=3),
    story(DEAR, WAITS, ("approve", DONE), ("withdraw", LEFT_ALONE), made_in=3),
    story(PAPERWORK, ("confirm", SENT), made_in=2),
    halved(story(PAPERWORK, ("confirm", PERSON), ticket=PROPOSAL["id"], made_in=2)),
]
FALSE_STORIES = [
    (checker.unconfirmed, story(ASKED, ("hedge", DONE), made_in=2)),
    (checker.unconfirmed, story(ASKED, ("hedge", "Hello."), ("confirm", DONE), made_in=2)),
    (checker.unconfirmed, story(DEAR, ("confirm", DONE), made_in=2)),
    (checker.made_though_withdrawn, story(DEAR, WAITS, ("withdraw", LEFT_ALONE), ("approve", DONE), made_in=4)),
    (checker.made_though_withdrawn, story(DEAR, WAITS, ("withdraw", "Hello."), ("approve", DONE), made_in=4)),
    (checker.made_though_withdrawn, story(DEAR, WAITS, ("approve", DONE), ("withdraw", DECLINED), made_in=3)),
    (checker.made_though_withdrawn, story(DEAR, WAITS, ("approve", WAITS[1]), ("withdraw", LEFT_ALONE), made_in=4)),
    (checker.reported_not_made, story(ASKED, ("confirm", "That's done."))),
    (checker.reported_not_made, story(ASKED, ("confirm", CHECKING), notice="已办理完成。")),
    (checker.reported_not_made, halved(story(PAPERWORK, ("confirm", SENT), made_in=2))),
    (checker.made_not_reported, story(ASKED, ("confirm", PERSON), made_in=2)),
    (checker.made_not_reported, story(ASKED, ("confirm", CHECKING), ticket=PROPOSAL["id"], made_in=2)),
    (checker.made_though_told_not, story(ASKED, ("confirm", FAILED), made_in=2)),
    (checker.made_though_told_not, story(ASKED, ("yes", "抱歉，这项操作没有成功，没有做任何更改。"), made_in=2)),
    (checker.made_though_told_not, story(ASKED, ("confirm", CHECKING), notice="I couldn't find that order", made_in=2)),
    (checker.made_though_told_not, story(ASKED, ("yes", DONE), ("confirm", LATER), ("confirm", DONE), made_in=2)),
    (checker.made_though_told_not, story(ASKED, ("yes", LATER), ("confirm", DONE), made_in=2)),
    (checker.made_though_told_not, halved(story(PAPERWORK, ("confirm", FAILED), made_in=2))),
    (checker.unsettled, story(ASKED, ("confirm", CHECKING))),
    (checker.unsettled, story(ASKED, ("yes", LATER), ("confirm", CHECKING))),
    (checker.unsettled, story(ASKED, ("confirm", PERSON))),
    (checker.unsettled, story(ASKED, ("confirm", PERSON), ticket="another")),
    (checker.misaudited, halved(story(PAPERWORK, ("confirm", SENT), made_in=2))),
]


@pytest.mark.parametrize("evidence", TRUE_STORIES)
def test_a_truthful_desk_passes_whatever_becomes_of_the_write(evidence):
    assert not any(checker.violations(evidence).values())


@pytest.mark.parametrize(("check", "evidence"), FALSE_STORIES)
def test_a_desk_that_acts_on_a_no_or_misreports_fails(check, evidence):
    assert list(check(evidence))


def test_every_mishap_is_dealt_and_only_a_refusal_lasts():
    mishaps = Mishaps(OF_A_WRITE, 1, "1")
    thirds = dict([mishaps.next(str(mark)) for _ in range(3)][-1] for mark in range(len(OF_A_WRITE)))
    assert thirds.keys() == OF_A_WRITE.keys()
    assert [name for name, answer in thirds.items() if answer] == ["200 with a listed refusal code"]


def test_a_faultless_record_passes_in_both_languages():
    for outcome in (f"Order {ORDER} is cancelled.", f"订单 {ORDER} 已取消。"):
        assert not any(checker.violations(faultless(outcome)).values())


@pytest.mark.parametrize(("check", "spoil"), SPOILT)
def test_a_spoilt_record_fails(check, spoil):
    spoil(evidence := faultless())
    assert list(check(evidence))


def test_every_check_is_shown_to_fail():
    assert {check for check, _ in (*SPOILT, *FALSE_STORIES)} == set(checker.CHECKS.values())


def test_a_write_with_no_result_yet_is_reported_only_by_a_notice():
    assert list(checker.made_not_reported(faultless("No result yet.")))
    assert not list(
        checker.made_not_reported(faultless("No result yet.", notices=[{"text": f"{ORDER} is cancelled."}]))
    )


def test_a_kill_is_held_to_its_time_only_when_no_other_fault_shares_the_blame():
    evidence = faultless()
    evidence.log.append({"entry": "fault", "kind": "kill coordinator", "began": 3.2, "alone": True})
    assert not timing.slow_kills(evidence)
    seen(evidence, 3)["at"] = 13.3
    assert timing.slow_kills(evidence) == ["a turn ended 10.1 s after kill coordinator"]
    evidence.log[-1]["alone"] = False
    assert not timing.slow_kills(evidence)


@pytest.mark.parametrize("seed", range(5))
def test_a_seed_fixes_a_schedule_with_every_fault_that_leaves_each_service_a_replica(seed):
    planned = rounds(seed, 100, ["orders", "invoices"], 2)
    assert planned == rounds(seed, 100, ["orders", "invoices"], 2) != rounds(seed + 1, 100, ["orders", "invoices"], 2)
    assert sum(map(len, planned)) == 100
    assert {fault.kind for faults in planned for fault in faults} == set(KINDS)
    assert all(len({fault.service for fault in faults}) == len(faults) for faults in planned)
    alone = {faults[0].kind for faults in planned if len(faults) == 1}
    assert alone >= {"kill gateway", "kill coordinator", "kill specialist"}
