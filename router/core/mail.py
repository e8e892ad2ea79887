"""Sending mail by SMTP. A mail is tried once, and its sender decides what a failure means."""

import asyncio
import re
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from typing import Protocol
from urllib.parse import parse_qs, unquote, urlsplit

from router.errors import SetupError
from router.messages import Strict

MAX_ADDRESS_CHARS = 254
_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}
_TIMEOUT_SECONDS = 10
_LOST_PLUS = re.compile(r"(?<=\w) (?=[^<]*@[^<]*$)")
"""A query reads `+` as a space. That suits the sender's name, but in their address it was a plus."""


class Mail(Strict):
    to: str
    subject: str
    text: str


class Post(Protocol):
    async def send(self, mail: Mail, mail_id: str | None = None) -> None: ...


class NotSent(Exception):
    """The message names only the kind of failure, since a server's own words may quote the address."""

    def __init__(self, error: Exception) -> None:
        code = _reply_code(error)
        super().__init__(f"{type(error).__name__} {code or ''}".strip())
        # A refused password is for the operator to mend, and says nothing of this mail.
        self.permanent = code >= 500 and not isinstance(error, smtplib.SMTPAuthenticationError)


def _reply_code(error: Exception) -> int:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return min(code for code, _ in error.recipients.values())
    return error.smtp_code if isinstance(error, smtplib.SMTPResponseException) else 0


def deliverable(address: object) -> str | None:
    """One bare address in ASCII, which is safe in a header and an envelope, or None if this is anything else."""
    from email_validator import EmailNotValidError, validate_email

    # `=?` begins an encoded word, which a header would decode into any text at all.
    if not isinstance(address, str) or len(address) > MAX_ADDRESS_CHARS or "=?" in address:
        return None
    try:
        checked = validate_email(address, allow_smtputf8=False, check_deliverability=False, test_environment=True)
    except EmailNotValidError:
        return None
    return checked.ascii_email


class Smtp:
    """A mail server, from a URL such as `smtp+starttls://USER:PASSWORD@HOST?from=help@shop.example`.

    Raises `SetupError` for a bad URL, which it calls `variable`, and never repeats its password.
    """

    def __init__(self, url: str, variable: str = "SWITCHDESK_SMTP_URL", default_sender: str = "") -> None:
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            raise SetupError(f"{variable} has a malformed host or port.") from None
        if parts.scheme not in _PORTS or not parts.hostname:
            raise SetupError(f"{variable} must be smtp://, smtp+starttls:// or smtps:// followed by a host.")
        if parts.username and parts.scheme == "smtp":
            raise SetupError(f"{variable} would send its password in the clear. Use smtp+starttls or smtps.")
        self._sender = _LOST_PLUS.sub("+", parse_qs(parts.query).get("from", [default_sender])[0])
        _, at, self._domain = parseaddr(self._sender)[1].rpartition("@")
        if not (at and self._domain):
            raise SetupError(f"{variable} must name the sender, as in ?from=help@shop.example.")
        self._scheme, self._address = parts.scheme, (parts.hostname, port or _PORTS[parts.scheme])
        self._user, self._password = unquote(parts.username or ""), unquote(parts.password or "")

    async def send(self, mail: Mail, mail_id: str | None = None) -> None:
        """Send plain text, or raise `NotSent`. The same `mail_id` gives the same Message-ID."""
        try:
            message = EmailMessage()
            message["To"], message["Subject"], message["Auto-Submitted"] = mail.to, mail.subject, "auto-generated"
            message.set_content(mail.text, cte="quoted-printable")
            await asyncio.to_thread(self.send_message, message, mail.to, mail_id)
        except (OSError, ValueError) as error:
            raise NotSent(error) from None

    def send_message(self, message: EmailMessage, to: str, mail_id: str | None = None) -> None:
        """Add `From`, `Date` and `Message-ID`, and send it. This blocks, and raises what `smtplib` raises."""
        message["From"], message["Date"] = self._sender, formatdate()
        message["Message-ID"] = f"<{mail_id}@{self._domain}>" if mail_id else make_msgid(domain=self._domain)
        with self.session() as server:
            server.send_message(message, to_addrs=[to])

    @contextmanager
    def session(self) -> Iterator[smtplib.SMTP]:
        """A connection that is encrypted and signed in, as far as the URL asks."""
        with closing(self._dial()) as server:
            if self._scheme == "smtp+starttls":
                server.starttls(context=ssl.create_default_context())
            if self._user:
                server.login(self._user, self._password)
            yield server
            with suppress(OSError):  # a mail has been accepted by now, so a failed goodbye must not send it again
                server.quit()

    def _dial(self) -> smtplib.SMTP:
        host, port = self._address
        if self._scheme == "smtps":
            return smtplib.SMTP_SSL(
                host, port, self._domain, timeout=_TIMEOUT_SECONDS, context=ssl.create_default_context()
            )
        return smtplib.SMTP(host, port, self._domain, _TIMEOUT_SECONDS)
