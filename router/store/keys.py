"""Names in Redis, and the ids that lead to them. A turn's or proposal's id begins with its conversation's.

The scripts in `lua/` spell some of these names too.
"""

import re
import secrets

FORMAT = "sd:format"
NEWS = "sd:news"
DUE = "sd:due"
UNSETTLED = "sd:unsettled"
APPROVALS = "sd:approvals"
SWITCHES = "sd:switches"
ERASURES = "sd:erasures"

_CONVERSATION = re.compile(r"c[0-9a-f]{24}")
_TURN = re.compile(rf"({_CONVERSATION.pattern})-t([1-9][0-9]{{0,8}})")
_PROPOSAL = re.compile(rf"({_CONVERSATION.pattern})-p[0-9a-f]{{12}}")


def conversation(conversation_id: str) -> str:
    return f"sd:c:{conversation_id}"


def events(conversation_id: str) -> str:
    return f"sd:c:{conversation_id}:events"


def conversations_of(customer: str) -> str:
    return f"sd:customer:{customer}"


def facts_of(customer: str) -> str:
    """`lua/claim.lua` spells this too."""
    return f"sd:facts:{customer}"


def erased_facts_of(customer: str) -> str:
    return f"sd:erased:{customer}"


def new_conversation_id() -> str:
    return f"c{secrets.token_hex(12)}"


def new_proposal_id(conversation_id: str) -> str:
    return f"{conversation_id}-p{secrets.token_hex(6)}"


def turn_id(conversation_id: str, number: int) -> str:
    return f"{conversation_id}-t{number}"


def is_conversation_id(text: str) -> bool:
    return _CONVERSATION.fullmatch(text) is not None


def split_turn_id(text: str) -> tuple[str, int] | None:
    match = _TURN.fullmatch(text)
    return (match[1], int(match[2])) if match else None


def conversation_of_proposal(proposal_id: str) -> str:
    """Empty for a malformed id."""
    match = _PROPOSAL.fullmatch(proposal_id)
    return match[1] if match else ""
