import asyncio
from types import SimpleNamespace

import httpx
import pytest
from starlette.responses import Response

from router.core.conversation import Inbound
from router.gateway import shapes
from router.gateway.auth import Verifier, issue_token
from router.gateway.shortcut import MessageShortcut
from router.settings import Settings
from router.store.conversations import Missing, StoredTurn

SETTINGS = Settings(jwt_secret="s" * 40)


def post(*, failure=None, query="?wait=500", body=b'{"text": " hi "}', **headers):
    """Return the answer and the submissions. The app behind the shortcut echoes the body, with status 299."""
    submitted = []

    async def submit(conversation_id, customer, submission, wait, email):
        submitted.append((conversation_id, customer, submission.text, submission.idempotency_key, wait))
        if failure:
            raise failure
        inbound = Inbound(**dict(submission), number=1, seen=0, accepted_ms=1, event=1)
        return shapes.turn_view(conversation_id, StoredTurn(inbound, None), {})

    async def app(scope, receive, send):
        await Response((await receive())["body"], 299)(scope, receive, send)

    async def run():
        shortcut = MessageShortcut(app, Verifier(SETTINGS), SimpleNamespace(submit=submit))
        usual = {"content_type": "application/json", "authorization": f"Bearer {issue_token(SETTINGS, 'ann', (), 60)}"}
        named = {name.replace("_", "-"): value for name, value in (usual | headers).items()}
        async with httpx.AsyncClient(transport=httpx.ASGITransport(whole(shortcut)), base_url="http://desk") as http:
            return await http.post(f"/v1/conversations/c1/turns{query}", content=body, headers=named)

    def whole(inner):
        async def receive():
            return {"type": "http.request", "body": body}

        return lambda scope, _, send: inner(scope, receive, send)

    return asyncio.run(run()), submitted


def test_a_usual_message_is_submitted_with_its_key_and_a_capped_wait():
    answer, submitted = post(idempotency_key="k")
    assert (answer.status_code, submitted) == (202, [("c1", "ann", "hi", "k", 120)])


@pytest.mark.parametrize(
    "odd",
    [
        {"query": "?wait=-1"},
        {"body": b'{"text": ""}'},
        {"body": b'{"text": '},
        {"content_type": "text/plain"},
        {"idempotency_key": "k" * 201},
    ],
)
def test_any_other_request_reaches_the_app_with_its_body(odd):
    answer, submitted = post(**odd)
    assert (answer.status_code, answer.content, submitted) == (299, odd.get("body", b'{"text": " hi "}'), [])


@pytest.mark.parametrize(("authorization", "code"), [("", "no_token"), ("Bearer nonsense", "bad_token")])
def test_nothing_is_submitted_without_a_good_token(authorization, code):
    answer, submitted = post(authorization=authorization)
    assert (answer.status_code, answer.json()["code"], submitted) == (401, code, [])


def test_a_known_error_is_a_problem_and_an_unknown_one_reaches_the_server():
    assert post(failure=Missing())[0].json()["code"] == "not_found"
    with pytest.raises(ZeroDivisionError):
        post(failure=ZeroDivisionError())
