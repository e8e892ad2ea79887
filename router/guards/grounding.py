"""Checks on a model's prose before a customer sees it: that its facts have a source, and that it gives nothing away.

Ids, amounts, dates and links must come from tool results. The screen for claims that something
was done is a list of phrasings, and so best effort: what keeps writes safe is that no model makes one.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

from router.guards.injection import planted
from router.guards.personal import ANY_KIND, by_shape
from router.language.lexicon import entries, expression, pattern, per_vocabulary, shop_entries, shop_pattern
from router.language.text import HAS_HAN, fold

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
_MONTHS = {name: number for names in entries("grounding.months") for number, name in enumerate(names, 1)}
_DATES = [re.compile(form, re.I) for forms in entries("grounding.dates") for form in forms]
_MONEY = re.compile(
    rf"[$¥￥€£]\s*(\d[\d,]*(?:\.\d+)?)|(\d[\d,]{{0,24}}(?:\.\d+)?)\s*(?:{expression('grounding.currency')}|%)", re.I
)
_MONEY_IN_WORDS = pattern("grounding.money_in_words")
_LIST_MARK = re.compile(r"^[^\S\n]*\d{1,2}[.)]\s", re.M)
# "has not been cancelled" and "once it is cancelled" claim nothing.
_NO_CLAIM = re.compile(rf"(?:{expression('grounding.no_claim')})\Z", re.I)

# A model may change a placeholder's brackets or case, and then it was not restored.
_PLACEHOLDER = re.compile(
    rf"(?<![A-Za-z0-9_])(?:{ANY_KIND})\\?_\d{{1,6}}(?![A-Za-z0-9])"
    rf"|(?i:[\[【<{{](?:{ANY_KIND})[ _-]?\d{{0,6}}[\]】>}}])"
)
_NOT_A_LETTER = re.compile(r"[\W_]+")
_ANY_LINK = re.compile(r"https?://\S*")
_QUOTE = 80
"""Letters in a row. One sentence of a shop's instructions may be policy that a customer should hear."""


def ungrounded(prose: str, evidence: str, typed: str) -> str | None:
    """Why the prose may not be shown, or None. `evidence` is the tool results, and `typed` the customer's words."""
    # Links are found before folding, while Chinese punctuation still ends them.
    if links := set(_LINK.findall(prose)):
        own_addresses = {link for link in _LINK.findall(typed) if "@" in link and "/" not in link}
        if not links <= set(_LINK.findall(evidence)) | own_addresses:
            return "it has a link or address that no tool returned"
        prose = _LINK.sub(" ", prose)
    prose, evidence = _LIST_MARK.sub("", fold(prose)), fold(evidence)
    if shop_pattern("grounding.own_deed").search(prose):
        return "it claims to have done something"
    for stem, claim in _states().items():
        starts = (found.start() for found in claim.finditer(prose))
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
    for form in _DATES:
        for date in form.finditer(prose):
            month = int(date["month"]) if "month" in form.groupindex else _MONTHS[date["name"].lower()]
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


@per_vocabulary
def _states() -> dict[str, re.Pattern[str]]:
    """Return the phrasings that claim a state, by the expression that finds the state in a tool's result."""
    tables = shop_entries("states")
    stems = dict.fromkeys(stem for table in tables for stem in table)
    return {stem: re.compile("|".join(table[stem] for table in tables if stem in table), re.I) for stem in stems}


def _amounts(evidence: str) -> set[Decimal]:
    return _numbers(_MOMENT.sub(" ", _ID.sub(" ", _LINK.sub(" ", evidence))))


def _plain(identifier: str) -> str:
    return re.sub(r"[-_]", "", identifier).upper()


def _numbers(text: str) -> set[Decimal]:
    return {Decimal(number.replace(",", "")) for number in _NUMBER.findall(text)}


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
    said, (letters, run) = _letters(prose), _prompt_letters(prompt)
    return any(said[at : at + run] in letters for at in range(len(said) - run + 1))


@lru_cache(maxsize=64)
def _prompt_letters(prompt: str) -> tuple[str, int]:
    """Its letters, and how many in a row make a quotation. A contract's prompts are the same for every customer."""
    letters = _letters(prompt)
    return letters, _QUOTE // 2 if len(HAS_HAN.findall(letters)) > len(letters) / 2 else _QUOTE


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", fold(text)).lower()
