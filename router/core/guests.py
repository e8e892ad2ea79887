"""A guest is a visitor without the shop's token. A mailed code opens one order to one of their conversations.

The order travels as a role, which the gateway adds to that conversation's turns and takes out of every token.
"""

from router.messages import Identity

GUEST = "desk-guest:"
"""What a guest's id begins with. `store/lua/prelude.lua` spells this too."""
ORDER_ROLE = "guest-order:"


def is_guest(customer: str) -> bool:
    return customer.startswith(GUEST)


def with_order(identity: Identity, order_id: str) -> Identity:
    return Identity(customer=identity.customer, roles=(ORDER_ROLE + order_id,))


def guest_order(identity: Identity) -> str | None:
    """The order that this guest has proved to be theirs."""
    granted = (role.removeprefix(ORDER_ROLE) for role in identity.roles if role.startswith(ORDER_ROLE))
    return next(granted, None) if is_guest(identity.customer) else None
