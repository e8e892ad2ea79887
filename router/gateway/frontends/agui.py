"""An AG-UI run. Of the client's input it uses the thread's id, `resume` and a last message from the user."""

from collections.abc import AsyncIterator

from ag_ui import core as ag
from ag_ui.encoder import EventEncoder
from fastapi import Request, Response

from router.gateway.frontends import wire
from router.gateway.frontends.agui_events import RunEvents
from router.gateway.frontends.relay import Backstage, Happening, Idle, Relay
from router.gateway.problems import Problem
from router.gateway.tokens import Caller
from router.gateway.turns import new_trace_id
from router.store import keys
from router.store.admission import NotAdmitted
from router.store.conversations import Missing
from router.store.records import Submission

_MAX_RESUMED = 20


async def run(stage: Backstage, caller: Caller, request: Request) -> Response:
    given = await wire.read_body(request, ag.RunAgentInput)
    events, encode = RunEvents(given.thread_id, given.run_id, stage.wording), EventEncoder().encode

    async def frames() -> AsyncIterator[str]:
        begun = False
        try:
            message, decisions = _message(given, caller), _decisions(given.resume or [], caller)
            relay = Relay(stage, caller, *await stage.links.thread(caller.customer, wire.digest(given.thread_id)))
            async for happening in _happenings(relay, decisions, message):
                begun = True
                yield wire.KEEP_ALIVE if isinstance(happening, Idle) else "".join(map(encode, events.of(happening)))
            pending = await relay.pending()
            await stage.links.mark_thread(relay.conversation_id, caller.customer, relay.told)
            yield "".join(map(encode, events.finished(relay.conversation_id, pending)))
        except Exception as error:  # the client takes a stream that merely closes for a success
            if isinstance(error, NotAdmitted) and not begun:
                raise
            problem = await wire.explained(request, error)
            yield encode(ag.RunErrorEvent(message=problem.detail, code=problem.code))

    # The response waits for the first frame, so that a refusal can still be a status with Retry-After.
    started, rest = encode(events.started()), frames()
    return wire.event_stream(_after(started + await anext(rest), rest))


async def _after(first: str, rest: AsyncIterator[str]) -> AsyncIterator[str]:
    yield first
    async for frame in rest:
        yield frame


async def _happenings(
    relay: Relay, decisions: list[Submission], message: Submission | None
) -> AsyncIterator[Happening]:
    ours = [d for d in decisions if keys.conversation_of_proposal(d.proposal_id or "") == relay.conversation_id]
    # Cancelling what is not here does nothing, or a client whose conversation has expired could never go on.
    if any(decision.kind == "confirm" and decision not in ours for decision in decisions):
        raise Missing
    told, missed = relay.told.turns, await relay.missed()
    repeated = message is not None and any(turn.idempotency_key == message.idempotency_key for turn in missed)
    async for happening in relay.catch_up(missed):
        yield happening

    for submission in (*ours, *filter(None, [message])):
        if submission is message and relay.unread_proposal and not repeated:
            yield relay.overtaken()
            return
        turn = await relay.submit(submission)
        # A client that keeps no replies ends a resuming run with the message that led to the interrupt.
        answered = submission is message and bool(decisions) and turn.number <= told
        if not answered and all(turn.number != other.number for other in missed):
            async for happening in relay.follow(turn):
                yield happening
    async for happening in relay.hear_staff():
        yield happening


def _message(given: ag.RunAgentInput, caller: Caller) -> Submission | None:
    """Its id makes a repeated run the same turn."""
    last = next((m for m in reversed(given.messages) if m.role in ("user", "assistant")), None)
    if not isinstance(last, ag.UserMessage):
        return None
    parts = last.content
    text = wire.said(
        parts if isinstance(parts, str) else "\n".join(p.text for p in parts if isinstance(p, ag.TextPart))
    )
    key = f"ag-ui:{wire.digest(last.id, text)}"
    return Submission(text=text, actor=caller.identity, idempotency_key=key, trace_id=new_trace_id())


def _decisions(resume: list[ag.ResumeEntry], caller: Caller) -> list[Submission]:
    if len(resume) > _MAX_RESUMED or len({entry.interrupt_id for entry in resume}) < len(resume):
        raise Problem(400, "invalid_resume", f"`resume` answers each interrupt once, and {_MAX_RESUMED} at most.")
    return [
        Submission(
            kind="confirm" if _approves(entry) else "reject",
            proposal_id=entry.interrupt_id,
            actor=caller.identity,
            trace_id=new_trace_id(),
        )
        for entry in resume
    ]


def _approves(entry: ag.ResumeEntry) -> bool:
    if entry.status == "cancelled":
        return False
    approved = entry.payload.get("approved") if isinstance(entry.payload, dict) else entry.payload
    if not isinstance(approved, bool):
        detail = 'Resolve an interrupt with the payload {"approved": true} or {"approved": false}. Nothing was done.'
        raise Problem(400, "invalid_resume", detail)
    return approved
