"""Sending plain-text mail by SMTP. A mail is tried once, and its sender decides what a failure means."""

import asyncio
import smtplib
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from urllib.parse import parse_qs, unquote, urlsplit

from router.errors import SetupError
from router.messages import Strict

_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}
_TIMEOUT_SECONDS = 10


class Mail(Strict):
    to: str
    subject: str
    text: str


class NotSent(Exception):
    """The message names only the kind of failure, since a server's own words may quote the address."""


class Smtp:
    """Raises `SetupError` for a bad URL, and never repeats its password."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            raise SetupError("SWITCHDESK_SMTP_URL has a malformed host or port.") from None
        if parts.scheme not in _PORTS or not parts.hostname:
            raise SetupError("SWITCHDESK_SMTP_URL must be smtp://, smtp+starttls:// or smtps:// followed by a host.")
        if parts.username and parts.scheme == "smtp":
            raise SetupError("SWITCHDESK_SMTP_URL would send its password in the clear. Use smtp+starttls or smtps.")
        self._sender = parse_qs(parts.query).get("from", [""])[0]
        _, at, self._domain = parseaddr(self._sender)[1].rpartition("@")
        if not (at and self._domain):
            raise SetupError("SWITCHDESK_SMTP_URL must name the sender, as in ?from=help@shop.example.")
        self._scheme, self._address = parts.scheme, (parts.hostname, port or _PORTS[parts.scheme])
        self._user, self._password = unquote(parts.username or ""), unquote(parts.password or "")

    async def send(self, mail: Mail) -> None:
        """Raises `NotSent`."""
        try:
            await asyncio.to_thread(self._send, mail)
        except (OSError, ValueError) as error:
            raise NotSent(type(error).__name__) from None

    def _send(self, mail: Mail) -> None:
        message = EmailMessage()
        message["From"], message["To"], message["Subject"] = self._sender, mail.to, mail.subject
        message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain=self._domain)
        message.set_content(mail.text, cte="quoted-printable")
        with closing(self._dial()) as server:
            if self._scheme == "smtp+starttls":
                server.starttls(context=ssl.create_default_context())
            if self._user:
                server.login(self._user, self._password)
            server.send_message(message, to_addrs=[mail.to])
            with suppress(OSError):  # the mail has been accepted
                server.quit()

    def _dial(self) -> smtplib.SMTP:
        host, port = self._address
        if self._scheme == "smtps":
            return smtplib.SMTP_SSL(
                host, port, self._domain, timeout=_TIMEOUT_SECONDS, context=ssl.create_default_context()
            )
        return smtplib.SMTP(host, port, self._domain, _TIMEOUT_SECONDS)
