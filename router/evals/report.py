"""A run as one HTML file with no script, which holds every turn's trace, and as JUnit XML."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from router.evals.results import Attempt, CaseResult, Run, score
from router.records.traces import Trace

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TEXT_CHARS = 4_000


def report(run: Run, notes: Sequence[str] = ()) -> str:
    return "\n".join(_page(run, notes))


def conditions_of(run: Run) -> str:
    scripted = sum(result.scripted for result in run.results)
    model = f"with {run.model}" if run.model else "with no model"
    guards = f"; {scripted} with a scripted one, which tests the guards and no model" if scripted else ""
    return f"{counted(len(run.results) - scripted)} ran {model}{guards}. It took {run.seconds:g} s."


def counted(cases: int) -> str:
    return "1 case" if cases == 1 else f"{cases} cases"


def _page(run: Run, notes: Sequence[str]) -> Iterator[str]:
    yield '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><title>Evals: {score(run.results)}</title>'
    yield f"<style>{Path(__file__).with_name('report.css').read_text('utf-8')}</style>"
    yield f"<h1>Evals: {score(run.results)}</h1>"
    yield from (f"<p>{escape(note)}</p>" for note in (conditions_of(run), *notes))
    yield "<ul>"
    yield from (f"<li>{escape(name)}: {score(results)}</li>" for name, results in run.sets.items())
    yield "</ul>"
    groups = {
        "Failed": [result for result in run.results if not result.passed],
        "Passed, and flagged for a person to review": [r for r in run.results if r.passed and r.flags],
        "Passed": [result for result in run.results if result.passed and not result.flags],
    }
    for title, results in groups.items():
        if results:
            yield f"<h2>{title} ({len(results)})</h2>"
            yield from (line for result in results for line in _case(result))
    owners = {turn.trace_id: r.id for r in run.results for attempt in r.attempts for turn in attempt.turns}
    for trace_id, trace in run.traces.items():
        yield from _trace(trace, owners[trace_id])


def _case(result: CaseResult) -> Iterator[str]:
    verdict = "passed" if result.passed else "failed"
    yield f'<details class="case" id="case-{result.id}"{" open" if result.flags or not result.passed else ""}>'
    yield f'<summary><b class="{verdict}">{verdict}</b> {result.id}'
    notes = f"{result.set} · {result.place}{' · scripted model' * result.scripted}"
    yield f"<small>{escape(notes)}</small></summary>"
    if result.about:
        yield f"<p>{escape(result.about)}</p>"
    for number, attempt in enumerate(result.attempts, 1):
        if len(result.attempts) > 1:
            yield f"<h3>Attempt {number}: {'failed' if attempt.failures else 'passed'}</h3>"
        yield from _attempt(attempt)
    yield "</details>"


def _attempt(attempt: Attempt) -> Iterator[str]:
    yield from (f'<p class="failed">{escape(failure)}</p>' for failure in attempt.failures)
    for flag in attempt.flags:
        quote = f" “{flag.quote}”" if flag.quote else ""
        yield f'<p class="review">To review: <b>{escape(flag.statement)}</b> {escape(flag.reason + quote)}</p>'
    yield "<ol>"
    for turn in attempt.turns:
        shown = [turn.reply, *(each.text for each in turn.proposals if each.text not in turn.reply), *turn.choices]
        yield f'<li><p class="said">{escape(turn.said)}</p><p class="reply">{escape(chr(10).join(shown))}</p>'
        if turn.trace_id:
            yield f'<a href="#trace-{escape(turn.trace_id)}">Trace</a> <small>{escape(", ".join(turn.routes))}</small>'
    yield "</ol>"


def _trace(trace: Trace, case: str) -> Iterator[str]:
    head, spans = trace.head, sorted(trace.spans, key=lambda span: span.start)
    start = min((span.start for span in spans), default=0)
    whole = max((span.start + span.seconds - start for span in spans), default=0) or 1
    yield f'<section class="trace" id="trace-{escape(head.trace_id)}"><a href="#case-{case}">Back to {case}</a>'
    yield f"<h2>{escape(head.text or head.kind)}</h2><p>{head.outcome} · {head.seconds * 1000:.0f} ms</p>"
    for span in spans:
        notes = " ".join(f"{name}={value}" for name, value in span.attributes.items())
        place = f"margin-left:{(span.start - start) / whole:.1%};width:{span.seconds / whole:.1%}"
        yield "<details>" if span.status == "ok" else "<details open>"
        yield f'<summary class="{span.status}">{span.kind} {escape(span.name) if span.name != span.kind else ""}'
        yield f"<small>{span.status} · {span.seconds * 1000:.1f} ms · {escape(notes)}</small>"
        yield f'<span class="bar" style="{place}"></span></summary>'
        for name, text in (("Input", span.input), ("Output", span.output), ("Error", span.error)):
            if text:
                yield f"<pre><b>{name}</b> {escape(text[:_TEXT_CHARS])}{'…' * (len(text) > _TEXT_CHARS)}</pre>"
        yield "</details>"
    yield "</section>"


def junit(run: Run) -> str:
    root = Element("testsuites", name="switchdesk eval", time=str(run.seconds))
    for name, results in run.sets.items():
        failed = sum(not result.passed for result in results)
        suite = SubElement(root, "testsuite", name=name, tests=str(len(results)), failures=str(failed), errors="0")
        for result in results:
            seconds = f"{sum(attempt.seconds for attempt in result.attempts):.3f}"
            case = SubElement(suite, "testcase", classname=name, name=result.id, time=seconds)
            if failures := result.failures:
                SubElement(case, "failure", message=failures[0]).text = "\n".join([result.place, *failures])
            if flags := result.flags:
                SubElement(case, "system-out").text = "\n".join(f"To review: {f.statement} {f.reason}" for f in flags)
    indent(root)
    return _NOT_XML.sub("\ufffd", f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')
