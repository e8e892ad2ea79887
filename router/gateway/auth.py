"""Who is calling: bearer tokens, which name the customer, and the FastAPI dependencies that check them."""

import asyncio
import hmac
import secrets
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated, Any

import jwt
from cachetools import TTLCache
from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from pydantic import ValidationError

from router.core.guests import GUEST, ORDER_ROLE, is_guest
from router.core.mail import deliverable
from router.errors import SetupError
from router.gateway.operator_log import OperatorLog
from router.gateway.problems import Problem
from router.messages import Identity
from router.settings import Settings

OPERATOR = "operator"
_SHARED = "HS256"
_GUEST_KEY_ID = "desk-guest"
_PUBLIC = ["RS256", "RS384", "RS512", "PS256", "ES256", "ES384", "EdDSA"]
_CLOCK_SKEW_SECONDS = 5
_REMEMBER_SECONDS = 60
_REMEMBERED = 10_000


def issue_token(settings: Settings, customer: str, roles: tuple[str, ...], seconds: float) -> str:
    if settings.jwt_secret is None:
        raise SetupError("No secret to sign with. Set SWITCHDESK_JWT_SECRET, or give the --data-dir that `up` uses.")
    if not 0 < len(customer) <= 200:
        raise SetupError("A customer's id has 1 to 200 characters.")
    claims = {
        "sub": customer,
        settings.jwt_customer_claim: customer,
        "iss": settings.jwt_issuer,
        settings.jwt_audience_claim: settings.jwt_audience,
        "exp": int(time.time() + seconds),
        **({settings.jwt_roles_claim: roles} if roles else {}),
    }
    return jwt.encode(claims, settings.jwt_secret.get_secret_value(), _SHARED)


def guest_key(settings: Settings, purpose: str) -> bytes:
    """It is derived from the secret, so that a guest's token is never valid as one of the shop's."""
    if (secret := settings.guests.secret or settings.jwt_secret) is None:
        raise SetupError("Guests are on, but there is no secret to sign their tokens. Set SWITCHDESK_GUESTS__SECRET.")
    return hmac.digest(secret.get_secret_value().encode(), f"guests' {purpose}".encode(), "sha256")


def issue_guest_token(settings: Settings, returning: str | None = None) -> str:
    guest = returning or GUEST + secrets.token_hex(12)
    claims = {"sub": guest, "exp": int(time.time()) + settings.guests.token_seconds}
    return jwt.encode(claims, guest_key(settings, "tokens"), _SHARED, {"kid": _GUEST_KEY_ID})


def _claim(claims: object, name: str) -> Any:
    """The claim of that very name, such as `https://shop.example/roles`, or else the one that its dots lead to."""
    if not isinstance(claims, dict):
        return None
    if name in claims:
        return claims[name]
    nested = (_claim(inner, name[len(key) + 1 :]) for key, inner in claims.items() if name.startswith(f"{key}."))
    return next((found for found in nested if found is not None), None)


def _identity(settings: Settings, claims: dict[str, Any]) -> Identity:
    """Who a token of the shop's names. It can neither be a guest's nor open a guest's order."""
    audience = _claim(claims, settings.jwt_audience_claim)
    if settings.jwt_audience not in (audience if isinstance(audience, list) else [audience]):
        raise jwt.InvalidAudienceError(f"`{settings.jwt_audience_claim}` does not name this desk's audience")
    customer, roles = _claim(claims, settings.jwt_customer_claim), _claim(claims, settings.jwt_roles_claim) or ()
    named = Identity(
        customer=str(customer) if type(customer) is int else customer,
        roles=tuple(roles.split()) if isinstance(roles, str) else roles,
    )
    if is_guest(named.customer):
        raise jwt.InvalidTokenError(f"only the desk gives ids that begin with `{GUEST}`")
    return Identity(customer=named.customer, roles=tuple(r for r in named.roles if not r.startswith(ORDER_ROLE)))


