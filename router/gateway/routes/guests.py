"""The routes for guests: a token, and a mailed code that opens one order or brings them back to a conversation."""

import unicodedata
from typing import Annotated

import anyio
import structlog
from fastapi import APIRouter, BackgroundTasks, Depends
from pydantic import BaseModel, Field, StringConstraints, ValidationError

from router.contract.model import Backend as ToolBackend
from router.contract.templates import render
from router.core.guests import is_guest
from router.core.mail import Mail, NotSent, deliverable
from router.errors import BackendStatus, SetupError, ToolError
from router.gateway.auth import Caller, Customer, guest_key, issue_guest_token
from router.gateway.mailer import post_of
from router.gateway.problems import Problem
from router.gateway.routes import Backend
from router.gateway.routes.sign_in import SignedIn, guests_mode, local_only
from router.messages import Identity, Language
from router.settings import Settings, environment
from router.store.database import STORE_ERRORS
from router.store.guests import Challenge, GuestCodes
from router.tools.call import Call

log = structlog.get_logger()

_LOOKUP_SECONDS = 20


class OrderClaim(BaseModel):
    order_id: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64)]
    email: Annotated[str, StringConstraints(strip_whitespace=True, max_length=254, pattern=r"^[^@\s]+@[^@\s]+$")]
    language: Language = Field("en", description="The language of the mail.")


class CodeAsked(BaseModel):
    expires_in: int = Field(description="Seconds for which the code, if one was mailed, can be entered.")


class EnteredCode(BaseModel):
    code: str = Field(min_length=1, max_length=32)
    returning_to: str | None = Field(None, max_length=64, description="The conversation that a mail's link names.")


class GuestOrder(BaseModel):
    order_id: str | None = Field(description="The order that this conversation may see and change.")


class ProvedOrder(GuestOrder):
    token: str | None = Field(
        None, description="If `returning_to` has this order, a token of that visit to go on with."
    )


class _Found(BaseModel):
    order_id: str = Field(min_length=1, max_length=200)
    email: str


async def _guest(caller: Customer) -> Caller:
    if not is_guest(caller.customer):
        raise Problem(403, "not_a_guest", "This needs a guest's token, from POST /v1/guests.")
    return caller


Guest = Annotated[Caller, Depends(_guest)]


async def _look_up(settings: Settings, visitor: Identity, claim: OrderClaim) -> _Found | None:
    """The order, if the shop says that it has that address."""
    from router.tools.http import HttpBackend  # a gateway that has no guests need not load an HTTP client

    shop = HttpBackend(_lookup(settings), environment(settings.workspace))
    try:
        with anyio.fail_after(_LOOKUP_SECONDS):
            call = Call(visitor, claim.language, shop)
            answer = await call.request("POST", _lookup_url(settings), order_id=claim.order_id, email=claim.email)
    except BackendStatus as error:
        if error.status == 404:
            return None
        raise
    finally:
        await shop.close()
    found = _Found.model_validate(answer)
    return found if found.email.casefold() == claim.email.casefold() else None


def _lookup(settings: Settings) -> ToolBackend:
    return ToolBackend(headers=settings.guests.lookup_headers)


def _lookup_url(settings: Settings) -> str:
    """Raises ValueError if it or a header names a variable that is not set."""
    from router.tools.http import expand

    variables = environment(settings.workspace)
    for value in settings.guests.lookup_headers.values():
        expand(value, variables)
    return expand(settings.guests.lookup_url, variables)


def _check(settings: Settings, *, demo: bool) -> None:
    if settings.smtp_url is None and not demo:
        raise SetupError("Guests are on, but their codes cannot be mailed. Set SWITCHDESK_SMTP_URL.")
    try:
        _lookup_url(settings)
    except ValueError as error:
        raise SetupError(f"Guests are on, but the gateway cannot look up their orders: {error}") from error


