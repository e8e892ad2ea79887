"""A conversation's past: a window of whole turns, and a summary of those that have left it. No I/O.

Only a turn changes the history. A summary made in the background is an offer, which a later turn takes up
if it reaches further than the one in hand. Meanwhile code summarises whatever overflows, so no turn waits.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import Field

from router.guards.injection import planted
from router.language.text import shortened
from router.messages import Exchange, Strict

WINDOW_TURNS = 12
SUMMARISE_AT = 8
KEPT_WHOLE = 4
TURN_CHARS = 600
NOTE_CHARS = 160

Point = Literal["goal", "constraint", "problem"]
NoteKind = Point | Literal["asked", "outcome"]
_MOST_NOTES: dict[NoteKind, int] = {"constraint": 4, "goal": 3, "problem": 3, "outcome": 4, "asked": 6}
_MOST_POINTERS = 3


class PastTurn(Strict):
    number: int
    customer: str
    desk: str
    specialists: tuple[str, ...] = ()
    decided: bool = False
    """It settled a proposal, so code worded its reply."""

    @property
    def exchange(self) -> Exchange:
        return Exchange(customer=self.customer, desk=self.desk)


class Note(Strict):
    kind: NoteKind
    text: str = Field(description="The customer's own words, or for an outcome the desk's.")
    turns: tuple[int, ...] = Field(description="The numbers of the latest turns that say so.")
    specialists: tuple[str, ...] = ()


class Recap(Strict):
    through: int = Field(0, description="The last turn that it covers.")
    notes: tuple[Note, ...] = ()


class History(Strict):
    window: tuple[PastTurn, ...] = ()
    recap: Recap = Recap()
    summarised_in: int = 0
    """The last turn after which a model was asked for a summary."""

    def with_offer(self, offer: Recap) -> "History":
        if offer.through <= self.recap.through:
            return self
        window = tuple(turn for turn in self.window if turn.number > offer.through)
        return self.model_copy(update={"window": window, "recap": offer})

    def after(self, turn: PastTurn, *, used_a_model: bool) -> "History":
        """Only a conversation that is reaching a model is worth a model's summary."""
        window, recap = (*self.window, turn), self.recap
        if len(window) > WINDOW_TURNS:
            window, recap = window[-KEPT_WHOLE:], summarised(recap, window[:-KEPT_WHOLE])
        due = used_a_model and len(window) >= SUMMARISE_AT and turn.number - self.summarised_in >= KEPT_WHOLE
        return History(window=window, recap=recap, summarised_in=turn.number if due else self.summarised_in)

    def told_to(self, specialist: str) -> tuple[tuple[Exchange, ...], str]:
        """Its latest turns, and a summary of the rest. It hears nothing of what only other specialists handled."""
        own = [turn for turn in self.window if specialist in turn.specialists][-KEPT_WHOLE:]
        rest = [turn for turn in self.window if turn not in own and _concerns(turn, specialist)]
        notes = [note for note in self.recap.notes if _concerns(note, specialist)]
        told = [note for note in _bounded([*notes, *map(_noted, rest)]) if not planted(note.text)]
        told.sort(key=lambda note: (list(_MOST_NOTES).index(note.kind), -note.turns[-1]))  # a budget cuts the end
        return tuple(turn.exchange for turn in own), "\n".join(map(_line, told))


def summarised(recap: Recap, turns: Sequence[PastTurn], points: Sequence[Note] = ()) -> Recap:
    """A model's points stand in for the plain list of what those turns asked. Outcomes are always code's."""
    plain = [note for note in map(_noted, turns) if not points or note.kind == "outcome"]
    return Recap(through=turns[-1].number, notes=_bounded([*recap.notes, *plain, *points]))


def _line(note: Note) -> str:
    return f"turn {', '.join(map(str, note.turns))}, {note.kind}: {note.text}"


def _noted(turn: PastTurn) -> Note:
    text = shortened(" ".join((turn.desk if turn.decided else turn.customer).split()), NOTE_CHARS)
    kind: NoteKind = "outcome" if turn.decided else "asked"
    return Note(kind=kind, text=text, turns=(turn.number,), specialists=turn.specialists)


def _concerns(past: PastTurn | Note, specialist: str) -> bool:
    return specialist in past.specialists or not past.specialists


def _bounded(notes: Iterable[Note]) -> tuple[Note, ...]:
    """The latest few of each kind, so that small talk cannot push out a constraint. A repeat is one note."""
    merged: dict[tuple[str, tuple[str, ...]], Note] = {}
    for note in notes:
        if same := merged.get((note.text, note.specialists)):
            turns = tuple(sorted({*same.turns, *note.turns}))[-_MOST_POINTERS:]
            note = (same if note.kind == "asked" else note).model_copy(update={"turns": turns})
        merged[note.text, note.specialists] = note
    room, kept = dict(_MOST_NOTES), []
    for note in sorted(merged.values(), key=lambda note: -note.turns[-1]):
        room[note.kind] -= 1
        if room[note.kind] >= 0:
            kept.append(note)
    return tuple(reversed(kept))
