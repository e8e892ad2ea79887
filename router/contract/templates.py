"""The contract's little language: paths into values, `{placeholders}` and conditions.

Values are substituted once and never read again, so a customer's braces stay text.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal, InvalidOperation

from pydantic import JsonValue

from router.contract.model import Condition, Range, Scalar, Variant
from router.errors import ResultMismatch
from router.language.lexicon import sentence
from router.language.text import HAN, join
from router.messages import MAX_SUMMARY_CHARS, Language, Text, Values
from router.settings.shop import Shop

PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w.\[\]-]*)\}")
_HAN_THEN_LATIN = re.compile(f"[{HAN}][A-Za-z]")
_STEP = re.compile(r"\[(\d*)\]|([^.\[]+)")

EACH_ROW = "*"
"""In `words`, the key of the line that each row of a list becomes."""

_CURRENCY = "currency"
_NAMES = re.compile(r"(?:^|_)names?$")
_ROOM = MAX_SUMMARY_CHARS - 400
"""A text leaves room for a sentence of the desk's before it."""
_SHORTER = ((None, 6), (None, 2), (20, 2), (6, 1), (1, 1))
"""How many rows, and how many items of a list within a line, each further try at a text keeps."""
_AND_MORE = sentence("lists.and_more")
_MORE_ROWS = sentence("lists.more_rows")

Words = Mapping[str, Mapping[str, Text]]


def lookup(value: JsonValue, path: str) -> JsonValue:
    """Follow `a.b`, `a[0].b` or, through every row, `a[].b`. `.` is the value itself. Raises KeyError."""
    if isinstance(value, dict) and path.isidentifier():
        return value[path]
    for step in _STEP.finditer(path):
        if value is None:
            return None
        if step[2] is not None and isinstance(value, dict) and step[2] in value:
            value = value[step[2]]
        elif step[1] == "" and isinstance(value, list):
            return [lookup(row, path[step.end() :]) for row in value]
        elif step[1] and isinstance(value, list):
            value = value[int(step[1])] if int(step[1]) < len(value) else None
        else:
            raise KeyError(path)
    return value


def root(path: str) -> str:
    return re.split(r"[.\[]", path, maxsplit=1)[0]


def render(
    template: str,
    values: Values,
    language: Language,
    words: Words | None = None,
    shop: Shop | None = None,
    *,
    room: int | None = _ROOM,
) -> str:
    """A text that is longer than `room` has its lists shortened, and each says how much it leaves out.

    Nothing but a list is ever cut, so the text may still be too long. In a list of names, one that repeats is said
    once with its count. With no `room`, the text is a value for a program, and every list stays as it is.
    """
    text = _filled(template, values, language, words, shop, None, None, tally=room is not None)
    for most_rows, most_items in _SHORTER:
        if room is None or len(text) <= room:
            break
        text = _filled(template, values, language, words, shop, most_rows, most_items)
    return text


def _filled(
    template: str,
    values: Values,
    language: Language,
    words: Words | None,
    shop: Shop | None,
    most_rows: int | None,
    most_items: int | None,
    *,
    tally: bool = True,
) -> str:
    if shop and shop.currency and not values.get(_CURRENCY):
        values = {**values, _CURRENCY: shop.currency}

    def with_rest(shown: str, count: int, rest: Text) -> str:
        return rest[language].format(shown=shown, count=count) if count else shown

    def say(value: JsonValue, field: str) -> str:
        if isinstance(value, list) and (line := (words or {}).get(field, {}).get(EACH_ROW)):
            rows: list[Values] = [row if isinstance(row, dict) else {field: row} for row in value[:most_rows]]
            if values.get(_CURRENCY):
                rows = [{**row, _CURRENCY: row.get(_CURRENCY) or values[_CURRENCY]} for row in rows]
            inner = {**(words or {}), field: {}}
            lines = [
                _filled(line[language], row, language, inner, shop, most_rows, most_items, tally=tally) for row in rows
            ]
            return with_rest("\n".join(lines), len(value) - len(lines), _MORE_ROWS)
        if isinstance(value, list):
            said = [say(item, field) for item in value]
            counted = list(Counter(said).items()) if tally and _NAMES.search(field) else [(each, 1) for each in said]
            items = [f"{count} × {each}" if count > 1 else each for each, count in counted[:most_items]]
            return with_rest(join(items, language), sum(count for _, count in counted[len(items) :]), _AND_MORE)
        if isinstance(value, dict):
            return " ".join(say(item, key) for key, item in value.items() if item not in (None, ""))
        plain = "" if value is None else str(value)
        if shop and (local := shop.local(plain)):
            return f"{local:%Y-%m-%d}" if field.endswith(("_on", "date")) else f"{local:%Y-%m-%d %H:%M}"
        word = (words or {}).get(field, {}).get(plain)
        return word[language] if word else plain

    def fill(match: re.Match[str]) -> str:
        try:
            said = say(lookup(values, match[1]), match[1].rpartition(".")[2])
        except KeyError:
            raise ResultMismatch(f"a template needs `{match[1]}`, which no result gave") from None
        return f" {said}" if _HAN_THEN_LATIN.fullmatch(template[: match.start()][-1:] + said[:1]) else said

    return PLACEHOLDER.sub(fill, template)


def bind(value: JsonValue, values: Values) -> JsonValue:
    """Fill the placeholders of a `with` value. One that stands alone keeps its type."""
    if isinstance(value, str) and "{" in value:
        whole = PLACEHOLDER.fullmatch(value)
        return _or_none(values, whole[1]) if whole else render(value, values, "en", room=None)
    if isinstance(value, list):
        return [bind(item, values) for item in value]
    return {key: bind(item, values) for key, item in value.items()} if isinstance(value, dict) else value


def holds(condition: Condition, values: Values, *, scope: Values | None = None, unsure: bool = False) -> bool:
    """Whether every test passes. `unsure` is the verdict on a range whose value is not a number."""
    for path, test in condition.items():
        found = _or_none(values, path)
        items = (found or [None]) if isinstance(found, list) else [found]
        if isinstance(test, Range):
            passed = any(_within(item, test, unsure) for item in items)
        else:
            wanted = [bind(one, scope or values) for one in (test if isinstance(test, list) else [test])]
            passed = any(_same(item, one) for item in items for one in wanted)
        if not passed:
            return False
    return True


def first_case(cases: Sequence[Variant], values: Values) -> Variant | None:
    return next((case for case in cases if holds(case.when, values)), None)


def _or_none(values: Values, path: str) -> JsonValue:
    try:
        return lookup(values, path)
    except KeyError:
        return None


def _same(value: JsonValue, wanted: JsonValue | Scalar) -> bool:
    if wanted is None or value is None:
        return value in (None, "") and wanted in (None, "")
    return value == wanted or str(value).strip().casefold() == str(wanted).casefold()


def _within(value: JsonValue, bounds: Range, unsure: bool) -> bool:
    try:
        number = Decimal(str(value))
        return (bounds.above is None or number > bounds.above) and (bounds.below is None or number < bounds.below)
    except InvalidOperation:
        return unsure
