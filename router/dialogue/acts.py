"""What a customer can do with a message. A reader yields these, and the reducer applies them to the state."""

from dataclasses import dataclass, field
from typing import Literal

from router.core.form import FormValues
from router.core.proposal import Confirmed, Proposal
from router.dialogue.state import Frame
from router.dialogue.steps import OutOfScope, Unsure

ChatKind = Literal[
    "greeting", "thanks", "farewell", "help", "robot", "what_is_kept", "wordless", "take_your_time", "why_asked",
    "anger", "other_language", "nothing_open", "left_alone", "form_closed", "why_denied",
]  # fmt: skip
"""Each is also the name of the sentence that answers it."""


@dataclass(frozen=True, slots=True)
class Request:
    label: str
    text: str
    """These are the words that carry the request. Items and values are taken from them first."""
    context: str = ""
    """These are the same words with their background, if they have any."""
    named: dict[str, str] = field(default_factory=dict)
    covered: bool = True
    """It asks nothing beyond what the intent's skill answers."""
    conditional: bool = False
    how_to: bool = False
    """It asks how the thing is done, and not yet for it to be done."""
    afresh: bool = False
    """It is not about the record in focus."""
    mistyped: str = ""
    candidates: tuple[str, ...] = ()
    """These are the best labels, when unusual words are all that keeps it from being covered."""


@dataclass(frozen=True, slots=True)
class Inform:
    """Words answer a frame's question."""

    frame: Frame
    text: str
    named: dict[str, str] = field(default_factory=dict)
    resumes: bool = False
    """They take the frame's request up again, and need not hold what it asked for."""
    otherwise: Request | None = None
    """This is what they ask for, should they turn out to hold no answer."""


@dataclass(frozen=True, slots=True)
class Select:
    frame: Frame
    values: tuple[str, ...]
    text: str = ""
    named: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Submit:
    frame: Frame
    values: FormValues


@dataclass(frozen=True, slots=True)
class Correct:
    proposal: Proposal
    text: str = ""
    named: dict[str, str] = field(default_factory=dict)
    explicit: bool = True
    """The message says that it corrects the proposal, and does not only follow it."""
    otherwise: Request | None = None
    wants_form: bool = False
    """If it changes nothing, the customer is shown the proposal's form."""


@dataclass(frozen=True, slots=True)
class Affirm:
    """This is consent. Only `dialogue.verdicts.consent_to` makes one, and no model can."""

    proposals: tuple[Proposal, ...]


@dataclass(frozen=True, slots=True)
class Hedge:
    """The message could be a yes, but not one that may count."""

    proposals: tuple[Proposal, ...]
    doubted: bool = True


@dataclass(frozen=True, slots=True)
class Decline:
    proposals: tuple[Proposal, ...]


@dataclass(frozen=True, slots=True)
class Ambiguous:
    """A yes or a no does not say which of these it is for."""

    proposals: tuple[Proposal, ...]
    decision: Literal["confirm", "reject"]


@dataclass(frozen=True, slots=True)
class Retract:
    """The customer drops a request that has not become a proposal."""

    frame: Frame


@dataclass(frozen=True, slots=True)
class Inquire:
    requests: tuple[Confirmed, ...]


@dataclass(frozen=True, slots=True)
class Chat:
    kind: ChatKind
    frame: Frame | None = None
    """Its question is put again."""


@dataclass(frozen=True, slots=True)
class Person:
    pass


Act = (
    Request | Inform | Select | Submit | Correct | Affirm | Hedge | Decline | Ambiguous | Retract | Inquire | Chat
    | Person | Unsure | OutOfScope
)  # fmt: skip
