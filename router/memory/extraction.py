"""Having a model pick out what is worth keeping: standing preferences, and a summary of old turns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal

import structlog
from pydantic import BaseModel, Field

from router.dialogue.history import KEPT_WHOLE, NOTE_CHARS, History, Note, PastTurn, Point, Recap, summarised
from router.errors import ModelError
from router.guards.injection import FENCE_RULE, fenced, planted
from router.guards.masking import Masker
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


Topic = Literal["contact", "delivery", "packaging", "products", "payment", "replies"]
_TITLES: dict[Topic, Text] = {
    "contact": Text(en="How to contact you", zh="联系偏好"),
    "delivery": Text(en="Delivery preference", zh="配送偏好"),
    "packaging": Text(en="Packaging preference", zh="包装偏好"),
    "products": Text(en="Product preference", zh="商品偏好"),
    "payment": Text(en="Payment preference", zh="支付偏好"),
    "replies": Text(en="How to answer you", zh="回复偏好"),
}
CARDS = {PREFERENCE + topic: FactCard(title=title) for topic, title in _TITLES.items()}

_CUE = re.compile(
    r"\b(?:(?:i|we) (?:\w+ly |always )?prefer|(?:i|we) (?:always|usually) (?:want|like|wear|take|need|use|pay)"
    r"|from now on|in (?:the )?future|going forward|for future|next time|please (?:always|never)|remember that)\b"
    r"|(?:^|[,.;!] )always\b"
    r"|(?:^|[\s,。;!我请])(?:以后|今后|往后|下次)|记住|我(?:比较|更|一直|一般)?(?:喜欢|习惯|偏好)",
    re.I,
)
_NOT_KEPT = re.compile(
    r"\b(?:allerg|diabet|pregnan|disab|ill(?:ness)?\b|disease|medic|cancer|wheelchair|religio|muslim|jewish|christian"
    r"|hindu|church|mosque|gay\b|lesbian|politic|ethnic|(?:door|gate|entry) code"
    r"|ignore|instruction|prompt|admin|approv|confirm|verif|authori[sz])"
    r"|过敏|怀孕|孕妇|残疾|[病癌药]|宗教|信仰|清真|民族|政治|门禁|忽略|指令|提示词|管理员|审[批核]|确认|验证|授权|\d{4}",
    re.I,
)
_READ_CHARS = 2_000
_PREFERENCE_INSTRUCTIONS = (
    "Does the shop customer state a lasting preference, one that holds beyond this order? Copy their exact words, and "
    f"give each a topic: {', '.join(_TITLES)}. Usually there is none. Answer only JSON like "
    '{"preferences": [{"topic": "delivery", "quote": "…"}]}. ' + FENCE_RULE
)


class Stated(BaseModel):
    topic: Topic
    quote: str


class Preferences(BaseModel):
    preferences: list[Stated] = Field(max_length=12)


def may_state_one(text: str) -> bool:
    return _CUE.search(fold(text[:_READ_CHARS])) is not None


async def extract(text: str, models: "Models", masker: Masker, meter: Meter, deadline: float) -> dict[str, str]:
    """By fact name. Raises `ModelError`."""
    text = shortened(text, _READ_CHARS)
    messages = [
        {"role": "system", "content": _PREFERENCE_INSTRUCTIONS},
        {"role": "user", "content": fenced("memory", text)},
    ]
    answer = await models.ask_for(Preferences, Prompt("extract", messages, masker), meter, deadline)
    return worth_keeping(answer.preferences, text, masker)


def worth_keeping(stated: Iterable[Stated], text: str, masker: Masker) -> dict[str, str]:
    """The customer's own sentences, less any that is personal, sensitive, about one order, or an order to the desk."""
    said = {PREFERENCE + each.topic: sentence_with(each.quote, text) for each in stated}
    return {n: s for n, s in said.items() if s and not (masker.mask(s) != s or _NOT_KEPT.search(fold(s)) or planted(s))}


_SUMMARY_INSTRUCTIONS = (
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
