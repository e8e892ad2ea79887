"""What a message can be understood as, and what carrying out one such step yields."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from router.classifier import HUMAN, OUT_OF_SCOPE
from router.classifier.labels import route_of
from router.core.proposal import Confirmed, Proposal
from router.dialogue.state import Frame, Memory, Part
from router.messages import Level, Text, Usage, Values

Decision = Literal["confirm", "reject", "approve", "deny"]


@dataclass(frozen=True, slots=True)
class Say:
    """The desk answers by itself."""

    text: Text
    request: str = ""
    asks: Frame | None = None


@dataclass(frozen=True, slots=True)
class TaughtAnswer:
    """An operator wrote it. It is plain text, and no template."""

    answer: str
    asks: Frame | None = None
    """This question was open, and is put again."""


@dataclass(frozen=True, slots=True)
class Unsure:
    text: str
    candidates: tuple[str, ...]
    named: dict[str, str]
    specialist: str | None = None
    """Set when only the intent is in doubt."""
    best: str = OUT_OF_SCOPE
    second_thought: bool = False
    """A later clause may take the request back."""


@dataclass(frozen=True, slots=True)
class OutOfScope:
    text: str


@dataclass(frozen=True, slots=True)
class HandOff:
    pass


@dataclass(frozen=True, slots=True)
class Decide:
    proposal_id: str
    decision: Decision


@dataclass(frozen=True, slots=True)
class ShowAgain:
    """The message could be a yes, but not one that may count."""

    proposals: tuple[Proposal, ...]
    doubted: bool = False
    """The message may have meant no, so from now on "ok" is not enough."""


@dataclass(frozen=True, slots=True)
class Report:
    """The desk says how confirmed requests stand."""

    requests: tuple[Confirmed, ...]


Step = Part | Say | TaughtAnswer | Unsure | OutOfScope | HandOff | Decide | ShowAgain | Report


@dataclass(frozen=True, slots=True)
class Plan:
    steps: tuple[Step, ...]
    state: Memory
    """This is the conversation's state once the message is understood, and before its steps are carried out."""
    closes: Frame | None = None
    """The question that the message answers or drops."""
    keeps_language: bool = False
    amends: bool = False
    """The message says that it corrects the last proposal, and does not only follow it."""


@dataclass
class Result:
    text: str = ""
    route: str | None = None
    label: str | None = None
    succeeded: bool = True
    missed: bool = False
    """The message was not understood."""
    question: Frame | None = None
    proposed: list[Proposal] = field(default_factory=list)
    shown_again: list[Proposal] = field(default_factory=list)
    doubted: bool = False
    """What it shows needs a firm yes."""
    superseded: list[str] = field(default_factory=list)
    closed: str | None = None
    """A proposal that is no longer pending."""
    told: str | None = None
    reopened: str | None = None
    facts: dict[str, str] = field(default_factory=dict)
    version: str | None = None
    usage: Usage = field(default_factory=Usage)
    level: Level | None = None


def label_of(part: Part) -> str:
    return f"{part.specialist}.{part.intent}" if part.intent else part.specialist


def routing_of(steps: Iterable[Step]) -> Values:
    """The routes and intents that the steps go to. An unsure step counts as its best guess."""
    labels: list[str] = []
    for step in steps:
        match step:
            case Part():
                labels += map(label_of, (step, *step.then))
            case Unsure():
                labels.append(step.best)
            case Say(asks=Frame(kind="intent", choices=(offer,))):
                labels.append(offer.value)
            case OutOfScope():
                labels.append(OUT_OF_SCOPE)
            case HandOff():
                labels.append(HUMAN)
    routes = [route_of(label) for label in labels]
    return {
        "routes": [*dict.fromkeys(routes)],
        "intents": [label.partition(".")[2] for label in labels if "." in label],
    }


def for_staff(steps: list[Step]) -> list[Step]:
    """At `human`, a message's requests become one handoff. Decisions on proposals and small talk go on as ever."""
    kept: list[Step] = []
    wanted = False
    for step in steps:
        offers = isinstance(step, Say) and step.asks is not None and step.asks.kind in ("intent", "slot")
        if offers or isinstance(step, Part | TaughtAnswer | Unsure | OutOfScope | HandOff):
            wanted = True
        else:
            kept.append(step)
        if isinstance(step, Part) and step.corrects:  # what the customer has corrected must not stay confirmable
            kept.append(Decide(step.corrects, "reject"))
    return [*kept, HandOff()] if wanted else kept
