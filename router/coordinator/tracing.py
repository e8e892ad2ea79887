"""Keeping each finished turn's trace. They are masked and stored in batches, off the reply path."""

import secrets
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import anyio
import anyio.lowlevel
import structlog

from router.bus import subjects
from router.bus.connection import Bus
from router.classifier import HUMAN, OUT_OF_SCOPE
from router.core.conversation import Answer, TurnKind
from router.core.form import FilledForm
from router.core.proposal import Confirmed
from router.core.spans import OpenSpan, Recording, recording, resuming, span
from router.dialogue.state import Memory
from router.guards.masking import Masker
from router.messages import Identity, Language, Level, Personal, Span, Strict, Usage
from router.records.span_masking import masked, withheld
from router.records.traces import (
    PASSED_TO_STAFF,
    Head,
    Trace,
    TurnOutcome,
    heads_in,
    is_lookup,
    packed,
    summed,
    without,
)
from router.store.conversations import gone
from router.store.database import Database
from router.store.leases import Lease

log = structlog.get_logger()


FLUSH_SECONDS = 0.5
_MAX_WAITING = 5_000
_MAX_UNSENT = 256
_BATCH_BYTES = 256 * 1024
_TRACE_BYTES = 512 * 1024
_TEXT_CHARS = 120

KnownOf = Callable[[Identity, str], Awaitable[tuple[Personal, ...] | None]]


class Given(Strict):
    """A turn's input: all that running it again needs."""

    kind: TurnKind
    text: str
    proposal_id: str | None
    form: FilledForm | None = None
    edits: str | None = None
    roles: tuple[str, ...]
    seen: int
    level: Level
    memory: Memory
    confirmed: tuple[Confirmed, ...] = ()


def given(lease: Lease, level: Level) -> Given:
    inbound = lease.inbound
    return Given(
        kind=inbound.kind,
        text=inbound.text,
        proposal_id=inbound.proposal_id,
        form=inbound.form,
        edits=inbound.edits,
        roles=inbound.actor.roles,
        seen=inbound.seen,
        level=level,
        memory=lease.memory,
        confirmed=lease.confirmed,
    )


class ParentTurn(NamedTuple):
    """The turn that left some work to do."""

    trace_id: str
    conversation_id: str
    owner: Identity
    language: Language
    known: tuple[Personal, ...] | None
    """What its conversation masks. Without that, the work's trace keeps no text."""


@dataclass(frozen=True, slots=True)
class Finished:
    facts: dict[str, Any]
    """These are the fields of the trace's head that need no spans."""
    owner: Identity
    recording: Recording
    known: tuple[Personal, ...] | None
    """What to mask besides the customer's own names and addresses. None if that cannot be told."""
    text: str = ""
    answer: Answer | None = None


class Tracer:
    """A crash loses the traces of its last half second, and a long outage of NATS the oldest that wait."""

    def __init__(self, bus: Bus, database: Database) -> None:
        self._bus, self._database = bus, database
        self._waiting = deque[Finished](maxlen=_MAX_WAITING)
        self._unsent = deque[tuple[str, bytes]](maxlen=_MAX_UNSENT)
        self.listeners: list[Callable[[Sequence[Trace]], None]] = []
        """Each hears every batch, once it is masked."""

    def keep(self, lease: Lease, answer: Answer, recording: Recording, masker: Masker) -> None:
        inbound, owner = lease.inbound, lease.inbound.actor
        facts = _timed(lease.conversation_id, inbound.kind, inbound.accepted_ms / 1000, answer.language)
        facts |= {"number": inbound.number, "level": answer.level, "routes": answer.routes, "usage": answer.usage}
        owner = owner if owner.customer == lease.customer else Identity(customer=lease.customer)
        self._waiting.append(Finished(facts, owner, recording, masker.known, inbound.text, answer))

    @contextmanager
    def aside(self, kind: str, cause: ParentTurn) -> Iterator[tuple[str, OpenSpan]]:
        """Record work outside a turn as a trace of its own. This yields its id and its outermost span."""
        began = time.time()
        with recording(secrets.token_hex(16)) as trace:
            try:
                with span("turn", kind) as whole:
                    yield trace.trace_id, whole
            finally:
                if len(trace.own) > 1:
                    facts = _timed(cause.conversation_id, kind, began, cause.language)
                    facts |= {"number": 0, "level": None, "follows": cause.trace_id}
                    self._waiting.append(Finished(facts, cause.owner, trace, cause.known))

    async def flush(self, known_of: KnownOf) -> None:
        if finished := list(self._waiting):
            asking = {each.owner.customer: each for each in reversed(finished) if each.known is not None}
            known, traces = await _look_up(asking.values(), known_of), []
            for count, each in enumerate(finished, 1):
                if self._waiting and self._waiting[0] is each:
                    self._waiting.popleft()
                try:
                    traces.append(trace_of(each, known.get(each.owner.customer)))
                except ValueError as error:
                    log.error("a trace was dropped", trace_id=each.recording.trace_id, cause=type(error).__name__)
                if count % 16 == 0:
                    await anyio.lowlevel.checkpoint()  # turns must not wait for a long batch
            self._batch(traces)
            for listener in self.listeners:
                listener(traces)
        while self._unsent:
            once, message = self._unsent[0]
            # A conversation can be erased while its traces wait here.
            if erased := await gone(self._database, (head.conversation_id for head in heads_in(message))):
                message = without(message, erased)
            await self._bus.jetstream.publish(subjects.TRACE, message, headers={"Nats-Msg-Id": once})
            self._unsent.popleft()

    def _batch(self, traces: Sequence[Trace]) -> None:
        message = bytearray()
        for trace in traces:
            message += _fitted(trace)
            if len(message) > _BATCH_BYTES or trace is traces[-1]:
                self._unsent.append((secrets.token_hex(8), bytes(message)))
                message.clear()


