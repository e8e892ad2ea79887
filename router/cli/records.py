"""Commands that read what a desk has recorded: traces, the audit trail, unsure messages and lessons."""

import asyncio
import csv
import io
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from textwrap import indent
from typing import Annotated
from urllib.parse import quote, urlencode

import typer
from typer import Argument, Option

from router.cli import DataDir, TokenOption, Url, Workspace
from router.cli.api import Api, Refused, as_operator, in_columns, printable
from router.cli.attach import attached_settings
from router.contract.examples import as_cell
from router.core.process import exit_on_sigterm
from router.errors import SetupError
from router.language.text import clip
from router.messages import Span
from router.records.audit import AuditRecord
from router.records.audit_index import Page
from router.records.eval_case import NewCase, TriedCase, Verdict
from router.records.replays import output_of, parsed
from router.records.traces import Trace, is_lookup
from router.store.feedback import UnsureMessage

app = typer.Typer()

_BAR = 20
_BRIEF_CHARS = 160
_AUDIT = "/v1/operator/audit"
_HEADING = ("TIME (UTC)", "ACTOR", "ACTION", "TOOL", "OUTCOME", "CUSTOMER", "DETAILS")
_TIME = "A date or an ISO 8601 time, in UTC unless it has an offset."


@app.command()
def trace(
    id: Annotated[str, Argument(help="A trace's id or its first 8 characters, or a turn's id.", show_default=False)],
    as_json: Annotated[bool, Option("--json", help="All of it, as JSON.")] = False,
    full: Annotated[bool, Option("--full", help="Each span's whole input, output and error.")] = False,
    replay: Annotated[
        bool, Option("--replay", help="Run it again on its recorded results. Exits with 1 if it departs.")
    ] = False,
    workspace: Workspace = None,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    found = _fetch(as_operator(url, token, data_dir), id)
    if not replay:
        print(found.model_dump_json(indent=2) if as_json else printable("\n".join(_waterfall(found, full=full))))
    elif not _replay(found, workspace, data_dir, as_json=as_json):
        raise typer.Exit(1)


def _fetch(api: Api, trace_id: str) -> Trace:
    if not trace_id.strip():
        raise SetupError("Give a trace's id, or a turn's.")
    path = f"/v1/operator/traces/{quote(trace_id.strip(), safe='')}"
    with suppress(Refused):
        return api.request(Trace, "GET", path)
    time.sleep(1)  # its turn may only just have ended
    return api.request(Trace, "GET", path)


def _waterfall(trace: Trace, *, full: bool) -> Iterator[str]:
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


def _replay(trace: Trace, workspace: Path | None, data_dir: Path | None, *, as_json: bool) -> bool:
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


@app.command()
def case(
    trace_id: Annotated[str, Argument(help="The trace of the turn that went wrong.")],
    right: Annotated[bool, Option("--right", help="The reply was right, and the case keeps it so.")] = False,
    no_run: Annotated[bool, Option("--no-run", help="Do not run it on a throwaway desk first.")] = False,
    workspace: Workspace = None,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    api = as_operator(url, token, data_dir)
    verdict: Verdict = "right" if right else "wrong"
    found = _fetch(api, trace_id)
    file = b"".join(api.download(f"/v1/operator/traces/{found.head.trace_id}/case?reply={verdict}")).decode()
    if not no_run:
        from router.evals.trial import try_case

        exit_on_sigterm()
        print("Running the case on a throwaway desk…", file=sys.stderr)
        tried = try_case(NewCase(file=file, verdict=verdict, trace=found), attached_settings(workspace, data_dir))
        print(printable("\n".join(_how_it_went(tried))), file=sys.stderr)
        file = tried.file
    print(printable(file), end="")


def _how_it_went(tried: TriedCase) -> Iterator[str]:
    if tried.not_run:
        yield f"It was not run. {tried.not_run}"
        return
    yield "It reproduces the reply." if tried.reproduces else f"It does NOT reproduce the reply. It got: {tried.reply}"
    yield "It fails:" if tried.failures else "It passes."
    yield from (f"  {failure}" for failure in tried.failures)


@app.command()
def audit(
    actor: Annotated[str | None, Option(help="Who did it.")] = None,
    customer: Annotated[str | None, Option(help="Whom it concerns.")] = None,
    kind: Annotated[str | None, Option(help="tool, proposal or operator.")] = None,
    action: Annotated[str | None, Option(help="Such as write, confirmed or set_switch.")] = None,
    outcome: Annotated[str | None, Option(help="ok, refused, failed, unknown, needs_person or started.")] = None,
    tool: Annotated[str | None, Option(help="A tool's name.")] = None,
    conversation: Annotated[str | None, Option(help="A conversation's id.")] = None,
    proposal: Annotated[str | None, Option(help="A proposal's id.")] = None,
    reference: Annotated[str | None, Option(help="An id that a write named, or that its receipt gave.")] = None,
    since: Annotated[str | None, Option(help=_TIME)] = None,
    until: Annotated[str | None, Option(help="As --since, and not included.")] = None,
    limit: Annotated[int, Option(min=1, max=500, help="How many the table shows, the latest first.")] = 50,
    csv: Annotated[bool, Option("--csv", help="Export all that match as CSV.")] = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Export all that match as JSON Lines.")] = False,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    if csv and jsonl:
        raise typer.BadParameter("Give --csv or --jsonl, not both.")
    given = {"actor": actor, "customer": customer, "kind": kind, "action": action, "outcome": outcome, "tool": tool}
    given |= {"conversation_id": conversation, "proposal_id": proposal, "reference": reference}
    given |= {"since": since, "until": until}
    wanted = {name: value for name, value in given.items() if value is not None}
    api = as_operator(url, token, data_dir)
    if csv or jsonl:
        for chunk in api.download(f"{_AUDIT}/export?{urlencode(wanted | {'format': 'csv' if csv else 'jsonl'})}"):
            sys.stdout.buffer.write(printable(chunk.decode()).encode() if sys.stdout.isatty() else chunk)
    else:
        _show_audit(api, wanted, limit)


def _show_audit(api: Api, wanted: dict[str, str], limit: int) -> None:
    page = api.request(Page, "GET", f"{_AUDIT}?{urlencode(wanted | {'limit': str(limit)})}")
    if page.behind:
        print("The index is catching up, so the latest records may be missing.", file=sys.stderr)
    if not page.records:
        print("No audit record matches.")
        return
    lines = [_HEADING, *([" ".join(printable(cell).split()) for cell in _row(record)] for record in page.records)]
    print(in_columns(lines))
    if page.next:
        print("There are older records. Raise --limit, or export them all with --csv or --jsonl.", file=sys.stderr)


def _row(record: AuditRecord) -> tuple[str, ...]:
    tool = record.tool and f"{record.specialist}.{record.tool} {record.tool_version}"
    details = " ".join(f"{name}={value}" for name, value in record.details.items())
    return f"{record.at:%Y-%m-%d %H:%M:%S}", record.actor, record.action, tool, record.outcome, record.customer, details


@app.command()
def unsure(
    jsonl: Annotated[bool, Option("--jsonl", help="JSON Lines in place of CSV.")] = False,
    limit: Annotated[int, Option(min=1, max=20_000, help="How many, the latest first.")] = 5_000,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    from router.gateway.routes.records import UnsureMessages  # slow, and only this command needs it

    api = as_operator(url, token, data_dir)
    messages = api.request(UnsureMessages, "GET", f"/v1/operator/unsure?limit={limit}").messages
    messages = [message.model_copy(update={"text": printable(message.text)}) for message in messages]
    content = "".join(f"{message.model_dump_json()}\n" for message in messages) if jsonl else as_csv(messages)
    sys.stdout.buffer.write(content.encode())


def as_csv(messages: Sequence[UnsureMessage]) -> str:
    """Excel needs the byte order mark to read Chinese. Quotes keep a text whole where `;` divides cells."""
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_ALL)
    writer.writerow(UnsureMessage.model_fields)
    writer.writerows(map(as_cell, message.model_dump(mode="json").values()) for message in messages)
    return f"\ufeff{table.getvalue()}"


@app.command()
def lessons(
    export: Annotated[
        bool,
        Option("--export", help="Write them under contracts/taught/. Exits with 1 if the files cannot replace one."),
    ] = False,
    withdraw: Annotated[
        str | None, Option(metavar="ID", help="Take an exported lesson out of the files, which Undo does not.")
    ] = None,
    workspace: Workspace = None,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    from router.cli.workspace import cache_dir  # these are slow, and only this command needs them
    from router.gateway.routes.lessons import Lessons
    from router.lessons import export as files

    if export and withdraw is not None:
        raise SetupError("Give --export or --withdraw, not both.")
    if withdraw is not None:
        for path in files.withdraw(withdraw, attached_settings(workspace, data_dir).workspace):
            print(f"{'Wrote' if path.exists() else 'Deleted'} {path}")
        print("A desk that runs on these files drops it within seconds. If it is still a lesson, undo that in Teach.")
        return
    found = as_operator(url, token, data_dir).request(Lessons, "GET", "/v1/operator/lessons")
    taught = found.lessons
    only_in_files = {name: each for name, each in found.exported.items() if all(e.id != name for e in taught)}
    if not (taught or only_in_files):
        print("Nothing has been taught. Operators teach on the console's Teach page.")
    elif not export:
        rows = [(e.id, f"{e.at:%Y-%m-%d %H:%M}", e.by, e.intent or "an answer", e.questions[0]) for e in taught]
        rows += [(name, "", "", "from the files", questions[0]) for name, questions in only_in_files.items()]
        print(printable(in_columns([("ID", "TIME (UTC)", "BY", "TEACHES", "FIRST QUESTION"), *rows])))
        if found.exported:
            print(printable(f"Exported, and live until withdrawn with --withdraw ID: {', '.join(found.exported)}"))
    else:
        settings = attached_settings(workspace, data_dir)
        if settings.workspace.is_relative_to(Path(__file__).resolve().parents[1]):
            raise SetupError(
                "This is the bundled workspace. Make your own with `switchdesk init`, and give --workspace."
            )
        result = asyncio.run(files.export(taught, settings, cache_dir(settings)))
        print("\n".join(f"Wrote {path}" for path in result.changed) or "The files already hold these lessons.")
        print("A desk that runs on these files serves them within seconds, and goes on doing so after Undo.")
        print("To take one back: switchdesk lessons --withdraw ID")
        for lesson, why in result.still_needed.items():
            print(printable(f"Keep the lesson {lesson}: {why}."))
        if result.still_needed:
            raise typer.Exit(1)
