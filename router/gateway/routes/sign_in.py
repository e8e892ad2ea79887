"""What a page needs before anyone has signed in: the desk's description, and the demo's sign-in."""

from typing import Literal

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel

from router.gateway.auth import OPERATOR, issue_token
from router.gateway.problems import Problem
from router.gateway.shapes import DeskInfo, GuestsMode
from router.settings import DemoCustomer, Settings

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_TOKEN_SECONDS = 3_600


class DemoOperator(BaseModel):
    operator: Literal["demo-operator", "demo-colleague"] = "demo-operator"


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


async def local_only(request: Request) -> None:
    if not is_local(request):
        raise Problem(403, "not_local", "The demo's sign-in answers only this machine's own pages.")


def has_demo(settings: Settings) -> bool:
    return bool(settings.demo_customers) and settings.jwt_secret is not None


def guests_mode(settings: Settings, *, demo: bool) -> GuestsMode:
    if settings.guests.enabled is None:
        return "demo" if demo else "off"
    return "on" if settings.guests.enabled else "off"


def add_sign_in_routes(api: APIRouter, settings: Settings, *, demo: bool) -> None:
    @api.get("/v1/desk", tags=["service"])
    async def describe_desk(request: Request) -> DeskInfo:
        """What a chat page needs before anyone has signed in."""
        local = demo and is_local(request)
        return DeskInfo(
            name=settings.name, demo=local, guests=guests_mode(settings, demo=local), suggestions=settings.suggestions
        )

    if not demo:
        return

    @api.get("/demo/customers", tags=["demo"], dependencies=[Depends(local_only)])
    async def list_demo_customers() -> DemoCustomers:
        return DemoCustomers(customers=settings.demo_customers)

    @api.post("/demo/token", tags=["demo"], dependencies=[Depends(local_only)])
    async def sign_in(body: SignIn) -> SignedIn:
        if all(customer.id != body.customer for customer in settings.demo_customers):
            raise Problem(404, "not_found", "There is no such demo customer.")
        return SignedIn(token=issue_token(settings, body.customer, (), _TOKEN_SECONDS))

    @api.post("/demo/operator", tags=["demo"], dependencies=[Depends(local_only)])
    async def sign_in_operator(body: DemoOperator | None = None) -> SignedIn:
        return SignedIn(token=issue_token(settings, (body or DemoOperator()).operator, (OPERATOR,), _TOKEN_SECONDS))
