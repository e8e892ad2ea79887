"""The two steps that follow a customer's confirmation: check the preview again, then write."""

from dataclasses import replace

import structlog

from router.contract.model import Contract
from router.contract.templates import first_case, render
from router.errors import BackendStatus, BadArguments, Refusal, ResultMismatch, ToolFailure
from router.language.text import clip
from router.messages import MAX_SUMMARY_CHARS, Draft, Execute, Outcome, PermitRequest, Recheck, Values, same_major
from router.tools.call import Call, Permits
from router.tools.registry import Registry

log = structlog.get_logger()

_BEFORE_THE_KEY = (401, 403, 408, 429)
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
    new = new.model_copy(update={"intent": old.intent, "slots": old.slots})
    same = (new.preview_digest, new.arguments) == (old.preview_digest, old.arguments)
    return Outcome(status="ready" if same else "changed", draft=new)


async def execute(request: Execute, contract: Contract, registry: Registry, call: Call, permits: Permits) -> Outcome:
    """Never previews: after an attempt that succeeded unheard, the preview would refuse what was in fact done."""
    draft = request.draft
    not_made = Outcome(status="unknown" if request.repeat else "failed")
    if not _compatible(draft, registry):
        return not_made
    idempotent = draft.idempotent and registry.tools[draft.tool].spec.idempotent
    try:
        if not idempotent:
            once = PermitRequest(tool=draft.tool, customer=call.identity.customer, proposal_id=request.proposal_id)
            if (draft.idempotent and request.repeat) or not await permits(once):
                return Outcome(status="unknown")
    except ToolFailure:
        return Outcome(status="unknown")
    try:
        result = await registry.write(draft.tool, replace(call, idempotency_key=request.proposal_id), draft.arguments)
        return Outcome(status="done", text=_reply(request, contract, registry, result))
    except Refusal as refusal:
        cause = refusal.__cause__
        if request.repeat and idempotent and isinstance(cause, BackendStatus) and cause.status in _BEFORE_THE_KEY:
            return Outcome(status="unknown")
        return Outcome(status="refused", text=clip(refusal.text[request.language], MAX_SUMMARY_CHARS))
    except ResultMismatch as error:
        log.error("a write succeeded, but its result does not match the contract", tool=draft.tool, cause=str(error))
        return Outcome(status="done")
    except BadArguments:
        return not_made
    except ToolFailure as error:
        log.error("a write failed", tool=draft.tool, cause=str(error))
        rejected = isinstance(error, BackendStatus) and error.harmless and error.status not in (408, 429)
        if idempotent:  # anything short of a plain rejection is worth another try
            return not_made if rejected else Outcome(status="unknown")
        return Outcome(status="failed" if error.harmless else "unknown")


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
    text = render(case[request.language], values, request.language, contract.words, registry.shop) if case else ""
    return clip(text, MAX_SUMMARY_CHARS)
