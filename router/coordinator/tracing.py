"""Keeping each finished turn's trace. They are masked and stored in batches, off the reply path."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from router.coordinator.classifier import HUMAN, OUT_OF_SCOPE
from router.guards.masking import Masker
from router.infra import subjects
from router.infra.bus import Bus
from router.messages import Identity, Level, Personal, Span, Strict
from router.records.heads import summed
from router.records.masked import masked
from router.records.spans import Recording
from router.records.traces import Head, Outcome, Trace, packed
from router.store.leases import Lease
from router.store.memory import Memory
from router.store.records import Answer, TurnKind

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
    roles: tuple[str, ...]
    seen: int
    level: Level
    memory: Memory


def given(lease: Lease, level: Level) -> Given:
    inbound = lease.inbound
    return Given(
        kind=inbound.kind,
        text=inbound.text,
        proposal_id=inbound.proposal_id,
        roles=inbound.actor.roles,
        seen=inbound.seen,
        level=level,
        memory=lease.memory,
    )


@dataclass(frozen=True, slots=True)
class Finished:
    lease: Lease
    answer: Answer
    recording: Recording
    known: tuple[Personal, ...]
    at: float


class Tracer:
    """A crash loses the traces of its last half second, and a long outage of NATS the oldest that wait."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._waiting = deque[Finished](maxlen=_MAX_WAITING)
        self._unsent = deque[tuple[str, bytes]](maxlen=_MAX_UNSENT)
        self.listeners: list[Callable[[Sequence[Trace]], None]] = []
        """Each hears every batch, once it is masked."""

    def keep(self, lease: Lease, answer: Answer, recording: Recording, masker: Masker) -> None:
        self._waiting.append(Finished(lease, answer, recording, masker.known, time.time()))

    async def flush(self, known_of: KnownOf) -> None:
        if finished := list(self._waiting):
            asking = {each.lease.customer: each.lease.inbound for each in finished}
            owners = [known_of(i.actor.model_copy(update={"customer": c}), i.trace_id) for c, i in asking.items()]
            known = dict(zip(asking, await asyncio.gather(*owners), strict=True))
            traces = []
            for each in finished:
                if self._waiting and self._waiting[0] is each:
                    self._waiting.popleft()
                traces.append(_trace(each, known[each.lease.customer]))
                if len(traces) % 16 == 0:
                    await asyncio.sleep(0)  # turns must not wait for a long batch
            self._batch(traces)
            for listener in self.listeners:
                listener(traces)
        while self._unsent:
            once, message = self._unsent[0]
            await self._bus.jetstream.publish(subjects.TRACE, message, headers={"Nats-Msg-Id": once})
            self._unsent.popleft()

    def _batch(self, traces: Sequence[Trace]) -> None:
        message = bytearray()
        for trace in traces:
            message += _fitted(trace)
            if len(message) > _BATCH_BYTES or trace is traces[-1]:
                self._unsent.append((secrets.token_hex(8), bytes(message)))
                message.clear()


def _trace(finished: Finished, personal: tuple[Personal, ...] | None) -> Trace:
    lease, answer, inbound = finished.lease, finished.answer, finished.lease.inbound
    masker = None if personal is None else Masker((*personal, *finished.known))
    spans = tuple(masked(span, masker) for span in finished.recording.spans())
    head = Head(
        format=1,
        trace_id=inbound.trace_id,
        conversation_id=lease.conversation_id,
        number=inbound.number,
        customer=lease.customer,
        kind=inbound.kind,
        at=inbound.accepted_ms / 1000,
        seconds=round(max(finished.at - inbound.accepted_ms / 1000, 0), 4),
        language=answer.language,
        level=answer.level,
        outcome=outcome_of(answer, spans),
        text=masker.mask(masker.clip(inbound.text, _TEXT_CHARS)) if masker else "",
        routes=answer.routes,
        usage=answer.usage,
        **summed(spans),
    )
    return Trace(head=head, spans=spans)


def outcome_of(answer: Answer, spans: Sequence[Span]) -> Outcome:
    """Of a turn with several parts, the one that an operator would most want to hear of."""
    statuses = {span.attributes.get("answer") for span in spans if span.kind == "request"}
    broken = any(span.status == "error" and span.kind in ("turn", "request") for span in spans)
    ranked: tuple[tuple[Outcome, object], ...] = (
        ("handoff", HUMAN in answer.routes),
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
