"""The routes by which a customer says where to be mailed and what they have read, and the demo's mailbox."""

import re
from html import escape
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.responses import HTMLResponse
from pydantic import AfterValidator, BaseModel, Field

from router.core.guests import is_guest
from router.core.mail import MAX_ADDRESS_CHARS, deliverable
from router.gateway.auth import Customer
from router.gateway.pages import HEADERS
from router.gateway.problems import Problem
from router.gateway.routes import Backend
from router.gateway.routes.sign_in import local_only
from router.store.guests import Mailbox
from router.store.mails import AddressSource

_MAILBOX_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Demo mailbox</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><meta http-equiv="refresh" content="5">
<link rel="icon" href="/static/shared/icon.svg"><link rel="stylesheet" href="/static/shared/theme.css">
<link rel="stylesheet" href="/static/chat/styles/guest.css"><main class="mailbox"><h1>Demo mailbox</h1>{}</main>"""
_LINK = re.compile(r"^https?://\S+$", re.MULTILINE)


def _address(typed: str) -> str:
    if not (address := deliverable(typed.strip())):
        raise ValueError("give one email address, such as name@example.com")
    return address


class NewAddress(BaseModel):
    address: Annotated[str, Field(max_length=MAX_ADDRESS_CHARS, examples=["me@example.com"]), AfterValidator(_address)]


class MailAddress(BaseModel):
    available: bool = Field(description="The desk sends mail, and this customer could follow a link back.")
    waiting: bool = Field(description="They wait for staff, an approval or a write, so this is the time to offer it.")
    address: str | None = Field(description="Where a mail would go.")
    source: AddressSource | None


class Receipt(BaseModel):
    through: int = Field(ge=0, lt=2**53, description="The id of the last event shown, or a page's `last_event_id`.")


def add_mail_routes(api: APIRouter, backend: Backend) -> None:
    conversations, mails = backend.conversations, backend.mails

    async def obstacle(conversation_id: str, customer: str) -> Problem | None:
        """Raises `Missing` for another customer's conversation."""
        order_id = await conversations.guest_order(conversation_id, customer)
        if not backend.sends_mail:
            return Problem(409, "mail_off", "This desk sends no mail.")
        if is_guest(customer) and not order_id:
            return Problem(409, "order_needed", "A guest comes back by proving their order, so they must have one.")
        return None

    @api.get("/v1/conversations/{id}/email", tags=["conversations"])
    async def get_email(caller: Customer, id: str) -> MailAddress:
        """Where the customer is mailed when they miss an answer from staff, a decision or a write's outcome."""
        available = await obstacle(id, caller.customer) is None
        contact, ticket = await mails.contact(id), await backend.tickets.latest(id)
        with_staff = ticket is not None and ticket.state != "closed"
        waiting = with_staff or await backend.proposals.any_open(id, confirmed=True)
        address, source = (contact.address, contact.source) if available else (None, None)
        return MailAddress(available=available, waiting=waiting, address=address, source=source)

    @api.put("/v1/conversations/{id}/email", tags=["conversations"])
    async def leave_email(caller: Customer, id: str, body: NewAddress) -> MailAddress:
        """For this conversation, in place of any other. It is a 409 unless mail is `available`."""
        if problem := await obstacle(id, caller.customer):
            raise problem
        await mails.leave(id, caller.customer, body.address)
        return await get_email(caller, id)

    @api.delete("/v1/conversations/{id}/email", tags=["conversations"])
    async def remove_email(caller: Customer, id: str) -> MailAddress:
        """No mail is sent about this conversation, even to the token's address."""
        await conversations.head(id, caller.customer)
        await mails.leave(id, caller.customer, None)
        return await get_email(caller, id)

    @api.put("/v1/conversations/{id}/read", tags=["conversations"], status_code=204)
    async def mark_read(caller: Customer, id: str, body: Receipt) -> None:
        """Clears `unread` and stops a waiting mail. It is for a client that sends `Read-Receipts: true`."""
        await conversations.mark_read(id, caller.customer, body.through)


def add_demo_mailbox(api: APIRouter, backend: Backend) -> None:
    mailbox = Mailbox(backend.database)

    @api.get("/demo/mailbox", include_in_schema=False, dependencies=[Depends(local_only)])
    async def show_mailbox() -> Response:
        mails = "".join(
            f'<article><h2>{escape(mail.subject)}</h2><p class="note">{escape(mail.to)}</p>'
            f"<p>{_with_links(escape(mail.text))}</p></article>"
            for mail in await mailbox.latest()
        )
        empty = "Mail goes to SWITCHDESK_SMTP_URL." if backend.settings.smtp_url else "No mail yet."
        return HTMLResponse(_MAILBOX_PAGE.format(mails or f"<p>{empty}</p>"), headers=HEADERS)


def _with_links(escaped: str) -> str:
    return _LINK.sub(r'<a href="\g<0>">\g<0></a>', escaped)
