"""A conversation is made of submissions, their answers, and the notices that come between them."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from router.core.form import FilledForm, Form
from router.core.proposal import ShownProposal
from router.messages import Identity, Language, Level, Strict, Usage

TurnKind = Literal["message", "confirm", "reject", "approve", "deny"]
RULINGS: tuple[TurnKind, ...] = ("approve", "deny")
"""The turns that an operator starts."""
NoticeKind = Literal["update", "staff", "joined", "left"]


class Submission(Strict):
    """What the gateway puts in a conversation's inbox."""

    kind: TurnKind = "message"
    text: str = ""
    proposal_id: str | None = None
    form: FilledForm | None = None
    """For a message that is a form's answer. `text` then only shows it in the transcript."""
    edits: str | None = None
    """For a press of Edit, the proposal's id."""
    actor: Identity
    idempotency_key: str | None = None
    trace_id: str


class Inbound(Submission):
    """A submission, stamped by Redis as it was accepted."""

    number: int
    seen: int
    """How many turns had finished, and so could have been read, by then. It is 0 if staff have spoken since."""
    accepted_ms: int
    event: int
    for_staff: bool = False
    """An operator had the conversation, so this message is to them."""


class ShownChoice(Strict):
    value: str
    label: str


class Answer(Strict):
    reply: str = ""
    language: Language = "en"
    routes: tuple[str, ...] = ()
    choices: tuple[ShownChoice, ...] = ()
    many: bool = False
    form: Form | None = None
    proposals: tuple[ShownProposal, ...] = ()
    level: Level | None = None
    usage: Usage = Usage()
    silent: bool = False


class Notice(Strict):
    number: int = Field(0, description="It counts a conversation's notices from 1.")
    kind: NoticeKind = Field(
        "update", description="`staff` is an operator's own message. The desk says when one has `joined` or `left`."
    )
    text: str
    after_turn: int
    at: datetime
