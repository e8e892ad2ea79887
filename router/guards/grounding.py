"""Checks on a model's prose before a customer sees it: that its facts have a source, and that it gives nothing away.

Ids, amounts, dates and links must come from tool results. The screen for claims that something
was done is a list of phrasings, and so best effort: what keeps writes safe is that no model makes one.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

from router.guards.injection import planted
from router.guards.personal import by_shape
from router.language.text import HAN, fold

_LINK = re.compile(
    r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?:https?://|www\.|(?<![\w.-])(?=[\w.-]+\.(?:com|net|org|cn|io|co|app|shop)\b))[\w.~:/?#@!$&+,;=%-]*[\w/=]",
    re.A | re.I,
)
_ID = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]+[-_]?\d{3}[A-Za-z0-9]*")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_COUNTS = {Decimal(count) for count in range(11)}
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.+-]+)?")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|o?ber)?\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?(?!\d)"
_DATES = [
    re.compile(pattern, re.I)
    for pattern in (
        r"\d{4}[-/](?P<month>\d{1,2})[-/](?P<day>\d{1,2})",
        r"(?P<month>\d{1,2})\s*月\s*(?P<day>\d{1,2})",
        rf"\b{_MONTH} {_DAY}",
        rf"\b{_DAY} (?:of )?{_MONTH}",
    )
]
_MONEY = re.compile(
    r"[$¥￥€£]\s*(\d[\d,]*(?:\.\d+)?)|(\d[\d,]{0,24}(?:\.\d+)?)\s*(?:元|块|yuan|dollars?|usd|cny|rmb|%)", re.I
)
_MONEY_IN_WORDS = re.compile(
    r"[一二两三四五六七八九十百千万](?:元|块钱)|(?:ten|ty|hundred|thousand) (?:yuan|dollars)", re.I
)
_LIST_MARK = re.compile(r"^[^\S\n]*\d{1,2}[.)]\s", re.M)
_OWN_DEED = re.compile(
    r"\b(?:i|we)(?:'ve| have|'ll| will|'m| am)?(?: (?:just|now|already|also|successfully|gone ahead and))* "
    r"(?!(?:looked|checked|need|noticed|searched|reviewed|missed|tried|located|verified|pleased|shipped|received)\b)"
    r"(?:\w+ed|sent|resent|made|put|set|given|paid|refund\w*|cancel\w*|process\w*|issu\w+)\b"
    r"|\b(?:all|it'?s|that'?s) (?:done|set|sorted)\b|^\W*done\b"
    r"|\bsuccessfully\b(?! delivered)(?<!delivered successfully)"
    r"|(?:已经?|马上|这就)(?:成功)?[为帮给替][您你](?![查找看]|核[实对])|[为帮给替][您你](?![查找看]|核[实对])[^，。,.]{1,12}了"
    r"|我们?已(?!经?(?:[为帮给替][您你])?(?:[查找看]|核[实对]|了解|收到|发货))|办好了|办理完成",
    re.I,
)
_STATES = {
    "shipped|delivered": r"(?:has|have|been|is|was|were|we|'s|'ve|already) shipped|已经?发货",
    "delivered": r"(?:been|is|was|were|now|successfully) delivered|已经?(?:成功)?(?:送达|签收)",
    "cancell?ed": r"(?:been|is|was|now) cancell?ed|已经?(?:被|成功)?取消|取消成功",
    "refund": r"(?:been|is|was|were|now) refunded|refund (?:\w+ ){0,4}(?:issued|processed|sent|approved)"
    r"|已经?退[款回还]|退款成功",
    "return": r"return (?:\w+ ){0,4}(?:approved|accepted|created|submitted)|退货(?:申请)?(?:已|成功)",
    "chang|modif|updat": r"(?:been|is|was|now) (?:changed|updated|modified)|已经?(?:修改|更改|更新)|修改成功",
    "resen[dt]": r"(?:been|was) re-?sent|已经?重新?发",
}
# "has not been cancelled" and "once it is cancelled" claim nothing.
_NO_CLAIM = re.compile(
    r"(?:(?:\bnot|n't|\bnever)(?: yet)? |\b(?:if|once|until|unless|whether)\b[^,.;:!?\n]{0,40}"
    r"|(?:如果|若|一旦|是否)[^,。;:!?\n]{0,15}|[未没]有?)\Z",
    re.I,
)


def ungrounded(prose: str, evidence: str, typed: str) -> str | None:
    """Why the prose may not be shown, or None. `evidence` is the tool results, and `typed` the customer's words."""
    # Links are found before folding, while Chinese punctuation still ends them.
    if links := set(_LINK.findall(prose)):
        own_addresses = {link for link in _LINK.findall(typed) if "@" in link and "/" not in link}
        if not links <= set(_LINK.findall(evidence)) | own_addresses:
            return "it has a link or address that no tool returned"
        prose = _LINK.sub(" ", prose)
    prose, evidence = _LIST_MARK.sub("", fold(prose)), fold(evidence)
    if _OWN_DEED.search(prose):
        return "it claims to have done something"
    for stem, claim in _STATES.items():
        starts = (found.start() for found in re.finditer(claim, prose, re.I))
        claimed = any(not _NO_CLAIM.search(prose, max(start - 60, 0), start) for start in starts)
        # The state is a field's value, or names a field that is true or holds a date.
        if claimed and not re.search(
            rf':\s*"[a-z_ ]*(?:{stem})|"(?:is_)?(?:{stem})\w*":\s*(?:true|"\d{{4}}-)', evidence, re.I
        ):
            return "it claims a state that no tool result shows"
    known_ids = {_plain(found) for found in _ID.findall(f"{evidence} {fold(typed)}")}
    if any(_plain(found) not in known_ids for found in _ID.findall(prose)):
        return "it has an id that no tool returned"
    prose = _ID.sub(" ", prose)
    days = {(int(month), int(day)) for _, month, day in _ISO_DATE.findall(evidence)}
    for pattern in _DATES:
        for date in pattern.finditer(prose):
            month = int(date["month"]) if "month" in pattern.groupindex else _MONTHS.index(date["name"].lower()) + 1
            if (month, int(date["day"])) not in days and date[0] not in evidence:
                return "it has a date that no tool returned"
    named = _numbers(" ".join(a or b for a, b in _MONEY.findall(prose)))
    if _MONEY_IN_WORDS.search(prose) or (named and not named <= _amounts(evidence)):
        return "it has an amount that no tool returned"
    # Small whole numbers are counts ("your 2 items"); long ones that the customer typed are ids.
    numbers = _numbers(prose) - _COUNTS
    if numbers and not numbers <= _numbers(evidence) | _numbers(" ".join(re.findall(r"\d{5,}", typed))):
        return "it has a number that no tool returned"
    return None


