"""An AG-UI run. Of the client's input it uses the thread's id, `resume` and a last message from the user.

AG-UI's client refuses to send a message past an open interrupt. So a form is one only for a client that sets
`forwardedProps.forms`, and any other is asked in words.
"""

import json
import secrets
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Iterator
from typing import Any

from ag_ui import core as ag
from ag_ui.encoder import EventEncoder
from fastapi import Request, Response
from pydantic import TypeAdapter, ValidationError

from router.core.conversation import Submission
from router.core.form import Form, FormField, FormValue, FormValues
from router.core.proposal import Proposal
from router.errors import causes
from router.gateway.auth import Caller
from router.gateway.events import KEEP_ALIVE, event_stream
from router.gateway.frontends import wire
from router.gateway.frontends.attachments import keep_images
from router.gateway.frontends.questions import question_text
from router.gateway.frontends.relay import Aside, Idle, Relay, RelayEvent, ReplyText, Routed, Services, ToolStep
from router.gateway.problems import MAX_BODY_BYTES, Problem
from router.gateway.shapes import Turn
from router.gateway.turns import new_trace_id
from router.language.text import clip
from router.settings.wording import Wording
from router.store import keys
from router.store.conversations import Missing, NotAdmitted

_NO_SPECIALIST = ("human", "out_of_scope")
_ANSWER = {"type": "object", "properties": {"approved": {"type": "boolean"}}, "required": ["approved"]}
_ANSWER_OR_EDIT = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "edit": {"type": "boolean"}},
    "anyOf": [{"required": ["approved"]}, {"required": ["edit"]}],
}
_FORM = "form:"
_VALUES: TypeAdapter[dict[str, FormValue]] = TypeAdapter(FormValues)


def response_schema(form: Form) -> dict[str, Any]:
    """A form as JSON Schema. The desk's reading is each field's default, and an error is its description."""
    return {
        "type": "object",
        "properties": {field.name: _field_schema(field) for field in form.fields},
        "required": [field.name for field in form.fields if field.required],
        "additionalProperties": False,
    }


def _field_schema(field: FormField) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": "string"}
    if field.options:
        schema["oneOf"] = [{"const": option.value, "title": option.label} for option in field.options]
    if field.kind == "choices":
        schema = {"type": "array", "items": schema, "minItems": int(field.required)}
        if all(option.most == 1 for option in field.options):
            schema["uniqueItems"] = True
        else:
            limits = ({"contains": {"const": option.value}, "maxContains": option.most} for option in field.options)
            schema["allOf"] = [{"minContains": 0, **limit} for limit in limits]
    notes = {"title": field.label, "default": field.value, "description": field.error}
    return schema | {key: note for key, note in notes.items() if note}


