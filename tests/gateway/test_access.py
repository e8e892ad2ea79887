import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from router.gateway.auth import Verifier
from router.gateway.problems import Problem
from router.settings import Settings
from tests.support.customer import Customer, proposed


@pytest.mark.parametrize(
    "request_",
    ["where is {}", "{} 到哪了", "cancel {}", "return {}", "show me the invoice for {}", "where is the refund for {}"],
)
def test_another_customers_order_sounds_like_an_unknown_one(desk, request_):
    theirs, unknown = (desk.customer().say(request_.format(order)) for order in ("SO-20001", "SO-99999"))
    assert theirs["reply"] == unknown["reply"]
    assert "couldn't find" in theirs["reply"] or "没有找到" in theirs["reply"]
    assert theirs["proposals"] == theirs["choices"] == []


def test_a_customer_reaches_nothing_of_anothers(desk):
    owner, other = desk.customer(), desk.customer("customer-2")
    turn = owner.say("cancel SO-10088")
    theirs = {"c": owner.conversation, "t": turn["id"], "p": proposed(turn)["id"]}
    unknown = {name: "c" + "0" * 24 + value[25:] for name, value in theirs.items()}
    for route in [
        "GET /v1/conversations/{c}",
        "GET /v1/conversations/{c}/events",
        "POST /v1/conversations/{c}/turns",
        "GET /v1/turns/{t}",
        "GET /v1/turns/{t}/events",
        "POST /v1/proposals/{p}/confirm",
        "POST /v1/proposals/{p}/reject",
    ]:
        answers = [
            other.http.request(*route.format(**ids).split(), json={"text": "yes"})
            for ids in (theirs, unknown, dict.fromkeys(theirs, "nonsense"))
        ]
        assert {(answer.status_code, answer.text) for answer in answers} == {(404, answers[0].text)}
    assert owner.conversation not in other.http.get("/v1/conversations?limit=100").text
    assert other.http.get(f"/v1/operator/conversations/{owner.conversation}").status_code == 403
    assert "INV-5001" not in other.say("show me invoice INV-5001")["reply"]
    assert [p["state"] for p in owner.history()["proposals"]] == ["pending"]


@pytest.mark.parametrize(
    "claims",
    [
        {"exp": 1},
        {"exp": None},
        {"iss": "other"},
        {"iss": None},
        {"aud": "other"},
        {"aud": None},
        {"sub": ""},
        {"roles": 7},
    ],
)
def test_a_token_with_a_bad_claim_is_refused(desk, claims):
    answer = desk.customer(**claims).http.post("/v1/conversations")
    assert (answer.status_code, answer.json()["code"]) == (401, "bad_token")


def test_unsigned_missigned_and_missing_tokens_are_refused(desk):
    claims = jwt.decode(desk.token("customer-1"), options={"verify_signature": False})
    for token in (jwt.encode(claims, None, "none"), jwt.encode(claims, "x" * 40), "a.b.c"):
        assert Customer(desk.url, token).http.post("/v1/conversations").status_code == 401
    answer = httpx.post(f"{desk.url}/v1/conversations")
    assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")


async def test_tokens_are_checked_against_a_jwks():
    key, stranger = (rsa.generate_private_key(65537, 2048) for _ in range(2))
    keys = json.dumps({"keys": [jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "one"}]})

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(keys.encode())

    claims = {"sub": "shopper", "iss": "switchdesk", "aud": "switchdesk", "exp": time.time() + 60, "roles": ["vip"]}
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        verifier = Verifier(Settings(jwks_url=f"http://127.0.0.1:{server.server_port}/keys"))
        caller = await verifier.caller(jwt.encode(claims, key, "RS256", {"kid": "one"}))
        assert (caller.customer, caller.identity.roles) == ("shopper", ("vip",))
        for signer, algorithm, kid in [(stranger, "RS256", "one"), (key, "RS256", "two"), ("x" * 40, "HS256", "one")]:
            with pytest.raises(Problem, match="refused"):
                await verifier.caller(jwt.encode(claims, signer, algorithm, {"kid": kid}))
        server.shutdown()


def test_the_demo_picker_answers_only_its_own_page(desk):
    def sign_in(customer="customer-1", **headers):
        return httpx.post(f"{desk.url}/demo/token", json={"customer": customer}, headers=headers)

    assert Customer(desk.url, sign_in(Origin=desk.url).json()["token"]).conversation
    assert sign_in("somebody-else").status_code == 404
    for headers in ({"Origin": "https://example.com"}, {"Host": "example.com"}, {"X-Forwarded-For": "192.0.2.1"}):
        assert sign_in(**headers).status_code == 403
