"""Having a model pick out what is worth keeping: standing preferences, and a summary of old turns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import structlog
from pydantic import BaseModel, Field, field_validator

from router.dialogue.history import KEPT_WHOLE, NOTE_CHARS, History, Note, PastTurn, Point, Recap, summarised
from router.errors import ModelError
from router.guards.injection import FENCE_RULE, fenced, planted
from router.guards.masking import Masker
from router.language.lexicon import current_vocabulary, pattern, per_vocabulary
from router.language.text import fold, shortened
from router.levels.budget import Meter
from router.memory.facts import PREFERENCE
from router.messages import FactCard, Text
from router.models.completion import Prompt

if TYPE_CHECKING:
    from router.models.client import Models

log = structlog.get_logger()


_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|(?<=[。！？\n])")
_SHORTEST_QUOTE = 3

_CUE = pattern("memory.cue")
_NOT_KEPT = pattern("memory.not_kept")
_READ_CHARS = 2_000
_PREFERENCE_INSTRUCTIONS = (
    "Does the shop customer state a lasting preference, one that holds beyond this order? Copy their exact words, and "
    "give each a topic: %s. Usually there is none. Answer only JSON like "
    '{"preferences": [{"topic": "%s", "quote": "…"}]}. ' + FENCE_RULE
)

_SUMMARY_INSTRUCTIONS = (
    "These are turns from a shop's customer service. Pick what a colleague taking over must know: the customer's "
    "goals, constraints (dates, conditions, things not to do) and problems. Copy the customer's exact words, and "
    'give at most six. Answer only JSON like {"points": [{"kind": "goal", "turn": 3, "quote": "…"}]}. ' + FENCE_RULE
)


def says(text: str, words: str) -> bool:
    """Case, width, spacing and punctuation aside."""
    return bool(wanted := _squashed(words)) and wanted in _squashed(text)


def sentence_with(quote: str, text: str) -> str | None:
    """The whole sentence, so that a quotation cannot drop its "not". None if the text has no such words."""
    if len(_squashed(quote)) < _SHORTEST_QUOTE:
        return None
    return next((part.strip() for part in (*_SENTENCE_END.split(text), text) if says(part, quote)), None)


def _squashed(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text)).casefold()


@per_vocabulary
def _topics() -> dict[str, Text]:
    """Return the title of each topic on which the vocabulary keeps a preference."""
    tables = {language: entries["preferences"] for language, entries in current_vocabulary().items()}
    topics = dict.fromkeys(topic for table in tables.values() for topic in table)
    return {topic: Text(**{language: table.get(topic, "") for language, table in tables.items()}) for topic in topics}


def preference_cards() -> dict[str, FactCard]:
    return {PREFERENCE + topic: FactCard(title=title) for topic, title in _topics().items()}


class Stated(BaseModel):
    topic: str = Field(json_schema_extra=lambda schema: schema.update(enum=list(_topics())))
    quote: str

    @field_validator("topic")
    @classmethod
    def _is_listed(cls, topic: str) -> str:
        if topic not in _topics():
            raise ValueError(f"the topic must be one of {', '.join(_topics())}")
        return topic


class Preferences(BaseModel):
    preferences: list[Stated] = Field(max_length=12)


def may_state_one(text: str) -> bool:
    return bool(_topics()) and _CUE.search(fold(text[:_READ_CHARS])) is not None


async def extract(text: str, models: "Models", masker: Masker, meter: Meter, deadline: float) -> dict[str, str]:
    """By fact name. Raises `ModelError`."""
    text, topics = shortened(text, _READ_CHARS), list(_topics())
    example = topics[min(1, len(topics) - 1)]
    messages = [
        {"role": "system", "content": _PREFERENCE_INSTRUCTIONS % (", ".join(topics), example)},
        {"role": "user", "content": fenced("memory", text)},
    ]
    answer = await models.ask_for(Preferences, Prompt("extract", messages, masker), meter, deadline)
    return worth_keeping(answer.preferences, text, masker)


def worth_keeping(stated: Iterable[Stated], text: str, masker: Masker) -> dict[str, str]:
    """The customer's own sentences, less any that is personal, sensitive, about one order, or an order to the desk."""
    said = {PREFERENCE + each.topic: sentence_with(each.quote, text) for each in stated}
    return {n: s for n, s in said.items() if s and not (masker.mask(s) != s or _NOT_KEPT.search(fold(s)) or planted(s))}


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
    messages = [
        {"role": "system", "content": _SUMMARY_INSTRUCTIONS},
        {"role": "user", "content": fenced("memory", text)},
    ]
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
