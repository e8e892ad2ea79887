"""The two steps that follow a customer's confirmation: check the preview again, then write."""

from dataclasses import replace

import structlog

from router.contract.model import Contract, ToolSpec
from router.contract.templates import first_case
from router.core.tickets import TICKET, is_ticket
from router.errors import BackendStatus, BadArguments, Refusal, ResultMismatch, ToolError, ToolFailure, backend_status
from router.language.text import clip
from router.messages import MAX_SUMMARY_CHARS, Draft, Execute, Outcome, PermitRequest, Recheck, Values, same_major
from router.tools.call import Call, Permits
from router.tools.evidence import changed_nothing, is_status
from router.tools.registry import Registry
from router.tools.validation import required_paths

log = structlog.get_logger()


_BEFORE_THE_KEY = (401, 403, 429)
"""A backend can answer these without looking at the idempotency key, so they say nothing of an earlier attempt."""


async def recheck(request: Recheck, registry: Registry, call: Call) -> Outcome:
    old = request.draft
    if not _compatible(old, registry):
        return Outcome(status="refused")
    try:
        new = await registry.draft(old.tool, replace(call, rechecking=True), old.arguments)
    except Refusal as refusal:
        return Outcome(status="refused", text=clip(refusal.text[request.language], MAX_SUMMARY_CHARS))
    except BadArguments:
        return Outcome(status="refused")
    except ToolFailure as error:
        log.error("a preview failed", tool=old.tool, cause=str(error))
        return Outcome(status="failed")
    slots = {name: value for name, value in old.slots.items() if name != TICKET} | new.slots
    new = new.model_copy(update={"intent": old.intent, "slots": slots})
    same = (new.preview_digest, new.arguments, is_ticket(new)) == (old.preview_digest, old.arguments, is_ticket(old))
    return Outcome(status="ready" if same else "changed", draft=new)


async def execute(request: Execute, contract: Contract, registry: Registry, call: Call, permits: Permits) -> Outcome:
    """Never previews: after an attempt that succeeded unheard, the preview would refuse what was in fact done."""
    draft = request.draft
    if not _compatible(draft, registry):
        return Outcome(status="unknown" if request.repeat else "failed")
    spec = registry.tools[draft.tool].spec
    if is_ticket(draft) or spec.ticket is True:  # only a coordinator that knows no tickets sends one here
        return Outcome(status="failed")
    idempotent = draft.idempotent and spec.idempotent
    if draft.idempotent and request.repeat and not idempotent:
        return Outcome(status="unknown")
    # Only one copy of a duplicated message may take itself for the first attempt, and so believe a plain 404.
    once = PermitRequest(tool=draft.tool, customer=call.identity.customer, proposal_id=request.proposal_id)
    try:
        if not (idempotent and request.repeat) and not await permits(once):
            return Outcome(status="unknown")
    except ToolFailure:
        return Outcome(status="unknown")
    try:
        result = await registry.write(draft.tool, replace(call, idempotency_key=request.proposal_id), draft.arguments)
    except ToolError as error:
        if isinstance(error, ToolFailure):
            log.error("a write failed", tool=draft.tool, cause=str(error))
        if not _proves_not_made(error, contract, spec, idempotent=idempotent, repeat=request.repeat):
            return Outcome(status="unknown")
        if isinstance(error, Refusal):
            return Outcome(status="refused", text=clip(error.text[request.language], MAX_SUMMARY_CHARS))
        return Outcome(status="failed")
    try:
        return Outcome(status="done", text=_reply(request, contract, registry, result))
    except ResultMismatch as error:
        log.error("a write's result lacks what its reply needs", tool=draft.tool, cause=str(error))
        return Outcome(status="done" if required_paths(spec.returns) or spec.success is not None else "unknown")


def _proves_not_made(error: ToolError, contract: Contract, spec: ToolSpec, *, idempotent: bool, repeat: bool) -> bool:
    if not changed_nothing(error):
        return False
    if not idempotent:  # it holds the one permit, so there was no earlier attempt
        return True
    if not repeat:  # a backend that could not be reached is worth another try
        return isinstance(error, Refusal | BadArguments | BackendStatus)
    # Any proxy can send a status. Only the backend's own code shows that the key was looked up.
    answer = backend_status(error)
    if answer is None or not answer.harmless or answer.status in _BEFORE_THE_KEY:
        return False
    return answer.code in contract.errors | spec.errors and not is_status(answer.code or "")


def _compatible(draft: Draft, registry: Registry) -> bool:
    tool = registry.tools.get(draft.tool)
    return tool is not None and tool.writes and same_major(tool.spec.version, draft.tool_version)


def _reply(request: Execute, contract: Contract, registry: Registry, result: Values) -> str:
    """The reply of the intent that made the draft, or else of any intent with that tool."""
    draft = request.draft
    intents = {name: intent for name, intent in contract.intents.items() if intent.tool == draft.tool}
    intent = intents.get(draft.intent or "") or next(iter(intents.values()), None)
    values = dict.fromkeys(registry.tools[draft.tool].parameters) | draft.arguments | result
    case = first_case(intent.reply, values) if intent else None
    text = registry.say(case, values, request.language) if case else ""
    return clip(text, MAX_SUMMARY_CHARS)
