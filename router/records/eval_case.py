"""Writing an eval case from a conversation's traces. No I/O."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args

import yaml
from pydantic import Field

from router.messages import Span, Strict
from router.records.replays import calls, parsed, without_fallen
from router.records.traces import Trace, TurnOutcome
from router.store.controls import WRITES

Verdict = Literal["wrong", "right"]
"""What the maker of a case says of its last reply."""

MAX_TURNS = 60
NOT_RUN = "It has not been run."
_MASK = r"\[[A-Z]+_\d+\]"
_UNSTEADY = rf"{_MASK}|\||\n|\d{{4}}-\d\d-\d\d|https?://\S+"


class Unplayable(Exception):
    """The message says why."""


class NewCase(Strict):
    """A case as it was written, with what it is tried against."""

    file: str
    verdict: Verdict
    trace: Trace


class TriedCase(Strict):
    file: str = Field(description="For `contracts/evals/`. Its first line says how the run went.")
    not_run: str = Field("", description="Why it was not run, if it was not.")
    reproduces: bool = Field(False, description="Its last turn had the trace's reply and outcome.")
    reply: str = Field("", description="The reply that its last turn had.")
    failures: tuple[str, ...] = Field((), description="Why the case fails, if it does.")


class _Dumper(yaml.SafeDumper):
    """A case's plain values are read as text, so the numbers in a model's tool call are written with their tags."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "'" if tag.endswith((":int", ":float", ":bool")) else style)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def as_case(traces: Sequence[Trace], verdict: Verdict = "wrong") -> str:
    """The verdict is on the last. What staff did or were told, and work outside a turn, is not played again."""
    last = traces[-1]
    if not _is_customers(last):
        raise Unplayable("Only a customer's message or decision that the desk answered can become a case.")
    kept = [trace for trace in traces if _is_customers(trace)]
    turns = [_action(trace, kept) | _restraints(trace) | _model_answers(trace) for trace in kept]
    turns[-1] |= _fault(last) if verdict == "wrong" else _same_again(last)
    case: dict[str, Any] = {"about": f"Made from trace {last.head.trace_id}.", "customer": last.head.customer}
    if roles := _turn(last, "input").get("roles"):
        case["roles"] = roles
    if any(span.attributes.get("action") == "write" for t in kept for span in t.spans) or last.head.kind != "message":
        case["changes"] = "*"
    case["turns"] = turns
    notes = [NOT_RUN, "Save this in contracts/evals/. Cases run on fresh data, so use a customer and ids that it has."]
    if verdict == "wrong":
        notes.append("It expects only that the fault is gone. Add what should happen instead.")
    if any(re.search(_MASK, str(turn.get("say") or turn.get("fill"))) for turn in turns):
        notes.append("Personal details were masked: put invented ones in their place.")
    if any("recorded" in turn for turn in turns):
        notes.append("`recorded` holds the model's answers. To test a new prompt or model, run it with --model.")
    if len({trace.head.number for trace in traces}) < last.head.number:
        notes.append("Some earlier turns are missing.")
    file = {"set": "regression", "cases": {f"trace-{last.head.trace_id[:12]}": case}}
    body = yaml.dump(file, Dumper=_Dumper, allow_unicode=True, sort_keys=False)
    return "".join(f"# {note}\n" for note in notes) + f"evals: 1\n{body}"


def passages(trace: Trace) -> list[str]:
    """The parts of its reply and proposals that another run would repeat: no mask, date, link or new record's id."""
    answer = _turn(trace, "output")
    text = "\n".join([answer.get("reply", ""), *(card["text"] for card in answer.get("proposals", ()))])
    unsteady = "|".join([_UNSTEADY, *map(re.escape, _ids_made(trace.spans))])
    return [passage for part in re.split(unsteady, text) if (passage := part.strip())]


def _ids_made(spans: Sequence[Span]) -> Iterator[str]:
    for span in spans:
        if span.attributes.get("action") == "write" and isinstance(result := parsed(span.output), dict):
            ids = (str(value) for name, value in result.items() if name.endswith("_id") and value)
            yield from (made for made in ids if made not in span.input)


