"""Which choices a message picks: by button, position, id or words of the label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from router.dialogue import cues
from router.language.text import HAN, fold, latin_words, terms
from router.messages import Choice

MORE = "~more"
"""The value of the choice that turns the page. A question that has it shows only some of its choices."""
ENOUGH = "~enough"
"""The value of the choice that goes on with what was picked on earlier pages."""

ORDINALS = (  # noqa: SIM905
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth"
    " fifteenth sixteenth seventeenth eighteenth nineteenth"
).split()
NUMERALS = "一二三四五六七八九十"
_TENS = ("twent", "thirt", "fort", "fift", "sixt", "sevent", "eight", "ninet")
_HAN_NUMBER = f"[{NUMERALS}两][{NUMERALS}百零]{{0,4}}"
_POSITION = re.compile(
    rf"\b(?a:(?P<round>{'|'.join(_TENS)})ieth|(?:(?P<tens>{'|'.join(_TENS)})y[- ])?(?P<word>{'|'.join(ORDINALS)}))\b"
    rf"|第\s*(?P<nth>{_HAN_NUMBER}|\d{{1,4}})\s*[个件张项条笔单]?"
    r"|(?<![a-z0-9.-])(?P<digits>[1-9]\d\d|\d{1,2})(?:st|nd|rd|th)?(?![a-z0-9-]|\.\d)"
    r"|(?P<last>\blast\b|最后一?[个件张项条笔单]?)",
    re.I,
)
_LINES = re.compile(
    r"\blines? (?:number |no\.? ?|#)?(?P<en>\d{1,4}(?:(?:, ?|,? and | ?- ?| to )\d{1,4}){0,50})(?![a-z0-9])"
    rf"|第 ?(?P<zh>(?:{_HAN_NUMBER}|\d{{1,4}})(?: ?[、,和到至-]第? ?(?:{_HAN_NUMBER}|\d{{1,4}})){{0,50}}) ?行",
    re.I,
)
_RUN = re.compile(rf"({_HAN_NUMBER}|\d+)(?: ?(?:-|to|到|至)第? ?({_HAN_NUMBER}|\d+))?", re.I)
_TURNS_THE_PAGE = re.compile(
    r"(?:(?:show|see|load) )?(?:more|next(?: page)?|rest)|(?:查?看|显示)?更多|下 ?一?页|翻页", re.I
)
_SEPARATOR = re.compile(r"[,;、\n和]|\band\b", re.I)
_ALL = re.compile(
    r"\b(?:all|both|everything|whole|entire)\b|全部都?|所有|整单|[两三俩]个?都要?|全都|都要|^[都全]", re.I
)
_EXCLUDED = re.compile(
    r"\b(?:except|not|keep(?:ing)?|instead of|rather than|(?<=all )but|(?<=everything )but)\b[^,;.]*"
    r"|(?:除了|不是|不包括)[^,;。都]*|[^,;。]{1,12}(?:不退|不换|留着|留下|除外)",
    re.I,
)
_DULL = frozenset(
    latin_words("a an the of to for in on and or my it is i me one with item order ending no not at by")
) | frozenset("的了个我是那这要一和号")


@dataclass(frozen=True, slots=True)
class Pick:
    values: tuple[str, ...]
    """Empty when the message answers a paged question in a way that takes all the pages to read."""
    bare: bool
    """The message says nothing besides."""


def pick(text: str, choices: Sequence[Choice], *, many: bool) -> Pick | None:
    """Read an answer to a question that showed these choices, in this order."""
    text = fold(text)
    if any(choice.value == MORE for choice in choices):
        return _on_a_page(text, choices, many=many)
    found = _buttons(text, choices)
    text = _with_lines_named(text, choices) if many else text
    found = found or _ids(text, choices) or _positions(text, choices)
    if found is None:
        values = _by_words(text, choices, many=many, answering=True, ignore="")
        labels = " ".join(" ".join((c.label, *c.words)) for c in choices if c.value in values)
        text = re.sub(r"\bline\d+\b", " ", text)
        found = Pick(values, cues.only_repeats(_ALL.sub(" ", text), labels))
    return found if found.values and (many or len(found.values) == 1) else None


def mentioned(text: str, choices: Sequence[Choice], *, many: bool, ignore: str = "") -> tuple[str, ...]:
    """The choices that a request names in passing. Words in `ignore` already picked something else."""
    text = _with_lines_named(fold(text), choices) if many else fold(text)
    by_id = _ids(text, choices)
    values = by_id.values if by_id else _by_words(text, choices, many=many, answering=False, ignore=ignore)
    return values if many or len(values) == 1 else ()


def ruled_out(text: str, choices: Sequence[Choice]) -> tuple[str, ...]:
    """The choices that "all except the lamps" leaves out."""
    excluded = " ".join(_EXCLUDED.findall(_with_lines_named(fold(text), choices)))
    return _excluded(excluded, choices, _terms_of(choices, answering=True)) if excluded else ()


def _on_a_page(text: str, choices: Sequence[Choice], *, many: bool) -> Pick | None:
    """A button, an id or a position is settled by the page. Words may fit a choice on another page better."""
    if _TURNS_THE_PAGE.fullmatch(cues.residue(text)):
        return Pick((MORE,), bare=True)
    rows = [choice for choice in choices if choice.value not in (MORE, ENOUGH)]
    by_id = _ids(text, rows)
    found = _buttons(text, choices) or (by_id if by_id and by_id.bare else None)
    if not found and not _LINES.search(text):
        numbers_only = not re.search(r"[^\W\d]", cues.residue(text))  # "21" may be Show more, but "the 21st" is a row
        found = _positions(text, choices if numbers_only else rows)
    if found:
        return found if many or len(found.values) == 1 else None
    shown = " ".join(" ".join(c.words if c.value == MORE else (c.label, *c.words)) for c in choices)
    left = _POSITION.sub(" ", _ALL.sub(" ", _LINES.sub(" ", text)) if many else text)
    bare = cues.only_repeats(left, shown)
    points = (many and (_ALL.search(text) or _LINES.search(text))) or _places(text, len(rows))
    describes = (terms(text, characters=bare) - _DULL) & terms(shown, characters=True)
    return Pick((), bare) if by_id or points or describes else None


def _with_lines_named(text: str, choices: Sequence[Choice]) -> str:
    """ "Lines 3 to 4" as "line3 line4", words that only the third and the fourth choice answer to."""

    def named(match: re.Match[str]) -> str:
        runs = [(_number(a), _number(b or a)) for a, b in _RUN.findall(match["en"] or match["zh"])]
        return (
            "".join(f" line{n} " for n in range(1, len(choices) + 1) if any(a <= n <= b for a, b in runs)) or " line0 "
        )

    if not _LINES.search(text) or any(_LINES.search(choice.label) for choice in choices):
        return text
    return _LINES.sub(named, text)


def _number(written: str) -> int:
    """Digits, or Chinese numerals below a thousand."""
    if written.isdecimal():
        return int(written)
    total = digit = 0
    for character in written.replace("两", "二"):
        if unit := {"十": 10, "百": 100}.get(character):
            total, digit = total + (digit or 1) * unit, 0
        else:
            digit = digit * 10 + NUMERALS.find(character) + 1
    return total + digit


def _key(text: str) -> str:
    return "".join(re.findall(r"[^\W_]", fold(text).lower()))


def _buttons(text: str, choices: Sequence[Choice]) -> Pick | None:
    known: dict[str, set[str]] = {}
    for choice in choices:
        for spelling in (choice.label, choice.value):
            known.setdefault(_key(spelling), set()).add(choice.value)
    for lines in ([text], text.splitlines()):
        values = [known.get(_key(line), set()) for line in lines if line.strip()]
        if values and all(len(value) == 1 for value in values):
            return Pick(tuple(min(value) for value in values), bare=True)
    return None


def _ids(text: str, choices: Sequence[Choice]) -> Pick | None:
    values, left = [], _EXCLUDED.sub(" ", text)
    for choice in choices:
        parts = re.fullmatch(r"([^\d]*?)\W*(\d{3,})", choice.value)
        if parts and parts[2] not in left:
            continue
        spelled = rf"(?:{re.escape(parts[1])}\W?)?{parts[2]}" if parts else re.escape(choice.value)
        if any(map(str.isdigit, choice.value)) and len(choice.value) > 2:
            left, count = re.subn(rf"(?<![a-z0-9-]){spelled}(?![a-z0-9])", " ", left, flags=re.I)
            values += [choice.value] if count else []
    return Pick(tuple(values), not cues.residue(left) and not cues.NEGATOR.search(text)) if values else None


def _places(text: str, last: int) -> list[int]:
    """The positions that the text points at, counted from one."""
    places = []
    for match in _POSITION.finditer(text):
        if match["last"]:
            places.append(last)
        elif match["round"] or match["word"]:
            tens = (match["round"] or match["tens"] or "").lower()
            units = ORDINALS.index(match["word"].lower()) + 1 if match["word"] else 0
            places.append(units + (10 * (_TENS.index(tens) + 2) if tens else 0))
        else:
            places.append(_number(match["nth"] or match["digits"]))
    # "2 lamps" and "last week" are not positions; "cancel the second one" is.
    pointed = re.search(r"(?:st|nd|rd|th) (?:one|order|item|option)\b|第|最后", text, re.I)
    if cues.NEGATOR.search(text) or (cues.residue(_POSITION.sub(" ", text)) and not pointed):
        return []
    return places


def _positions(text: str, choices: Sequence[Choice]) -> Pick | None:
    places = _places(text, len(choices))
    if not places or not all(1 <= place <= len(choices) for place in places):
        return None
    values = tuple(dict.fromkeys(choices[place - 1].value for place in places))
    return Pick(values, bare=not cues.residue(_POSITION.sub(" ", text)))


def _terms_of(choices: Sequence[Choice], *, answering: bool) -> dict[str, set[str]]:
    def own_terms(choice: Choice) -> set[str]:
        words = (choice.label, *choice.words) if answering else choice.words
        short_names = {f"{word[-1]}子" for word in re.findall(f"[{HAN}]{{3,}}", " ".join(choice.words))}  # 马克杯: 杯子
        return terms(" ".join(words), characters=answering) - _DULL | short_names

    return {choice.value: own_terms(choice) | {f"line{place}"} for place, choice in enumerate(choices, 1)}


def _by_words(text: str, choices: Sequence[Choice], *, many: bool, answering: bool, ignore: str) -> tuple[str, ...]:
    known = _terms_of(choices, answering=answering)
    if many and _ALL.search(text):
        excluded = _excluded(" ".join(_EXCLUDED.findall(text)), choices, known)
        named: set[str] = set()
        for clause in re.split("[,;。]|\\. ", _EXCLUDED.sub(" ", text)):
            kind = terms(re.sub("[退换]货?", " ", _ALL.sub(" ", clause)), characters=True)
            named.update(_cover(kind, known, ties=bool(_ALL.search(clause))))
        return tuple(value for value in known if (value in named or not named) and value not in excluded)
    # "does not work" describes a choice; only with several to pick from does "not the lamp" rule one out.
    heard, spent = _EXCLUDED.sub(" ", text) if many or answering else text, terms(ignore, characters=True)
    values = _cover(terms(heard, characters=True) - spent, known)
    if not many:
        return values
    # "The red lamp and the red mug" needs "red" twice, so each half is also read by itself.
    pieces = [terms(piece, characters=True) - spent for piece in _SEPARATOR.split(heard)]
    each = [_cover(piece, known) for piece in pieces if any(piece & own for own in known.values())]
    apart = tuple(value for value in known if any(value in picked for picked in each))
    return apart if all(each) and len(apart) > len(values) else values


def _excluded(clauses: str, choices: Sequence[Choice], known: dict[str, set[str]]) -> tuple[str, ...]:
    named = re.sub(r"\b(?:except|not|keep(?:ing)?)\b|除了|不是|不包括|不[退换]|留[着下]|除外", " ", clauses, flags=re.I)
    by_id = _ids(named, choices)
    return by_id.values if by_id else _cover(terms(named, characters=True), known, ties=True)


def _cover(heard: set[str], known: dict[str, set[str]], *, ties: bool = False) -> tuple[str, ...]:
    """Take the choice that explains most of the words, then the next.

    A tie over the same words ends it, unless `ties` takes them all, as "all the lamps" does.
    """
    values: set[str] = set()
    while hits := {value: own & heard for value, own in known.items() if own & heard and value not in values}:
        best = max(hits.values(), key=len)
        tied = [value for value, hit in hits.items() if hit & best and len(hit) == len(best)]
        if len(tied) > 1 and not ties:
            break
        values.update(tied)
        heard = heard.difference(*(hits[value] for value in tied))
    return tuple(value for value in known if value in values)
