"""Messages that break the wire contract."""

import asyncio
import json

import nats
import pytest

from router.infra import subjects
from router.messages import Heartbeat, IntentCard, Manifest, encode
from tests.support.desk import eventually


@pytest.fixture
async def connection(own_desk):
    client = await nats.connect(own_desk.state["environment"]["SWITCHDESK_NATS_URL"])
    yield client
    await client.close()


async def test_an_unreadable_task_or_summary_is_a_dead_letter_and_the_turn_still_ends(own_desk, connection):
    jetstream = connection.jetstream()
    letters = await jetstream.subscribe(subjects.dead("*"))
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
        turn = own_desk.customer().say("weather forecast for the warehouse")
        return turn["routes"] == ["weather"] and turn

    turn = await asyncio.to_thread(eventually, routed)
    beating.cancel()
    assert "can't help with weather" in turn["reply"]
    assert "transcript" in json.loads((await letters.next_msg(10)).data)["reason"]
