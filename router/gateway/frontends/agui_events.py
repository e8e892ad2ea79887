"""What happens in a conversation, as the events of one AG-UI run. No I/O."""

import secrets
from collections import defaultdict, deque
from collections.abc import Iterator

from ag_ui import core as ag

from router.gateway.frontends.prose import choices_text
from router.gateway.frontends.relay import Happening, Routed, Said, ToolStep, Words
from router.gateway.shapes import Turn
from router.language.wording import Wording
from router.store.records import Proposal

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

    def of(self, happening: Happening) -> Iterator[ag.BaseEvent]:
        match happening:
            case Routed(routes):
                yield from self._enlist(*routes)
            case ToolStep():
                yield from self._tool(happening)
            case Words(text):
                yield from self._write(text)
            case Said(text, staff):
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
