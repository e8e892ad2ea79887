"""What every call passes through, whatever its source. One policy is one wrapper round a handler."""

import asyncio
import re
from collections.abc import Callable, Mapping
from time import monotonic

import structlog
from pydantic import JsonValue, ValidationError

from router.contract.model import Contract, Rows
from router.contract.templates import render
from router.core.breaker import Breaker
from router.core.guests import guest_order, is_guest
from router.core.spans import span
from router.errors import (
    BackendStatus,
    BadArguments,
    Refusal,
    ResultMismatch,
    ToolError,
    ToolFailure,
    backend_status,
    refusal_with,
)
from router.messages import PermitRequest, Text, Values
from router.settings.wording import Wording
from router.tools.call import Call, Handler, Permits, Tool
from router.tools.evidence import listed_refusal
from router.tools.validation import found_nothing, may_be_blank, owned, project

log = structlog.get_logger()

Policy = Callable[[Handler], Handler]
_CODE = re.compile(r"[A-Za-z_.-]{1,64}\d{0,5}")  # an attribute is not masked, so it must be a code and no message


def traced(tool: Tool, action: str) -> Policy:
    """`action` is read, preview or write."""

    def wrap(inner: Handler) -> Handler:
        async def handle(call: Call, arguments: Values) -> JsonValue:
            with span("tool", tool.name, arguments, action=action, version=tool.spec.version) as calling:
                try:
                    calling.output = result = await inner(call, arguments)
                except ToolError as error:
                    if cause := backend_status(error):
                        calling.attributes["http_status"] = cause.status
                        calling.error = f"{cause}: {cause.text}" if cause.text else str(cause)
                        if cause.code and _CODE.fullmatch(cause.code):
                            calling.attributes["code"] = cause.code
                    raise
                return result

        return handle

    return wrap


def allowed(tool: Tool, wording: Wording) -> Policy:
    def wrap(inner: Handler) -> Handler:
        async def handle(call: Call, arguments: Values) -> JsonValue:
            if tool.name in call.switched_off:
                raise refusal_with(wording.switched_off)
            if not set(tool.spec.roles) <= set(call.identity.roles):
                raise refusal_with(wording.not_allowed)
            return await inner(call, arguments)

        return handle

    return wrap


def verified(contract: Contract, tool: Tool, wording: Wording) -> Policy:
    """Tell a guest with no order how to prove one, if the tool writes or is about a customer's records.

    This is a courtesy. What keeps those records from a guest is that no backend knows their id.
    """
    remembered = {name for name, entity in contract.entities.items() if entity.remember}
    personal = tool.writes or tool.spec.owner or tool.spec.guard or remembered & tool.parameters.keys()

    def wrap(inner: Handler) -> Handler:
        async def handle(call: Call, arguments: Values) -> JsonValue:
            if is_guest(call.identity.customer) and guest_order(call.identity) is None:
                raise refusal_with(wording.verify_first)
            return await inner(call, arguments)

        return handle if personal else inner

    return wrap


def rate_limited(tool: Tool, permits: Permits, wording: Wording) -> Policy:
    def wrap(inner: Handler) -> Handler:
        async def handle(call: Call, arguments: Values) -> JsonValue:
            wish = PermitRequest(tool=tool.name, customer=call.identity.customer, rate_limit=tool.spec.rate_limit)
            if not call.rechecking and not await permits(wish):
                raise refusal_with(wording.too_often)
            return await inner(call, arguments)

        return handle if tool.spec.rate_limit else inner

    return wrap


def refusing(tool: Tool, errors: Mapping[str, Text], wording: Wording) -> Policy:
    """Turn a backend's error into a refusal, by its code or else its status."""

    def wrap(inner: Handler) -> Handler:
        async def handle(call: Call, arguments: Values) -> JsonValue:
            try:
                return await inner(call, arguments)
            except BackendStatus as error:
                # With an owner check, a missing record must sound exactly like another customer's.
                code = None if tool.spec.owner and error.status == 404 else error.code
                text = errors.get(code or "") or errors.get(str(error.status))
                if text is None and error.status == 404 and call.idempotency_key is None:
                    log.info("a tool found nothing", tool=tool.name)
                    text = wording.not_found
                if text is None or error.status >= 500 or (call.idempotency_key and not error.harmless):
                    raise
                values = dict.fromkeys(tool.parameters) | arguments
                try:
                    worded = Refusal(render(text.en, values, "en"), render(text.zh, values, "zh"))
                except (ResultMismatch, ValidationError):  # a mismatch would leave a rejected write unknown
                    log.error("an `errors` text needs an argument that the call lacks", tool=tool.name, code=code)
                    raise error from None
                raise worded from error

        return handle

    return wrap


def checked_result(contract: Contract, tool: Tool, returns: dict[str, str | Rows] | None) -> Policy:
    """For a read or a preview. A record can have a `code` of its own, so one counts only in place of the record."""
    owner, blank, listed = tool.spec.owner, may_be_blank(contract), contract.errors | tool.spec.errors

    def wrap(inner: Handler) -> Handler:
        async def handle(call: Call, arguments: Values) -> JsonValue:
            result = await inner(call, arguments)
            try:
                return project(owned(result, owner, call.identity.customer) if owner else result, returns, blank)
            except ResultMismatch:
                if refused := listed_refusal(result, contract.backend.error_code, listed):
                    raise refused from None
                if found_nothing(result, returns, blank):
                    raise BackendStatus(404) from None
                raise

        return handle

    return wrap


def circuit_breaker(failures: int) -> Policy:
    """Fail at once while the tool rests."""

    def wrap(inner: Handler) -> Handler:
        breaker = Breaker(failures)

        async def handle(call: Call, arguments: Values) -> JsonValue:
            if not breaker.admits(monotonic(), call.identity.customer):
                raise ToolFailure("the circuit is open after repeated failures", harmless=True)
            try:
                result = await inner(call, arguments)
            except BadArguments:
                raise  # it never reached the backend, so it says nothing of its health
            except ToolError as error:
                answered = isinstance(error, ResultMismatch) or (isinstance(error, BackendStatus) and error.harmless)
                if isinstance(error, ToolFailure) and not answered:
                    breaker.failed(monotonic(), call.identity.customer)
                else:
                    breaker.answered()
                raise
            breaker.answered()
            return result

        return handle

    return wrap


def timed(tool: Tool) -> Policy:
    """Innermost: whatever a source does wrong leaves here as a `ToolFailure`."""

    def wrap(inner: Handler) -> Handler:
        async def handle(call: Call, arguments: Values) -> JsonValue:
            try:
                async with asyncio.timeout(tool.spec.timeout):
                    return await inner(call, arguments)
            except ToolError:
                raise
            except TimeoutError:
                raise ToolFailure(f"no answer within {tool.spec.timeout:g} seconds") from None
            except Exception as error:
                log.exception("a tool raised", tool=tool.name)
                raise ToolFailure(f"the tool raised {type(error).__name__}") from error

        return handle

    return wrap
