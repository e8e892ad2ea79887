"""A conversation's working state: typed, small, and all that a turn knows of the ones before it."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pydantic import ValidationError

from router.core.form import FORM, Form
from router.core.photos import PHOTOS
from router.core.proposal import Confirmed, Proposal
from router.core.tickets import TICKET
from router.dialogue.catalog import Catalog
from router.dialogue.history import History
from router.language.text import clip
from router.messages import MAX_SUMMARY_CHARS, Choice, Exchange, Language, Personal, Strict, Summary, Values
from router.settings.sections import WriteBurst
from router.settings.wording import Wording

QUESTION_SECONDS = 1_800


class Attempts(Strict):
    """A conversation's latest calls of write tools, whether they were proposed or refused."""

    at: tuple[float, ...] = ()
    stopped: bool = False

    def after(self, count: int, now: float, burst: WriteBurst) -> "Attempts":
        """Time does not lift a stop: a person does."""
        at = (*(then for then in self.at if now - then < burst.seconds), *[now] * count)
        return Attempts(stopped=True) if self.stopped or len(at) > burst.attempts else Attempts(at=at)


class Part(Strict):
    """One request in a message, bound for one specialist."""

    text: str
    specialist: str
    intent: str | None = None
    """None when only the specialist is sure."""
    candidates: tuple[str, ...] = ()
    """Labels to offer if nobody can tell what was meant."""
    covered: bool = True
    named: dict[str, str] = {}
    conditional: bool = False
    """It waits for the part before it."""
    afresh: bool = False
    """It is not about the record in focus."""
    request: str = ""
    slots: Values = {}
    asked: str | None = None
    picked: tuple[str, ...] = ()
    corrects: str | None = None
    """The id of the proposal that it amends."""
    earlier: tuple[Exchange, ...] = ()
    otherwise: "Part | None" = None
    """What the text asks for, should it turn out not to be a correction."""
    then: tuple["Part", ...] = ()
    """Conditional parts that wait for this one."""

    @property
    def atypical(self) -> bool:
        """Its intent is sure and it asks nothing more, but its words are unlike the examples."""
        return bool(self.intent and self.candidates and not self.covered)

    def is_routine(self, *, skills_first: bool) -> bool:
        """Say whether a skill is expected to answer it, with no model."""
        return skills_first and self.covered and not self.earlier

    def prefers_skill(self, *, skills_first: bool) -> bool:
        """A skill also goes on with a request that it has begun. The marks of any draft do not show that."""
        return bool(self.asked or self.slots.keys() - {TICKET, PHOTOS}) or self.is_routine(skills_first=skills_first)


class Frame(Strict):
    """A request that is under way, with the question that it waits on."""

    kind: Literal["slot", "intent", "confirm", "reject"]
    text: str
    choices: tuple[Choice, ...] = ()
    many: bool = False
    free: bool = False
    form: Form | None = None
    part: Part | None = None
    """For a slot, the request to resume. For an intent, the words that were unclear."""
    asked_in: int = 0
    """The turn that last asked it, or 0 while it waits behind another question."""
    at: float = 0
    interrupted: bool = False
    """The desk has already come back to it once after an aside."""

    @property
    def label(self) -> str:
        return f"{self.part.specialist}.{self.part.intent}" if self.part else ""

    @property
    def asked(self) -> str | None:
        return self.part.asked if self.part else None

    @property
    def by_a_model(self) -> bool:
        return self.kind == "slot" and self.asked is None

    def resumed(self, **changes: object) -> Part:
        assert self.part is not None
        return self.part.model_copy(update={"text": "", "named": {}, "picked": (), **changes})

    def lapsed(self, now: float) -> bool:
        return now - self.at >= QUESTION_SECONDS


class OpenProposal(Strict):
    proposal: Proposal
    shown_in: int
    doubted: bool = False
    """The customer answered it with something that changed nothing, and may have meant no."""


class Memory(Strict):
    language: Language = "en"
    facts: dict[str, str] = {}
    questions: tuple[Frame, ...] = ()
    """This is the stack of frames, with the latest last."""
    open: tuple[OpenProposal, ...] = ()
    declined: Proposal | None = None
    """The last message declined this, so a value that comes next may be its correction."""
    misses: int = 0
    """So many messages in a row were not understood."""
    versions: dict[str, str] = {}
    writes: Attempts = Attempts()
    last_label: str | None = None
    history: History = History()
    listed: tuple[str, ...] = ()
    """The ids of the list that the customer last saw, which "the second one" counts in."""
    personal: tuple[Personal, ...] = ()
    """The names and addresses that have come up, to be masked from now on."""

    @property
    def last_exchange(self) -> Exchange | None:
        return self.history.window[-1].exchange if self.history.window else None


@dataclass(frozen=True)
class Situation:
    """This is the state as one message finds it."""

    memory: Memory
    catalog: Catalog
    wording: Wording
    language: Language = "en"
    number: int = 1
    """This is the message's turn."""
    seen: int = 0
    """So many turns had finished when it was accepted."""
    confirmed: tuple[Confirmed, ...] = ()

    @property
    def asked(self) -> Frame | None:
        """This is the frame whose question the last reply put."""
        last = self.memory.questions[-1] if self.memory.questions else None
        return last if last and last.asked_in == self.number - 1 else None

    @property
    def asked_slot(self) -> Frame | None:
        """This is that frame, if its question is for a slot."""
        return frame if (frame := self.asked) and frame.kind == "slot" else None

    @property
    def shown(self) -> tuple[Proposal, ...]:
        return tuple(entry.proposal for entry in self.memory.open if entry.shown_in == self.number - 1)

    def just_shown(self, entry: OpenProposal) -> bool:
        """Whether the last reply showed it, and did so before this message was accepted."""
        return entry.shown_in == self.number - 1 <= self.seen

    @property
    def unsettled(self) -> tuple[Confirmed, ...]:
        return tuple(e for e in self.confirmed if e.standing.state in ("awaiting_approval", "executing", "unknown"))

    @property
    def withdrawable(self) -> list[Proposal]:
        """A no can still stop the open proposals, and those of this conversation that wait for staff."""
        waiting = [e.proposal for e in self.confirmed if e.number and e.standing.state == "awaiting_approval"]
        return [*(entry.proposal for entry in self.memory.open), *waiting]


def frame_for(part: Part, summary: Summary) -> Frame:
    """Return the frame that waits for the answer to a specialist's question. A form that cannot be read is left out."""
    question = summary.question
    assert question is not None
    request, slots, form = part.request or clip(part.text, MAX_SUMMARY_CHARS), dict(summary.slots), None
    with suppress(ValidationError):
        form = Form.model_validate(slots.pop(FORM, None)).model_copy(update={"id": secrets.token_hex(8)})
    exchange = Exchange(customer=clip(part.text or request, MAX_SUMMARY_CHARS), desk=summary.text)
    update = {"request": request, "slots": slots, "asked": question.slot, "picked": (), "corrects": None}
    waiting = part.model_copy(update=update | {"earlier": (*part.earlier[-5:], exchange), "otherwise": None})
    choices, many, free = question.choices, question.many, question.free
    return Frame(kind="slot", text=summary.text, choices=choices, many=many, free=free, form=form, part=waiting)