def _email(settings: Settings, claims: dict[str, Any]) -> str | None:
    """Some providers write `email_verified` as a string."""
    name = settings.jwt_email_claim
    verdicts = (_claim(claims, each) for each in ("email_verified", f"{name}_verified"))
    if not (address := _claim(claims, name)) or any(
        str(each).lower() not in ("none", "true", "1") for each in verdicts
    ):
        return None
    return deliverable(address)


@dataclass(frozen=True, slots=True)
class Caller:
    identity: Identity
    expires: float
    email: str | None = None
    """The token's address, on a desk that sends mail."""

    @property
    def customer(self) -> str:
        return self.identity.customer


class Verifier:
    """A verified token is remembered for a minute, so a key taken out of the JWKS lasts that much longer."""

    def __init__(self, settings: Settings, *, guests: bool = False, emails: bool = False) -> None:
        if settings.jwt_secret is None and settings.jwks_url is None:
            raise SetupError("The gateway cannot check tokens. Set SWITCHDESK_JWT_SECRET or SWITCHDESK_JWKS_URL.")
        self._settings, self._emails = settings, emails
        self._guest_key = guest_key(settings, "tokens") if guests else None
        self._keys = jwt.PyJWKClient(settings.jwks_url, timeout=3) if settings.jwks_url else None
        self._verified: TTLCache[str, Caller] = TTLCache(_REMEMBERED, _REMEMBER_SECONDS)

    async def bearer(self, authorization: str) -> Caller:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Problem(401, "no_token", "Send the header `Authorization: Bearer TOKEN`.")
        return await self.caller(token.strip())

    async def caller(self, token: str) -> Caller:
        if (known := self._verified.get(token)) and time.time() < known.expires:
            return known
        try:
            if self._guest_key and jwt.get_unverified_header(token).get("kid") == _GUEST_KEY_ID:
                claims = jwt.decode(token, self._guest_key, [_SHARED], options={"require": ["exp", "sub"]})
                identity = Identity(customer=claims["sub"])
            else:
                claims = await self._claims(token)
                identity = _identity(self._settings, claims)
        except jwt.PyJWKClientConnectionError as error:
            raise Problem(
                503, "keys_unavailable", "The token's signing keys cannot be fetched.", retry_after=2
            ) from error
        except jwt.PyJWTError as error:
            raise Problem(401, "bad_token", f"The token was refused: {str(error)[:200]}") from error
        except ValidationError as error:
            customer, roles = self._settings.jwt_customer_claim, self._settings.jwt_roles_claim
            detail = (
                f"The token was refused: `{customer}` must have 1 to 200 characters, "
                f"and `{roles}` be a list of strings."
            )
            raise Problem(401, "bad_token", detail) from error
        email = _email(self._settings, claims) if self._emails else None
        caller = self._verified[token] = Caller(identity, float(claims["exp"]), email)
        return caller

    async def _claims(self, token: str) -> dict[str, Any]:
        """Each kind of key has its own algorithms, so a public key is never tried as a shared secret."""
        settings = self._settings
        key: str | jwt.PyJWK
        if settings.jwt_secret and (self._keys is None or jwt.get_unverified_header(token).get("alg") == _SHARED):
            key, algorithms = settings.jwt_secret.get_secret_value(), [_SHARED]
        else:
            assert self._keys is not None
            key, algorithms = await asyncio.to_thread(self._keys.get_signing_key_from_jwt, token), _PUBLIC
        return jwt.decode(
            token,
            key,
            algorithms,
            options={"require": ["exp", "sub"], "verify_aud": settings.jwt_audience_claim == "aud"},
            audience=settings.jwt_audience,
            issuer=settings.jwt_issuer,
            leeway=_CLOCK_SKEW_SECONDS,
        )


class _Bearer(HTTPBearer):
    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        verifier: Verifier = request.app.state.verifier
        return await verifier.bearer(request.headers.get("authorization", ""))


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


Operator = Annotated[Caller, Depends(_recorded, scope="function")]
"""The audit trail has the request, under its route's name, before the route runs, and the outcome before the answer."""
