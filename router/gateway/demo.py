"""The demo's customer picker and operator. They hand out tokens, so they exist only under `up` on loopback."""

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel

from router.gateway.problems import Problem
from router.gateway.tokens import OPERATOR, issue_token
from router.settings import DemoCustomer, Settings

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_TOKEN_SECONDS = 3_600
_OPERATOR = "demo-operator"


class DemoCustomers(BaseModel):
    customers: list[DemoCustomer]


class SignIn(BaseModel):
    customer: str


class SignedIn(BaseModel):
    token: str


def is_local(request: Request) -> bool:
    """Host stops a rebound DNS name, Origin another site's page, and the forwarding headers a proxy in front."""
    headers, port = request.headers, request.scope["server"][1]
    host = headers.get("host", "").lower()
    own = host in _LOOPBACK or host.removesuffix(f":{port}") in _LOOPBACK
    same_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
    return own and same_origin and not any(name in headers for name in _FORWARDING)


async def _local_only(request: Request) -> None:
    if not is_local(request):
        raise Problem(403, "not_local", "The demo's sign-in answers only this machine's own pages.")


def add_demo_routes(api: APIRouter, settings: Settings) -> None:
    @api.get("/demo/customers", tags=["demo"], dependencies=[Depends(_local_only)])
    async def list_demo_customers() -> DemoCustomers:
        return DemoCustomers(customers=settings.demo_customers)

    @api.post("/demo/token", tags=["demo"], dependencies=[Depends(_local_only)])
    async def sign_in(body: SignIn) -> SignedIn:
        if all(customer.id != body.customer for customer in settings.demo_customers):
            raise Problem(404, "not_found", "There is no such demo customer.")
        return SignedIn(token=issue_token(settings, body.customer, (), _TOKEN_SECONDS))

    @api.post("/demo/operator", tags=["demo"], dependencies=[Depends(_local_only)])
    async def sign_in_operator() -> SignedIn:
        return SignedIn(token=issue_token(settings, _OPERATOR, (OPERATOR,), _TOKEN_SECONDS))
