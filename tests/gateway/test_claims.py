"""Identity providers each put the customer, the roles and the audience in claims of their own."""

import time

import jwt
import pytest

from router.gateway.auth import Verifier, issue_token
from router.gateway.problems import Problem
from router.messages import Identity
from router.settings import Settings

SECRET = "s" * 32
STANDARD = {"sub": "u1", "iss": "switchdesk", "aud": "switchdesk"}
COGNITO = {"jwt_roles_claim": "cognito:groups", "jwt_audience_claim": "client_id", "jwt_customer_claim": "custom:id"}


async def identity(settings, claims):
    claims = {name: value for name, value in (STANDARD | claims).items() if value is not None}
    token = jwt.encode(claims | {"exp": int(time.time()) + 60}, SECRET)
    return (await Verifier(Settings(jwt_secret=SECRET, **settings)).caller(token)).identity


@pytest.mark.parametrize(
    ("settings", "claims", "customer"),
    [
        ({"jwt_roles_claim": "https://shop.example/roles"}, {"https://shop.example/roles": ["operator"]}, "u1"),
        ({"jwt_roles_claim": "realm_access.roles"}, {"realm_access": {"roles": ["operator"]}}, "u1"),
        ({"jwt_roles_claim": "access.desk.example.roles"}, {"access": {"desk.example": {"roles": "operator"}}}, "u1"),
        (COGNITO, {"aud": None, "client_id": "switchdesk", "cognito:groups": ["operator"], "custom:id": 42}, "42"),
    ],
)
async def test_a_providers_token_makes_an_operator_and_so_does_the_desks_own(settings, claims, customer):
    assert await identity(settings, claims) == Identity(customer=customer, roles=("operator",))
    own = Settings(jwt_secret=SECRET, **settings)
    caller = await Verifier(own).caller(issue_token(own, "ann", ("operator",), 60))
    assert caller.identity == Identity(customer="ann", roles=("operator",))


async def test_only_the_named_claim_gives_roles():
    assert (await identity({"jwt_roles_claim": "realm_access.roles"}, {"roles": ["operator"]})).roles == ()


@pytest.mark.parametrize(
    ("settings", "claims"),
    [
        (COGNITO, {"custom:id": "c"}),
        (COGNITO, {"custom:id": "c", "client_id": "switchdesk-other"}),
        (COGNITO, {"client_id": "switchdesk"}),
        ({}, {"aud": None}),
        ({}, {"roles": {"operator": False}}),
        ({}, {"sub": "desk-guest:1"}),
    ],
)
async def test_a_token_without_its_audience_or_a_customer_of_the_shops_is_refused(settings, claims):
    with pytest.raises(Problem) as refused:
        await identity(settings, claims)
    assert refused.value.document.code == "bad_token"


async def test_no_token_can_grant_a_guests_order():
    assert (await identity({}, {"roles": ["vip", "guest-order:SO-10086"]})).roles == ("vip",)
