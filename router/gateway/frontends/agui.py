"""An AG-UI run. Of the client's input it uses the thread's id, `resume` and a last message from the user."""

import secrets
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Iterator

from ag_ui import core as ag
from ag_ui.encoder import EventEncoder
from fastapi import Request, Response

from router.core.conversation import Submission
from router.core.proposal import Proposal
from router.gateway.auth import Caller
from router.gateway.frontends import wire
from router.gateway.frontends.relay import (
    Aside,
    Idle,
    Relay,
    RelayEvent,
    ReplyText,
    Routed,
    Services,
    ToolStep,
    choices_text,
)
from router.gateway.problems import Problem
from router.gateway.shapes import Turn
from router.gateway.turns import new_trace_id
from router.settings.wording import Wording
from router.store import keys
from router.store.conversations import Missing, NotAdmitted

_NO_SPECIALIST = ("human", "out_of_scope")
_ANSWER = {"type": "object", "properties": {"approved": {"type": "boolean"}}, "required": ["approved"]}


class RunEvents:
    """The client refuses a run that ends with a message or a sub-agent still open, so this keeps track of them."""

    def __init__(self, thread_id: str, run_id: str, wording: Wording) -> None:
        self._thread_id, self._run_id, self._wording = thread_id, run_id, wording
        self._message: str | None = None
        self._specialists: dict[str, str] = {}
        self._calls: defaultdict[tuple[str, str], deque[str]] = defaultdict(deque)
        self._turns: list[Turn] = []

    def started(self) -> ag.BaseEvent:
        return ag.RunStartedEvent(thread_id=self._thread_id, run_id=self._run_id, protocol_version=ag.PROTOCOL_VERSION)

    def of(self, happening: RelayEvent) -> Iterator[ag.BaseEvent]:
        match happening:
            case Routed(routes):
                yield from self._enlist(*routes)
            case ToolStep():
                yield from self._tool(happening)
            case ReplyText(text):
                yield from self._write(text)
            case Aside(text, staff):
                yield from self._write(text, "staff" if staff else None)
                yield from self._end_message()
            case Turn():
                self._turns.append(happening)
                yield from self._enlist(*happening.routes)
                yield from self._write(choices_text(happening, self._wording))
                yield from self._end_message()
                for (specialist, _), calls in self._calls.items():  # a specialist need not report a success
                    while calls:
                        yield self._result(specialist, calls.popleft(), "finished")

    def finished(self, conversation_id: str, pending: list[Proposal]) -> Iterator[ag.BaseEvent]:
        for name, invocation in self._specialists.items():
            waiting = [proposal.id for proposal in pending if proposal.specialist == name]
            suspended = ag.SubagentFinishedSuspendedOutcome(interrupt_ids=waiting) if waiting else None
            yield ag.SubagentFinishedEvent(subagent_run_id=invocation, outcome=suspended)
        interrupts = [self._interrupt(proposal) for proposal in pending]
        yield ag.RunFinishedEvent(
            thread_id=self._thread_id,
            run_id=self._run_id,
            result={"conversation_id": conversation_id, "turns": [t.model_dump(mode="json") for t in self._turns]},
            outcome=ag.RunFinishedInterruptOutcome(interrupts=interrupts)
            if pending
            else ag.RunFinishedSuccessOutcome(),
        )

    def _interrupt(self, proposal: Proposal) -> ag.Interrupt:
        return ag.Interrupt(
            id=proposal.id,
            reason="confirmation",
            message=proposal.draft.text,
            response_schema=_ANSWER,
            expires_at=proposal.expires_at.isoformat(timespec="milliseconds"),
            subagent_run_id=self._specialists.get(proposal.specialist),
            metadata={"tool": proposal.draft.tool, "arguments": proposal.draft.arguments},
        )

    def _enlist(self, *names: str) -> Iterator[ag.BaseEvent]:
        for name in names:
            if name not in self._specialists and name not in _NO_SPECIALIST:
                self._specialists[name] = _new_id()
                yield ag.SubagentStartedEvent(subagent_run_id=self._specialists[name], name=name)

    def _tool(self, step: ToolStep) -> Iterator[ag.BaseEvent]:
        """Arguments and results stay with the specialist."""
        yield from self._enlist(step.specialist)
        calls, owner = self._calls[step.specialist, step.tool], self._specialists[step.specialist]
        if step.status == "started":
            calls.append(call := _new_id())
            yield ag.ToolCallStartEvent(
                tool_call_id=call, tool_call_name=step.tool, subagent_run_id=owner, metadata={"label": step.label}
            )
            yield ag.ToolCallArgsEvent(tool_call_id=call, delta="{}", subagent_run_id=owner)
            yield ag.ToolCallEndEvent(tool_call_id=call, subagent_run_id=owner)
        elif calls:
            yield self._result(step.specialist, calls.popleft(), step.status)

    def _result(self, specialist: str, call: str, status: str) -> ag.BaseEvent:
        owner = self._specialists[specialist]
        return ag.ToolCallResultEvent(message_id=_new_id(), tool_call_id=call, content=status, subagent_run_id=owner)

    def _write(self, text: str, name: str | None = None) -> Iterator[ag.BaseEvent]:
        if not text:
            return
        if self._message is None:
            self._message = _new_id()
            yield ag.TextMessageStartEvent(message_id=self._message, role="assistant", name=name)
        yield ag.TextMessageContentEvent(message_id=self._message, delta=text)

    def _end_message(self) -> Iterator[ag.BaseEvent]:
        if self._message:
            yield ag.TextMessageEndEvent(message_id=self._message)
            self._message = None


def _new_id() -> str:
    return secrets.token_hex(12)


_MAX_RESUMED = 20


async def run(stage: Services, caller: Caller, request: Request) -> Response:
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
) -> AsyncIterator[RelayEvent]:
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
