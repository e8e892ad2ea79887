"""Any route that is not listed here is an operator's, so a new one cannot be left open by mistake."""

import re
from unittest.mock import MagicMock

import httpx
import pytest
from fastapi import FastAPI
from starlette.routing import Mount

from router.gateway.app import build_app
from router.settings import Settings

PUBLIC = {
    "GET /",
    "GET /console",
    "GET /docs",
    "GET /embed",
    "GET /embed.js",
    "GET /embed/origins",
    "GET /shop.css",
    "GET /openapi.json",
    "FILES /static",
    "GET /healthz",
    "GET /readyz",
    "GET /v1/desk",
    "GET /demo/customers",
    "POST /demo/token",
    "POST /demo/operator",
    "GET /demo/mailbox",
    "POST /v1/guests",
}
GUESTS = {
    "POST /v1/conversations/{id}/guest/code",
    "POST /v1/conversations/{id}/guest/order",
    "GET /v1/conversations/{id}/guest/order",
}
CUSTOMERS = GUESTS | {
    "GET /v1/conversations",
    "POST /v1/conversations",
    "GET /v1/conversations/{id}",
    "GET /v1/conversations/{id}/events",
    "POST /v1/conversations/{id}/turns",
    "GET /v1/turns/{id}",
    "GET /v1/turns/{id}/events",
    "PUT /v1/turns/{id}/rating",
    "POST /v1/proposals/{id}/confirm",
    "POST /v1/proposals/{id}/reject",
    "POST /v1/proposals/{id}/edit",
    "POST /v1/conversations/{id}/forms/{form_id}",
    "DELETE /v1/conversations/{id}",
    "GET /v1/conversations/{id}/summary",
    "POST /v1/conversations/{id}/photos",
    "GET /v1/conversations/{id}/photos",
    "GET /v1/conversations/{id}/photos/{photo_id}",
    "DELETE /v1/conversations/{id}/photos/{photo_id}",
    "GET /v1/conversations/{id}/email",
    "PUT /v1/conversations/{id}/email",
    "DELETE /v1/conversations/{id}/email",
    "PUT /v1/conversations/{id}/read",
    "GET /v1/memory",
    "DELETE /v1/memory",
    "DELETE /v1/memory/facts",
    "DELETE /v1/memory/facts/{name}",
    "POST /v1/ag-ui",
    "POST /v1/chat/completions",
    "GET /v1/models",
    "GET /v1/models/{id}",
}


def route_table(*, demo):
    """From the app itself, since its OpenAPI document leaves routes out."""
    settings = Settings(jwt_secret="s" * 32, demo_customers=[{"id": "customer-1", "note": {"en": "One"}}])
    parts = [MagicMock(admission=settings.admission) for _ in range(5)]
    app = build_app(settings, *parts, demo=demo, expected=frozenset())
    while not isinstance(app, FastAPI):
        app = getattr(app, "_app", None) or app.app
    methods = ((route, {"FILES"} if isinstance(route, Mount) else route.methods) for route in app.routes)
    return {f"{method} {route.path}" for route, own in methods for method in (own - {"HEAD"} or own)}


@pytest.fixture(scope="module")
def routes():
    return route_table(demo=True)


def refusals(desk, routes, token=None):
    headers, found = {"Authorization": f"Bearer {token}"} if token else {}, {}
    with httpx.Client(base_url=desk.url, headers=headers, verify=False) as http:
        for route in routes:
            method, path = re.sub(r"\{[^}]+\}", "1", route).split()
            with http.stream(method, path) as answer:  # an event stream that was let through would never end
                found[route] = answer.status_code
    return found


def test_every_unlisted_route_lives_with_the_operators(routes):
    assert routes >= PUBLIC | CUSTOMERS
    assert routes - PUBLIC - CUSTOMERS == {route for route in routes if " /v1/operator/" in route} | {"GET /metrics"}


@pytest.mark.parametrize("claims", [{}, {"roles": ["vip", "operators"]}, {"role": "operator"}])
def test_every_operator_route_refuses_a_customers_token(desk, routes, claims):
    operators = routes - PUBLIC - CUSTOMERS
    assert refusals(desk, operators, desk.token("customer-1", **claims)) == dict.fromkeys(operators, 403)


def test_every_route_that_is_not_public_refuses_no_token(desk, routes):
    assert refusals(desk, routes - PUBLIC) == dict.fromkeys(routes - PUBLIC, 401)


def test_only_the_demo_hands_out_tokens(routes):
    demo = {"GET /demo/customers", "POST /demo/token", "POST /demo/operator", "GET /demo/mailbox"}
    assert routes - route_table(demo=False) == demo | GUESTS | {"POST /v1/guests"}


@pytest.mark.parametrize(
    "headers", [{"Host": "shop.example"}, {"Origin": "https://shop.example"}, {"X-Forwarded-For": "192.0.2.1"}]
)
def test_the_demo_operator_is_only_for_this_machines_own_pages(desk, headers):
    assert httpx.post(f"{desk.url}/demo/operator", headers=headers, verify=False).status_code == 403
