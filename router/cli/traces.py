"""`switchdesk trace`."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from textwrap import indent
from urllib.parse import quote

from router.cli.api import Api, Refused, printable
from router.cli.attach import attached_settings
from router.errors import SetupError
from router.language.text import clip
from router.messages import Span
from router.records.replays import output_of, parsed
from router.records.traces import Trace, is_lookup

_BAR = 20
_BRIEF_CHARS = 160


def fetch(api: Api, trace_id: str) -> Trace:
    if not trace_id.strip():
        raise SetupError("Give a trace's id, or a turn's.")
    path = f"/v1/operator/traces/{quote(trace_id.strip(), safe='')}"
    with suppress(Refused):
        return api.request(Trace, "GET", path)
    time.sleep(1)  # its turn may only just have ended
    return api.request(Trace, "GET", path)


def show(trace: Trace, *, as_json: bool, full: bool) -> None:
    print(trace.model_dump_json(indent=2) if as_json else printable("\n".join(lines(trace, full=full))))


def lines(trace: Trace, *, full: bool) -> Iterator[str]:
    head, by_id = trace.head, {span.id: span for span in trace.spans}
    when = datetime.fromtimestamp(head.at).astimezone().isoformat(" ", "seconds")
    took = f"{head.seconds * 1000:,.0f} ms" + (" from accepted to answered" if head.number else "")
    yield f"{head.trace_id}  {when}  {head.outcome}  {took}"
    yield f"{head.customer}  {head.conversation_id}" + (f"-t{head.number}" if head.number else f"  {head.kind}")
    if head.withheld:
        yield "No text was kept, since what to mask was not known."
    elif head.number:
        yield f"Customer: {(parsed(trace.spans[0].input) or {}).get('text') or head.text or f'({head.kind})'}"
        yield f"Desk: {output_of(trace.spans, 'turn').get('reply', '')}"
    yield ""
    root = trace.spans[0]
    for depth, span in _in_order(trace.spans):
        start = min(max(int((span.start - root.start) / (root.seconds or 1) * _BAR), 0), _BAR)
        bar = (" " * start + "█" * max(round(span.seconds / (root.seconds or 1) * _BAR), 1))[:_BAR]
        notes = " ".join(f"{name}={value}" for name, value in span.attributes.items())
        status = "" if span.status == "ok" else f" {span.status.upper()}"
        name = span.kind if span.name == span.kind else f"{span.kind} {span.name}"
        if is_lookup(span, by_id) and span.start > root.start + root.seconds:
            bar, notes = "after the reply", f"(finds what to mask in this trace) {notes}"
        yield f"{bar:{_BAR}} {span.seconds * 1000:8.1f} ms {'  ' * depth}{name}{status}  {notes}"
        if full or (span.kind in ("route", "plan", "tool") and not is_lookup(span, by_id)) or span.error:
            yield from (indent(text, " " * (_BAR + 15 + 2 * depth)) for text in _texts(span, full=full))


def _texts(span: Span, *, full: bool) -> Iterator[str]:
    error = span.error.strip() if full else span.error.strip().rpartition("\n")[2]
    for mark, text in (("→", span.input), ("←", span.output), ("!", error)):
        if text:
            yield f"{mark} {text if full else clip(text, _BRIEF_CHARS)}"


def _in_order(spans: tuple[Span, ...]) -> Iterator[tuple[int, Span]]:
    """Each under its parent, and one whose parent is missing at the top."""
    left, ids = sorted(spans, key=lambda span: span.start), {span.id for span in spans}
    stack = [(0, span) for span in reversed(left) if span.parent not in ids]
    while stack:
        depth, span = stack.pop()
        if span in left:
            left.remove(span)
            yield depth, span
            stack += [(depth + 1, child) for child in reversed(left) if child.parent == span.id]


def replay(trace: Trace, workspace: Path | None, data_dir: Path | None, *, as_json: bool) -> bool:
    """Whether it went as recorded."""
    from router.replay.running import replay_sealed

    result = replay_sealed(trace, attached_settings(workspace, data_dir))
    if as_json:
        print(result.model_dump_json(indent=2))
    elif result.impossible:
        raise SetupError(f"This trace cannot be replayed. {result.impossible}")
    else:
        for each in result.departures:
            was, now = (text.replace("\n", "\n" + " " * 12) or "(none)" for text in (each.recorded, each.replayed))
            print(printable(f"{each.what} {each.where}".strip() + f"\n  recorded: {was}\n  today:    {now}"))
        for call in result.unrecorded:
            print(printable(f"Not in the trace, so it failed: {call}"))
        if not (result.departures or result.unrecorded):
            print("Today's code does the same: the route, the calls and their arguments, and the reply.")
    return not (result.impossible or result.departures or result.unrecorded)