class RunEvents:
    """The client refuses a run that ends with a message or a sub-agent still open, so this keeps track of them."""

    def __init__(self, thread_id: str, run_id: str, wording: Wording, *, forms: bool) -> None:
        self._thread_id, self._run_id, self._wording = thread_id, run_id, wording
        self._forms = forms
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
                if not (self._forms and happening.form):
                    yield from self._write(question_text(happening, self._wording))
                yield from self._end_message()
                for (specialist, _), calls in self._calls.items():  # a specialist need not report a success
                    while calls:
                        yield self._result(specialist, calls.popleft(), "finished")

    def finished(self, conversation_id: str, pending: list[Proposal]) -> Iterator[ag.BaseEvent]:
        """A client must answer every interrupt at once, so proposals wait while a form may yet replace one."""
        asked = self._form_interrupt()
        pending = [] if asked else pending
        for name, invocation in self._specialists.items():
            waiting = [proposal.id for proposal in pending if proposal.specialist == name]
            suspended = ag.SubagentFinishedSuspendedOutcome(interrupt_ids=waiting) if waiting else None
            yield ag.SubagentFinishedEvent(subagent_run_id=invocation, outcome=suspended)
        interrupts = [asked] if asked else [self._interrupt(proposal) for proposal in pending]
        yield ag.RunFinishedEvent(
            thread_id=self._thread_id,
            run_id=self._run_id,
            result={"conversation_id": conversation_id, "turns": [t.model_dump(mode="json") for t in self._turns]},
            outcome=ag.RunFinishedInterruptOutcome(interrupts=interrupts)
            if interrupts
            else ag.RunFinishedSuccessOutcome(),
        )

    def _form_interrupt(self) -> ag.Interrupt | None:
        last = max(self._turns, key=lambda turn: turn.number, default=None)
        if not (self._forms and last and last.form):
            return None
        return ag.Interrupt(
            id=_FORM + last.form.id,
            reason="input_required",
            message=last.reply,
            response_schema=response_schema(last.form),
            metadata={"form": last.form.model_dump(mode="json")},
        )

    def _interrupt(self, proposal: Proposal) -> ag.Interrupt:
        return ag.Interrupt(
            id=proposal.id,
            reason="confirmation",
            message=proposal.draft.text,
            response_schema=_ANSWER_OR_EDIT if self._forms and proposal.shown().editable else _ANSWER,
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


async def run(services: Services, caller: Caller, request: Request) -> Response:
    given = await wire.read_body(request, ag.RunAgentInput)
    forms = isinstance(given.forwarded_props, dict) and given.forwarded_props.get("forms") is True
    events, encode = RunEvents(given.thread_id, given.run_id, services.wording, forms=forms), EventEncoder().encode

    async def frames() -> AsyncIterator[str]:
        begun = False
        try:
            last = _last_message(given)
            images = _images(last)
            message = _message(last, caller, with_images=bool(images))
            relay = Relay(services, caller, *await services.links.thread(caller.customer, wire.digest(given.thread_id)))
            for remark in await keep_images(services, relay, caller.customer, images, message.text if message else ""):
                begun = True
                yield "".join(map(encode, events.of(remark)))
            async for happening in _happenings(services, relay, caller, given.resume or [], message):
                begun = True
                yield KEEP_ALIVE if isinstance(happening, Idle) else "".join(map(encode, events.of(happening)))
            pending = await relay.pending()
            await services.links.mark_thread(relay.conversation_id, caller.customer, relay.told)
            yield "".join(map(encode, events.finished(relay.conversation_id, pending)))
        except Exception as error:  # the client takes a stream that merely closes for a success
            if isinstance(error, NotAdmitted) and not begun:
                raise
            problem = wire.explained(error).document
            yield encode(ag.RunErrorEvent(message=problem.detail, code=problem.code))

    # The response waits for the first frame, so that a refusal can still be a status with Retry-After.
    started, rest = encode(events.started()), frames()
    return event_stream(_after(started + await anext(rest), rest))


async def _after(first: str, rest: AsyncIterator[str]) -> AsyncIterator[str]:
    yield first
    async for frame in rest:
        yield frame


async def _happenings(
    services: Services, relay: Relay, caller: Caller, resume: list[ag.ResumeEntry], message: Submission | None
) -> AsyncIterator[RelayEvent]:
    if len(resume) > _MAX_RESUMED or len({entry.interrupt_id for entry in resume}) < len(resume):
        raise Problem(400, "invalid_resume", f"`resume` answers each interrupt once, and {_MAX_RESUMED} at most.")
    answers = [answer for entry in resume if (answer := await _answer(services, relay, caller, entry))]
    answers.sort(key=lambda answer: answer.kind == "message")  # the form that an edit brings must come last
    told, missed = relay.told.turns, await relay.missed()
    repeated = message is not None and any(turn.idempotency_key == message.idempotency_key for turn in missed)
    if message and not repeated and any(answer.form for answer in answers):
        repeated = await services.forms.first(relay.conversation_id, caller, message.idempotency_key) is not None
    async for happening in relay.catch_up(missed):
        yield happening

    for submission in (*answers, *filter(None, [message])):
        if submission is message and relay.unread_proposal and not repeated:
            yield relay.overtaken()
            return
        turn = await relay.submit(submission)
        # A client that keeps no replies ends a resuming run with the message that led to the interrupt.
        answered = submission is message and bool(resume) and turn.number <= told
        if not answered and all(turn.number != other.number for other in missed):
            async for happening in relay.follow(turn):
                yield happening
    async for happening in relay.hear_staff():
        yield happening


def _last_message(given: ag.RunAgentInput) -> ag.UserMessage | None:
    last = next((m for m in reversed(given.messages) if m.role in ("user", "assistant")), None)
    return last if isinstance(last, ag.UserMessage) else None


def _images(message: ag.UserMessage | None) -> list[str]:
    """Each is given as an address, which is a data URL if its bytes came with it."""
    parts = message.content if message and not isinstance(message.content, str) else []
    sources = (part.source for part in parts if isinstance(part, ag.ImagePart))
    return [f"data:;base64,{each.value}" if isinstance(each, ag.DataSource) else each.value for each in sources]


def _message(last: ag.UserMessage | None, caller: Caller, *, with_images: bool) -> Submission | None:
    """Its id makes a repeated run the same turn. Images alone start none."""
    if last is None:
        return None
    parts = last.content
    written = parts if isinstance(parts, str) else "\n".join(p.text for p in parts if isinstance(p, ag.TextPart))
    if not (text := wire.said(written, with_images=with_images)):
        return None
    key = f"ag-ui:{wire.digest(last.id, text)}"
    return Submission(text=text, actor=caller.identity, idempotency_key=key, trace_id=new_trace_id())


async def _answer(services: Services, relay: Relay, caller: Caller, entry: ag.ResumeEntry) -> Submission | None:
    """Cancelling a form does nothing, so that a message can answer it in words."""
    asked, resolved = entry.interrupt_id, entry.status == "resolved"
    if asked.startswith(_FORM):
        if not resolved:
            return None
        values = _values(entry)
        key = f"ag-ui:{wire.digest(asked, json.dumps(values, sort_keys=True))}"
        return await services.forms.filled(relay.conversation_id, caller, asked.removeprefix(_FORM), values, key)
    edits = resolved and isinstance(entry.payload, dict) and entry.payload.get("edit") is True
    approves = not edits and _approves(entry)
    if keys.conversation_of_proposal(asked) != relay.conversation_id:
        # Cancelling what is not here does nothing, or a client whose conversation has expired could never go on.
        if edits or approves:
            raise Missing
        return None
    if edits:
        return await services.forms.edit(caller, asked, f"ag-ui:{wire.digest(asked, str(relay.told.turns))}")
    return Submission(
        kind="confirm" if approves else "reject", proposal_id=asked, actor=caller.identity, trace_id=new_trace_id()
    )


def _values(entry: ag.ResumeEntry) -> dict[str, FormValue]:
    try:
        values = _VALUES.validate_python(entry.payload)
    except ValidationError as error:
        detail = f"Resolve a form with its values by field name. Nothing was done. {clip(causes(error), 600)}"
        raise Problem(400, "invalid_resume", detail) from error
    if len(_VALUES.dump_json(values)) > MAX_BODY_BYTES:
        raise Problem(400, "invalid_resume", f"A form's values may have {MAX_BODY_BYTES:,} bytes at most.")
    return values


def _approves(entry: ag.ResumeEntry) -> bool:
    if entry.status == "cancelled":
        return False
    approved = entry.payload.get("approved") if isinstance(entry.payload, dict) else entry.payload
    if not isinstance(approved, bool):
        detail = 'Resolve an interrupt with the payload {"approved": true} or {"approved": false}. Nothing was done.'
        raise Problem(400, "invalid_resume", detail)
    return approved
