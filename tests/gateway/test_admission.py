"""Refusals past a rate, a backlog or a number of streams: the real API on a bare Redis, with nobody answering."""

import asyncio
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import httpx
import jwt
import pytest
import redis
from fastapi import FastAPI

from router.core.conversation import Submission
from router.gateway import problems
from router.gateway.auth import Verifier
from router.gateway.changes import Changes
from router.gateway.frontends.routes import add_frontend_routes
from router.gateway.routes import Backend
from router.gateway.routes.customer import add_conversation_routes
from router.messages import Identity
from router.settings.sections import AdmissionLimits
from router.store import keys
from router.store.conversations import NotAdmitted
from router.store.links import Links
from tests.deploy.servers import settings
from tests.levels.conftest import bare_redis, database  # noqa: F401

SECRET = "s" * 32
HELLO = {"role": "user", "content": "hello"}
RUN = {"threadId": "t", "runId": "r", "messages": [HELLO | {"id": "m"}], "tools": [], "context": []}
WAYS_IN = {
    "turn": ("/v1/conversations/{id}/turns", {"text": "hello"}),
    "conversation": ("/v1/conversations", None),
    "ag-ui": ("/v1/ag-ui", RUN | {"state": {}, "forwardedProps": {}}),
    "completion": ("/v1/chat/completions", {"model": "switchdesk", "messages": [HELLO]}),
    "streamed completion": ("/v1/chat/completions", {"model": "switchdesk", "messages": [HELLO], "stream": True}),
}


@pytest.fixture
def gateway(database):  # noqa: F811
    def start(**limits):
        database.admission = AdmissionLimits(**limits)
        given = settings(jwt_secret=SECRET)
        app = FastAPI(exception_handlers=dict.fromkeys(problems.HANDLED, problems.answer_error))
        app.state.verifier = Verifier(given)
        changes = Changes(database)
        backend = Backend(given, AsyncMock(), database, Mock(), changes, Mock(), sends_mail=False)
        add_conversation_routes(app.router, backend)
        add_frontend_routes(app.router, backend)
        return SimpleNamespace(app=app, conversations=backend.conversations, changes=changes, redis=database.redis)

    return start


def client(gateway, customer):
    claims = {"sub": customer, "iss": "switchdesk", "aud": "switchdesk", "exp": 2**32}
    headers = {"Authorization": f"Bearer {jwt.encode(claims, SECRET)}"}
    return httpx.AsyncClient(transport=httpx.ASGITransport(gateway.app), base_url="http://desk", headers=headers)


async def submit(gateway, conversation, customer, **fields):
    submission = Submission(actor=Identity(customer=customer), trace_id="t", **fields)
    return await gateway.conversations.accept(conversation, customer, submission)


def refusal(answer):
    assert 1 <= int(answer.headers["Retry-After"]) <= 60
    return answer.status_code, answer.json().get("error", answer.json())["code"]


@pytest.mark.parametrize("way", WAYS_IN)
async def test_a_customers_rate_holds_on_every_way_in_and_every_replica(gateway, way):
    one, other = gateway(per_minute=2), gateway(per_minute=2)
    conversation = await one.conversations.create("ann")
    await submit(one, conversation, "ann")
    await submit(one, conversation, "ann")
    if way in ("turn", "conversation"):  # the frontends make their own, and are refused at the message
        conversation = await one.conversations.create("ann")
    path, body = WAYS_IN[way]
    assert refusal(await client(other, "ann").post(path.format(id=conversation), json=body)) == (429, "rate_limited")
    assert await one.redis.zcard(keys.DUE) == 1
    await submit(other, await other.conversations.create("bo"), "bo")


async def test_a_completion_says_when_to_retry_while_redis_is_away(gateway, monkeypatch):
    monkeypatch.setattr(Links, "opening", AsyncMock(side_effect=redis.ConnectionError))
    path, body = WAYS_IN["completion"]
    assert refusal(await client(gateway(), "ann").post(path, json=body)) == (503, "unavailable")


@pytest.mark.parametrize("way", WAYS_IN)
async def test_a_full_backlog_refuses_every_way_in_and_stores_nothing(gateway, way):
    desk = gateway(backlog=1)
    conversation = await desk.conversations.create("ann")
    await submit(desk, await desk.conversations.create("bo"), "bo")
    before, (path, body) = sorted(await desk.redis.keys()), WAYS_IN[way]
    assert refusal(await client(desk, "ann").post(path.format(id=conversation), json=body)) == (503, "overloaded")
    assert sorted(await desk.redis.keys()) == before
    await desk.redis.delete(keys.DUE)
    assert (await submit(desk, conversation, "ann"))[0].number == 1


async def test_repeats_and_decisions_pass_when_messages_do_not(gateway):
    desk = gateway(per_minute=1, backlog=1)
    conversation = await desk.conversations.create("ann")
    await desk.redis.hset(keys.conversation(conversation), "proposal:p", "{}")
    first, _ = await submit(desk, conversation, "ann", idempotency_key="k")
    assert await submit(desk, conversation, "ann", idempotency_key="k") == (first, False)
    assert (await submit(desk, conversation, "ann", kind="confirm", proposal_id="p"))[1]
    with pytest.raises(NotAdmitted):
        await submit(desk, conversation, "ann", kind="reject", proposal_id="p")
    assert (await submit(desk, conversation, "ann", kind="approve", proposal_id="p"))[1]


async def test_the_allowance_comes_back_after_the_wait_that_was_named(gateway):
    desk = gateway(per_minute=600)
    made = await asyncio.gather(*(desk.conversations.create("ann") for _ in range(900)), return_exceptions=True)
    refused = [each for each in made if isinstance(each, NotAdmitted)]
    assert 0 < len(refused) <= 300
    await asyncio.sleep(refused[-1].wait_ms / 1000 + 0.01)
    await desk.conversations.create("ann")
    assert 0 < await desk.redis.pttl("sd:rate:conversations:ann") <= 60_000


async def test_streams_are_limited_for_a_customer_and_a_gateway_until_one_closes(gateway):
    desk = gateway(streams=2, streams_per_customer=1)
    paths = {name: f"/v1/conversations/{await desk.conversations.create(name)}/events" for name in ("ann", "bo", "cy")}

    async def follow(name):
        """Of two at once, one stays open and one is refused."""
        tries = [asyncio.create_task(client(desk, name).get(paths[name])) for _ in range(2)]
        [done], [following] = await asyncio.wait(tries, return_when=asyncio.FIRST_COMPLETED)
        assert refusal(done.result()) == (429, "too_many_streams")
        return following

    following = [await follow("ann"), await follow("bo")]
    assert refusal(await client(desk, "cy").get(paths["cy"])) == (503, "overloaded")
    desk.changes.close()
    await asyncio.gather(*following)
    assert (await client(desk, "ann").get(paths["ann"])).status_code == 200


def test_a_service_raises_its_limit_on_open_files_and_keeps_half_from_streams():
    script = (
        "import resource; from router.core.process import *;"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (64, 600));"
        "allow_many_open_files(10_000); print(room_for_streams(10_000))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "300\n"
