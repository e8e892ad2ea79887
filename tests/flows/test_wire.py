"""Messages that break the wire contract."""

import asyncio
import json

import pytest
from nats.js.api import DeliverPolicy

from router.bus import subjects
from router.bus.connection import open_bus
from router.bus.discovery import retire
from router.messages import Heartbeat, IntentCard, Manifest, encode
from router.settings import Settings
from tests.support.desk import eventually


@pytest.fixture
async def connection(desk):
    """Afterwards the desk forgets the contract that the test announced."""
    async with open_bus(Settings(nats_url=desk.environment["SWITCHDESK_NATS_URL"]), "test") as bus:
        yield bus.client
        await retire(bus, "weather", "1.0.0")
    eventually(lambda: "weather" not in [e for e in desk.log("desk") if e["event"] == "routing"][-1]["specialists"])


async def test_an_unreadable_task_or_summary_is_a_dead_letter_and_the_turn_still_ends(desk, connection):
    jetstream = connection.jetstream()
    letters = await jetstream.subscribe(subjects.dead("*"), deliver_policy=DeliverPolicy.NEW)
    await jetstream.publish(subjects.task("orders", "1.0.0"), b'{"type": "task", "surprise": 1}')
    assert "surprise" in json.loads((await letters.next_msg(10)).data)["body"]

    async def answer_badly(message):
        task = json.loads(message.data)
        summary = {"type": "summary", "status": "done", "text": "Sunny.", "transcript": []}
        await connection.publish(
            subjects.result("weather", task["coordinator"], task["id"]), json.dumps(summary).encode()
        )

    async def beat():
        while True:
            heartbeat = Heartbeat(name="weather", version="1.0.0", replica="one", slots=1)
            await connection.publish(subjects.heartbeat("weather"), encode(heartbeat))
            await asyncio.sleep(0.5)

    await connection.subscribe(subjects.task("weather", "1.0.0"), cb=answer_badly)
    intents = {"forecast": IntentCard(examples=("weather forecast for the warehouse", "will it rain at the warehouse"))}
    manifest = Manifest(name="weather", version="1.0.0", description="Weather.", intents=intents)
    await jetstream.publish(subjects.contract("weather", "1.0.0"), encode(manifest))
    beating = asyncio.create_task(beat())

    def routed():
        turn = desk.customer().say("weather forecast for the warehouse")
        return turn["routes"] == ["weather"] and turn

    turn = await asyncio.to_thread(eventually, routed)
    beating.cancel()
    assert "can't help with weather" in turn["reply"]
    assert "transcript" in json.loads((await letters.next_msg(10)).data)["reason"]
