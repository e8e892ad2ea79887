"""Putting messages on a running desk's NATS, and finding the dead letters that they leave."""

import re
import secrets

from router.bus import subjects
from router.bus.connection import open_bus
from router.settings import Settings
from tests.support.desk import eventually

LETTERS = "/v1/operator/dead-letters"


def _version(desk):
    return re.search(r"^version: (\S+)", (desk.workspace / "contracts/orders.yaml").read_text(), re.MULTILINE)[1]


def queue_of(desk):
    return subjects.task("orders", _version(desk))


def task(desk, **fields):
    """For `orders`, and long past its deadline."""
    address = {"id": "r1", "coordinator": "gone", "specialist": "orders", "version": _version(desk), "deadline": 1}
    caller = {"identity": {"customer": "customer-1"}, "language": "en", "trace_id": secrets.token_hex(16)}
    return {"type": "task"} | address | caller | fields


async def publish(desk, subject, *bodies):
    async with open_bus(Settings(nats_url=desk.environment["SWITCHDESK_NATS_URL"]), subjects.COORDINATOR) as bus:
        for body in bodies:
            await bus.jetstream.publish(subject, body.encode())


def letter_about(operator, request):
    def found():
        letters = operator.get(LETTERS).raise_for_status().json()["letters"]
        return next((letter for letter in letters if letter["trace_id"] == request["trace_id"]), None)

    return eventually(found)
