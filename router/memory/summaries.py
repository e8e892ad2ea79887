"""Having the medium model pick what matters out of the turns that are about to leave the window."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import structlog
from pydantic import BaseModel, Field

from router.errors import ModelError
from router.guards.fences import FENCE_RULE, fenced
from router.guards.masking import Masker
from router.memory.history import KEPT_WHOLE, NOTE_CHARS, History, Note, PastTurn, Point, Recap, summarised
from router.memory.quoting import sentence_with, shortened
from router.models.budget import Meter
from router.models.completion import Prompt

if TYPE_CHECKING:
    from router.models.client import Models

log = structlog.get_logger()

_INSTRUCTIONS = (
    "These are turns from a shop's customer service. Pick what a colleague taking over must know: the customer's "
    "goals, constraints (dates, conditions, things not to do) and problems. Copy the customer's exact words, and "
    'give at most six. Answer only JSON like {"points": [{"kind": "goal", "turn": 3, "quote": "…"}]}. ' + FENCE_RULE
)


class Picked(BaseModel):
    kind: Point
    turn: int
    quote: str


class Points(BaseModel):
    points: list[Picked] = Field(max_length=24)


async def summarise(history: History, models: "Models", masker: Masker, meter: Meter, deadline: float) -> Recap:
    """Code's own summary if the model fails, or picks nothing that was said."""
    turns = history.window[:-KEPT_WHOLE]
    asked = [(note.turns[-1], note) for note in history.recap.notes if note.kind == "asked"]
    older = [PastTurn(number=n, customer=note.text, desk="", specialists=note.specialists) for n, note in asked]
    text = "\n".join(f"turn {t.number}\ncustomer: {t.customer}\ndesk: {t.desk}" for t in (*older, *turns))
    messages = [{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": fenced("memory", text)}]
    try:
        picked = (await models.ask_for(Points, Prompt("summarise", messages, masker), meter, deadline)).points
    except ModelError as error:
        log.warning("code made a summary in the model's place", cause=str(error))
        picked = []
    return summarised(history.recap, turns, list(borne_out(picked, [*older, *turns])))


def borne_out(picked: Sequence[Picked], turns: Sequence[PastTurn]) -> Iterator[Note]:
    by_number = {turn.number: turn for turn in turns}
    for point in picked:
        if (turn := by_number.get(point.turn)) and (said := sentence_with(point.quote, turn.customer)):
            text = shortened(" ".join(said.split()), NOTE_CHARS)
            yield Note(kind=point.kind, text=text, turns=(turn.number,), specialists=turn.specialists)