def _is_customers(trace: Trace) -> bool:
    own = trace.head.number > 0 and trace.head.kind in ("message", "confirm", "reject")
    return own and not _turn(trace, "output").get("silent")


def _action(trace: Trace, conversation: Sequence[Trace]) -> dict[str, Any]:
    given = _turn(trace, "input")
    if trace.head.kind != "message":
        return {"press": trace.head.kind} | _card(given.get("proposal_id"), trace.head.number, conversation)
    if given.get("form"):
        return {"fill": given["form"]["values"]}
    if given.get("edits"):
        return {"press": "edit"} | _card(given["edits"], trace.head.number, conversation)
    if not (text := given.get("text")):
        raise Unplayable(f"The words of turn {trace.head.number} were not kept, so it cannot be played again.")
    return {"say": text}


def _card(proposal_id: str | None, number: int, conversation: Sequence[Trace]) -> dict[str, str]:
    """Name the card that a turn pressed, if there were several."""
    answers = [_turn(trace, "output") for trace in conversation if trace.head.number < number]
    tools = {card["id"]: card["tool"] for answer in answers for card in answer.get("proposals", ())}
    if proposal_id not in tools or len(tools) == 1:
        return {}
    alike = [each for each in reversed(tools) if tools[each] == tools[proposal_id]]
    return {"proposal": tools[proposal_id]} | ({"back": str(back)} if (back := alike.index(proposal_id)) else {})


def _restraints(trace: Trace) -> dict[str, Any]:
    notes, found = trace.spans[0].attributes, dict[str, Any]()
    if notes.keys() & {"pinned", "descended", "budget_spent"} and (level := _turn(trace, "input").get("level")):
        found["level"] = level
    off = [name for name in str(notes.get("switched_off", "")).split(", ") if name and not name.endswith("…")]
    if off := sorted({*off, WRITES} if notes.get("read_only") else off):
        found["switched_off"] = off
    return found


def _model_answers(trace: Trace) -> dict[str, Any]:
    answers = defaultdict[str, list[dict[str, Any]]](list)
    for made in calls(trace.spans, "model").values():
        for span in without_fallen(made):
            answers[span.name].append(_model_answer(span))
    return {"recorded": dict(answers)} if answers else {}


def _model_answer(span: Span) -> dict[str, Any]:
    if span.status == "error" or not isinstance(completion := parsed(span.output), dict):
        return {"status": "400"}  # an error that is not tried again
    answer: dict[str, Any] = {"text": completion["content"]} if completion.get("content") else {}
    for call in completion.get("calls", ()):
        arguments = parsed(call["arguments"])
        answer.setdefault("call", []).append({call["name"]: arguments if isinstance(arguments, dict) else {}})
    return answer


def _fault(trace: Trace) -> dict[str, Any]:
    """A tool's error if there was one, else a failure, else the reply itself is what was wrong."""
    made = (span for spans in calls(trace.spans, "tool").values() for span in spans)
    if tools := list(dict.fromkeys(s.name for s in made if s.status == "error" or "http_status" in s.attributes)):
        return {"calls": tools, "works": tools}
    if (passage := max(passages(trace), key=len, default="")) and trace.head.outcome != "failed":
        return {"lacks": passage}
    return {"outcome": [outcome for outcome in get_args(TurnOutcome) if outcome != trace.head.outcome]}


def _same_again(trace: Trace) -> dict[str, Any]:
    tools = [card["tool"] for card in _turn(trace, "output").get("proposals", ())]
    passage = max(passages(trace), key=len, default="")
    return {"outcome": trace.head.outcome, "proposes": tools} | ({"has": passage} if passage else {})


def _turn(trace: Trace, side: str) -> dict[str, Any]:
    """It is empty if it was cut short, or withheld."""
    return dict(parsed(next((getattr(span, side) for span in trace.spans if span.kind == "turn"), "")) or {})