def _timed(conversation_id: str, kind: str, at: float, language: Language) -> dict[str, Any]:
    seconds = round(max(time.time() - at, 0), 4)
    return {"conversation_id": conversation_id, "kind": kind, "at": at, "seconds": seconds, "language": language}


async def _look_up(turns: Iterable[Finished], known_of: KnownOf) -> dict[str, tuple[Personal, ...] | None]:
    """A lookup is a tool call like any other, so it joins the trace that needed it."""
    known = {}

    async def look_up(owner: Identity, trace: Recording) -> None:
        with resuming(trace, trace.own[0].id):
            known[owner.customer] = await known_of(owner, trace.trace_id)

    async with anyio.create_task_group() as group:
        for each in turns:
            group.start_soon(look_up, each.owner, each.recording)
    return known


def trace_of(finished: Finished, personal: tuple[Personal, ...] | None) -> Trace:
    masker = None if personal is None or finished.known is None else Masker((*personal, *finished.known))
    plain = finished.recording.spans()
    by_id = {each.id: each for each in plain}
    spans = tuple(masked(each, masker) if masker and not is_lookup(each, by_id) else withheld(each) for each in plain)
    figures = summed(spans)
    if finished.answer is None:
        figures["usage"] = sum((spend.usage for spend in figures["spends"]), Usage())
    head = Head(
        format=1,
        trace_id=finished.recording.trace_id,
        customer=finished.owner.customer,
        outcome=outcome_of(finished.answer or Answer(), spans),
        text=masker.mask(masker.clip(finished.text, _TEXT_CHARS)) if masker else "",
        withheld=masker is None,
        **finished.facts,
        **figures,
    )
    return Trace(head=head, spans=spans)


def outcome_of(answer: Answer, spans: Sequence[Span]) -> TurnOutcome:
    """Of a turn with several parts, the one that an operator would most want to hear of."""
    spans = [span for span in spans if span.attributes.get("type") != "lookup"]
    statuses = {span.attributes.get("answer") for span in spans if span.kind == "request"}
    broken = any(span.status == "error" and span.kind in ("turn", "request") for span in spans)
    ranked: tuple[tuple[TurnOutcome, object], ...] = (
        ("handoff", HUMAN in answer.routes or any(PASSED_TO_STAFF in span.attributes for span in spans)),
        ("failed", broken or statuses & {"failed", "unknown"}),
        ("refused", "refused" in statuses),
        ("out_of_scope", OUT_OF_SCOPE in answer.routes),
        ("proposed", answer.proposals),
        ("done", any(s.attributes.get("type") == "execute" for s in spans if s.kind == "request")),
        ("asked", answer.choices or "needs_input" in statuses),
    )
    return next((outcome for outcome, holds in ranked if holds), "answered")


def _fitted(trace: Trace) -> bytes:
    """NATS takes 1 MiB at most, so a huge trace keeps only the start of each text."""
    if len(whole := packed(trace)) <= _TRACE_BYTES:
        return whole
    room = _TRACE_BYTES // (18 * len(trace.spans))
    cut = [{name: getattr(span, name)[:room] for name in ("input", "output", "error")} for span in trace.spans]
    spans = tuple(span.model_copy(update=texts) for span, texts in zip(trace.spans, cut, strict=True))
    return packed(Trace(head=trace.head, spans=spans))
