"""How long the turns that were under way at a fault took to end, by their customers' clock."""

from dataclasses import dataclass

from bench.faults.evidence import Evidence

KILL_SECONDS = 10


@dataclass(frozen=True)
class Recovery:
    kind: str
    turns: int
    seconds: float
    """From the fault to the end of the last of those turns."""
    alone: bool
    """It had its round to itself. Another fault can outlast its undoing, as NATS then elects its leaders."""


def spans(evidence: Evidence) -> list[tuple[float, float]]:
    """For each request that was answered, when it was first sent and when its answer was first seen."""
    sent = {entry["request"]: entry["at"] for entry in evidence.entries("sent")}
    answers = [entry for entry in evidence.entries("turn") if entry["turn"]["status"] == "done"]
    ended = {entry["request"]: entry["at"] for entry in reversed(answers)}
    return [(sent[request], at) for request, at in ended.items()]


def recoveries(evidence: Evidence) -> list[Recovery]:
    """A turn sent just after a fault counts too, as it can be handed to a process that is already gone."""
    faults, turns, found = evidence.entries("fault"), spans(evidence), []
    for fault in faults:
        began = fault["began"]
        ends = [end for start, end in turns if start < began + 0.5 and end > began]
        last = max(ends, default=began)
        found.append(Recovery(fault["kind"], len(ends), last - began, fault["alone"]))
    return found


def slow_kills(evidence: Evidence) -> list[str]:
    timed = (each for each in recoveries(evidence) if each.kind.startswith("kill") and each.alone)
    return [f"a turn ended {each.seconds:.1f} s after {each.kind}" for each in timed if each.seconds > KILL_SECONDS]