def add_guest_routes(api: APIRouter, backend: Backend, *, demo: bool) -> None:
    settings, conversations = backend.settings, backend.conversations
    if (mode := guests_mode(settings, demo=demo)) == "off":
        return
    if mode == "on":
        _check(settings, demo=demo)
    post = post_of(settings, backend.database)
    codes = GuestCodes(backend.database, settings.guests, guest_key(settings, "codes"))

    async def mail_code(conversation_id: str, visitor: Identity, claim: OrderClaim, challenge: Challenge) -> None:
        """This runs once the request is answered, so that the answer's timing says nothing of the order."""
        try:
            if found := await _look_up(settings, visitor, claim):
                if backend.sends_mail and (address := deliverable(found.email)):
                    await backend.mails.note_order_address(conversation_id, found.order_id, address)
                values = {
                    "shop": settings.name,
                    "order": found.order_id,
                    "code": await codes.new_code(challenge, found.order_id),
                    "minutes": str(settings.guests.code_seconds // 60),
                }
                words = settings.wording.code_subject, settings.wording.code_mail
                subject, text = (render(each[claim.language], dict(values), claim.language) for each in words)
                await post.send(Mail(to=found.email, subject=subject, text=text))
        except ValidationError:
            log.error("a guest's code was not mailed", cause="the lookup's answer lacks `order_id` or `email`")
        except (ToolError, NotSent, ValueError, *STORE_ERRORS) as error:
            log.error("a guest's code was not mailed", cause=repr(error))

    async def still_unverified(conversation_id: str, guest: Caller) -> None:
        if await conversations.guest_order(conversation_id, guest.customer):
            raise _already_verified()

    @api.post("/v1/guests", tags=["guests"], status_code=201, dependencies=[Depends(local_only)] * (mode == "demo"))
    async def admit_guest() -> SignedIn:
        """A token for a new visitor, who can ask about anything but orders. It needs no token, and guests to be on."""
        await codes.admit_visitor()
        return SignedIn(token=issue_guest_token(settings))

    @api.post("/v1/conversations/{id}/guest/code", tags=["guests"], status_code=202)
    async def ask_for_code(guest: Guest, id: str, body: OrderClaim, later: BackgroundTasks) -> CodeAsked:
        """Mails a code if that order has that address. The answer is the same if it has not."""
        await still_unverified(id, guest)
        challenge = await codes.challenge(id, guest.customer, body.order_id, body.email)
        later.add_task(mail_code, id, guest.identity, body, challenge)
        return CodeAsked(expires_in=settings.guests.code_seconds)

    @api.post("/v1/conversations/{id}/guest/order", tags=["guests"])
    async def enter_code(guest: Guest, id: str, body: EnteredCode) -> ProvedOrder:
        """The right code opens its order to this conversation alone. Another order needs another conversation."""
        await still_unverified(id, guest)
        code = "".join(unicodedata.normalize("NFKC", body.code).split())
        if not (order_id := await codes.redeem(id, guest.customer, code)):
            raise Problem(422, "wrong_code", "That code is wrong, used or expired.")
        email = await backend.mails.order_address(id, order_id)
        if earlier := await conversations.returning_guest(body.returning_to or "", order_id, email):
            log.info("a guest came back", conversation_id=body.returning_to)
            return ProvedOrder(order_id=order_id, token=issue_guest_token(settings, earlier))
        if not await conversations.grant(id, order_id, email):
            raise _already_verified()
        log.info("a guest proved an order", conversation_id=id)
        return ProvedOrder(order_id=order_id)

    @api.get("/v1/conversations/{id}/guest/order", tags=["guests"])
    async def get_guest_order(guest: Guest, id: str) -> GuestOrder:
        """The order that a code has opened to this conversation, if any."""
        return GuestOrder(order_id=await conversations.guest_order(id, guest.customer))


def _already_verified() -> Problem:
    return Problem(409, "already_verified", "This conversation has its order. Start another for another order.")
