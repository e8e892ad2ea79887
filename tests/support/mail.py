"""A real SMTP server on loopback, and the staff whose answers are mailed."""

import asyncio
import email
import email.policy
import queue
import re
from contextlib import contextmanager

from aiosmtpd.controller import Controller

from tests.deploy.servers import ports
from tests.support.desk import eventually

ANSWER = "We have found your parcel."


class Inbox(queue.Queue):
    """Each mail that was taken, with its recipients. While `refusal` is set, mails get that answer instead."""

    def __init__(self, port):
        super().__init__()
        self.url = f"smtp://127.0.0.1:{port}?from=help@shop.example"
        self.refusal, self.refused = None, []

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        if self.refusal:
            self.refused.append(mail)
            return self.refusal
        self.put((envelope.rcpt_tos, mail))
        return "250 OK"

    async def mail_to(self, address):
        recipients, mail = await asyncio.to_thread(self.get, timeout=30)
        assert recipients == [address]
        return mail

    async def code(self, address="customer-1@example.com"):
        return re.search(r"\d{8}", (await self.mail_to(address)).get_content())[0]


@contextmanager
def mail_server():
    port = int(ports("smtp")["smtp"])
    inbox = Inbox(port)
    server = Controller(inbox, "127.0.0.1", port, server_hostname="localhost", ready_timeout=30)
    server.start()
    try:
        yield inbox
    finally:
        server.stop()


def staff(desk, method, conversation, path, body=None):
    token = desk.token("operator-1", roles=["operator"])
    return desk.request(token, method, f"/v1/operator/conversations/{conversation}/{path}", body)


def answer(desk, conversation, text=ANSWER):
    staff(desk, "POST", conversation, "claim")
    staff(desk, "POST", conversation, "messages", {"text": text})


def reach(desk, conversation):
    return staff(desk, "GET", conversation, "ticket")["reach"]


async def becomes(desk, conversation, **wanted):
    await asyncio.to_thread(eventually, lambda: wanted.items() <= reach(desk, conversation).items())
