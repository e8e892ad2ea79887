"""Who is calling, as FastAPI dependencies."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from router.gateway.operator_log import OperatorLog
from router.gateway.problems import Problem
from router.gateway.tokens import OPERATOR, Caller, Verifier


class _Bearer(HTTPBearer):
    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Problem(401, "no_token", "Send the header `Authorization: Bearer TOKEN`.")
        verifier: Verifier = request.app.state.verifier
        return await verifier.caller(token.strip())


Customer = Annotated[Caller, Depends(_Bearer(scheme_name="token", bearerFormat="JWT"))]


async def _operator(caller: Customer) -> Caller:
    if OPERATOR not in caller.identity.roles:
        raise Problem(403, "not_an_operator", f"This needs a token with the role `{OPERATOR}`.")
    return caller


UnrecordedOperator = Annotated[Caller, Depends(_operator)]
"""For presence pings and scrapes, which change nothing and show no customer's data: they leave no audit record."""


async def _recorded(request: Request, operator: UnrecordedOperator) -> AsyncIterator[Caller]:
    operator_log: OperatorLog = request.app.state.operator_log
    async with operator_log.recording(request, operator.customer):
        yield operator


Operator = Annotated[Caller, Depends(_recorded)]
"""The request is in the audit trail, under its route's name, before the route runs."""
