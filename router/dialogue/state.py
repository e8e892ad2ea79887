"""A conversation's working state: typed, small, and all that a turn knows of the ones before it."""

from typing import Literal

from router.core.form import Form
from router.core.proposal import Proposal
from router.dialogue.history import History
from router.messages import Choice, Exchange, Language, Personal, Strict, Values
from router.settings.sections import WriteBurst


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

    def is_routine(self, *, skills_first: bool) -> bool:
        """Say whether a skill is expected to answer it, with no model."""
        return skills_first and self.covered and not self.earlier

    def prefers_skill(self, *, skills_first: bool) -> bool:
        """A skill also goes on with a request that it has begun."""
        return bool(self.asked or self.slots) or self.is_routine(skills_first=skills_first)


class OpenQuestion(Strict):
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


class OpenProposal(Strict):
    proposal: Proposal
    shown_in: int
    doubted: bool = False
    """The customer answered it with something that changed nothing, and may have meant no."""


class Memory(Strict):
    language: Language = "en"
    facts: dict[str, str] = {}
    questions: tuple[OpenQuestion, ...] = ()
    """The latest last."""
    open: tuple[OpenProposal, ...] = ()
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
