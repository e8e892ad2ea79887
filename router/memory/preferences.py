"""Standing preferences, which the small model picks out of a message that sounds as if it states one."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field

from router.guards.fences import FENCE_RULE, fenced
from router.guards.injection import planted
from router.guards.masking import Masker
from router.language.text import fold
from router.memory.facts import PREFERENCE
from router.memory.quoting import sentence_with, shortened
from router.messages import FactCard, Text
from router.models.budget import Meter
from router.models.completion import Prompt

if TYPE_CHECKING:
    from router.models.client import Models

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
_INSTRUCTIONS = (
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
    messages = [{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": fenced("memory", text)}]
    answer = await models.ask_for(Preferences, Prompt("extract", messages, masker), meter, deadline)
    return worth_keeping(answer.preferences, text, masker)


def worth_keeping(stated: Iterable[Stated], text: str, masker: Masker) -> dict[str, str]:
    """The customer's own sentences, less any that is personal, sensitive, about one order, or an order to the desk."""
    said = {PREFERENCE + each.topic: sentence_with(each.quote, text) for each in stated}
    return {n: s for n, s in said.items() if s and not (masker.mask(s) != s or _NOT_KEPT.search(fold(s)) or planted(s))}
