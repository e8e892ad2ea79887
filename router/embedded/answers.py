"""What an embedded specialist gives its caller."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, Literal, TypeVar

from router.messages import Language, Question, Usage, Values
from router.store.memory import Part

Output = TypeVar("Output", covariant=True)
Status = Literal[
    "done", "needs_input", "proposed", "refused", "failed", "handoff", "unclear", "needs_approval", "unknown"
]


@dataclass(frozen=True, slots=True)
class Proposal:
    """A write that has not been made. Editing `arguments` changes nothing: the specialist keeps its own copy."""

    id: str
    tool: str
    arguments: Values
    text: str
    expires_at: datetime
    needs_approval: bool


@dataclass(frozen=True, slots=True)
class Carried:
    """What the next message needs of this one."""

    customer: str
    language: Language
    facts: dict[str, str] = field(default_factory=dict)
    question: Question | None = None
    waiting: Part | None = None


@dataclass(frozen=True, slots=True)
class Answer(Generic[Output]):
    status: Status
    text: str
    """For the customer, in their language. It includes the text of each proposal."""
    _carried: Carried = field(repr=False)
    choices: tuple[str, ...] = ()
    proposals: tuple[Proposal, ...] = ()
    output: Output | None = None
    usage: Usage = field(default_factory=Usage)