def _amounts(evidence: str) -> set[Decimal]:
    return _numbers(_MOMENT.sub(" ", _ID.sub(" ", _LINK.sub(" ", evidence))))


def _plain(identifier: str) -> str:
    return re.sub(r"[-_]", "", identifier).upper()


def _numbers(text: str) -> set[Decimal]:
    return {Decimal(number.replace(",", "")) for number in _NUMBER.findall(text)}


# A model may change a placeholder's brackets or case, and then it was not restored.
_PLACEHOLDER = re.compile(
    r"(?<![A-Za-z0-9_])(?:NAME|ADDRESS|PHONE|EMAIL|CARD|ID|SECRET|TEXT)\\?_\d{1,6}(?![A-Za-z0-9])"
    r"|(?i:[\[【<{](?:name|address|phone|email|card|id|secret|text)[ _-]?\d{0,6}[\]】>}])"
)
_NOT_A_LETTER = re.compile(r"[\W_]+")
_HAN = re.compile(f"[{HAN}]")
_ANY_LINK = re.compile(r"https?://\S*")
_QUOTE = 80
"""Letters in a row. One sentence of a shop's instructions may be policy that a customer should hear."""


def leak(prose: str, *, prompts: Iterable[str], sources: str) -> str | None:
    """Why the prose may not be shown, or None. `sources` is the tool results and the customer's own words."""
    folded = fold(prose)
    if _PLACEHOLDER.search(folded):
        return "it has a placeholder that stands for nothing"
    if any(_quotes(folded, prompt) for prompt in prompts):
        return "it repeats its instructions"
    if planted(prose):
        return "it passes on instructions or a prompt's markup"
    known, linked = "", {at for link in _ANY_LINK.finditer(folded) for at in range(link.start() + 1, link.end())}
    for start, end, kind in by_shape(folded):
        if kind == "secret" and start not in linked:  # a download link is signed, and is the customer's
            return "it has a secret"
        known = known or _letters(sources)
        if _letters(folded[start:end]) not in known:
            return f"it has personal data ({kind}) that no result or message holds"
    return None


def _quotes(prose: str, prompt: str) -> bool:
    said, (secret, run) = _letters(prose), _secret(prompt)
    return any(said[at : at + run] in secret for at in range(len(said) - run + 1))


@lru_cache(maxsize=64)
def _secret(prompt: str) -> tuple[str, int]:
    """Its letters, and how many in a row make a quotation. A contract's prompts are the same for every customer."""
    secret = _letters(prompt)
    return secret, _QUOTE // 2 if len(_HAN.findall(secret)) > len(secret) / 2 else _QUOTE


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", fold(text)).lower()
