"""Telling a customer who has left that something waits for them. The mail holds a link, and nothing that was said."""

from urllib.parse import urlsplit

import structlog

from router.contract.templates import render
from router.core.guests import is_guest
from router.core.mail import Mail, NotSent, Post, Smtp
from router.messages import Language
from router.settings import Settings
from router.store.conversations import Conversations, Missing
from router.store.database import Database
from router.store.guests import Mailbox
from router.store.mails import Mails, conversation_of
from router.store.retries import Failure

log = structlog.get_logger()


def post_of(settings: Settings, database: Database) -> Post:
    """The shop's mail server, or else the demo's mailbox."""
    return Smtp(settings.smtp_url.get_secret_value()) if settings.smtp_url else Mailbox(database)


def link_to(page: str, conversation_id: str) -> str:
    """The link is no credential: the page asks for the conversation with the token of whoever follows it."""
    parts = urlsplit(page)
    return parts._replace(query=f"{parts.query}&conversation={conversation_id}".removeprefix("&")).geturl()


class Mailer:
    def __init__(self, settings: Settings, database: Database, post: Post, page: str) -> None:
        self._settings, self._post, self._page = settings, post, page
        self._conversations, self._mails = Conversations(database), Mails(database, settings.mail.grace_seconds)

    async def deliver(self) -> None:
        """Make one attempt at each mail that is due. Replicas may all call this."""
        await self._mails.queue.deliver(self._attempt)

    async def _attempt(self, mail_id: str, _body: str) -> Failure | None:
        conversation_id = conversation_of(mail_id)
        try:
            contact = await self._mails.contact(conversation_id)
        except Missing:
            return None
        if not (contact.address and contact.mail_id == mail_id and contact.state == "waiting"):
            return None
        most = self._settings.mail.per_address_per_day
        if contact.source == "left" and not await self._mails.within_limit(contact.address, mail_id, most):
            return Failure("the address has had its mails for the day", permanent=True)
        language = (await self._conversations.memory(conversation_id)).language
        mail = self._compose(contact.address, conversation_id, language, guest=is_guest(contact.customer))
        try:
            await self._post.send(mail, mail_id)
        except NotSent as error:
            return Failure(str(error), error.permanent)
        await self._mails.note_sent(mail_id)
        log.info("a customer was mailed", conversation_id=conversation_id)
        return None

    def _compose(self, address: str, conversation_id: str, language: Language, *, guest: bool) -> Mail:
        wording, link = self._settings.wording, link_to(self._page, conversation_id)
        subject, text, how = (
            render(each[language], {"shop": self._settings.name, "link": link}, language)
            for each in (
                wording.unread_subject,
                wording.unread_mail,
                wording.as_guest if guest else wording.as_customer,
            )
        )
        return Mail(to=address, subject=subject, text=f"{text}\n\n{how}")


def open_mailer(settings: Settings, database: Database, demo_address: str | None) -> Mailer | None:
    """None if there is no way to send a mail or no page for it to lead to. The demo has both of its own."""
    if not (settings.smtp_url or demo_address):
        return None
    if not (page := settings.mail.link or demo_address):
        log.warning("customers who have left are not mailed until SWITCHDESK_MAIL__LINK is set")
        return None
    return Mailer(settings, database, post_of(settings, database), str(page))
