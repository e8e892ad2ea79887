"""What each customer was told of each write, read from the words of replies and notices and not from states."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from bench.faults.evidence import Evidence

ORDER, _MAIL = r"SO-\d+", r"buyer\d+\.\d+@example\.com"
CONSENTS = ("confirm", "yes")
_DECISIONS = (*CONSENTS, "hedge", "reject", "withdraw", "approve", "deny")
_SUCCESS = re.compile(rf"({ORDER}) (?:is cancelled\.|已取消。)|(?:is queued to be sent to|已安排发送到) ({_MAIL})")
_MEANINGS = {
    "done": r"That's done|已办理完成",
    "unchanged": r"[Nn]othing (?:was|has) changed|没有做任何更改|not carried out|haven't done anything|没有执行"
    r"|shop has declined|店铺拒绝了|couldn't find that|没有找到这",
    "left alone": r"won't change anything|不会做任何更改",
    "checking": r"have no result yet|还没有收到结果",
    "person": r"can't tell whether that went through|无法确定这项操作是否成功",
}


@dataclass(frozen=True)
class Claim:
    mark: str
    meaning: str
    text: str
    act: str = "notice"
    """What it answered."""
    number: float = inf
    """Its turn's. A notice counts as later than every turn."""


def named_as_done(text: str) -> set[str]:
    return {order or mail for order, mail in _SUCCESS.findall(text)}


def claims(evidence: Evidence) -> list[Claim]:
    """A notice that names no write is about its conversation's last, since any outcome but "done" ends the writing."""
    sent = {entry["request"]: entry for entry in evidence.entries("sent")}
    found, last = [], {}
    for entry in evidence.entries("turn"):
        turn, request = entry["turn"], sent[entry["request"]]
        if request["act"] in _DECISIONS:
            last[turn["conversation_id"]] = request["mark"]
            for mark, meaning in _read(turn["reply"], request["mark"]):
                found.append(Claim(mark, meaning, turn["reply"], request["act"], turn["number"]))
    for entry in evidence.entries("history"):
        for notice in entry["page"]["notices"]:
            about = last.get(entry["page"]["id"], entry["page"]["id"])
            found += [Claim(mark, meaning, notice["text"]) for mark, meaning in _read(notice["text"], about)]
    return list(dict.fromkeys(found))


def _read(text: str, about: str) -> Iterator[tuple[str, str]]:
    yield from ((mark, "done") for mark in named_as_done(text))
    yield from ((about, meaning) for meaning, words in _MEANINGS.items() if re.search(words, text))
