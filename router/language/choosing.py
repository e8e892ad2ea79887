"""Which choices a message picks: by button, position, id or words of the label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from router.language import cues
from router.language.text import HAN, fold, latin_words, terms
from router.messages import Choice

ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
NUMERALS = "一二三四五六七八九十"
_POSITION = re.compile(
    rf"\b(?P<word>(?a:{'|'.join(ORDINALS)}))\b|第\s*(?P<numeral>[{NUMERALS}])[个件张项条笔单]?"
    r"|第\s*(?P<nth>\d{1,2})\s*[个件张项条笔单]?|(?<![a-z0-9.-])(?P<digits>\d{1,2})(?:st|nd|rd|th)?(?![a-z0-9-]|\.\d)"
    r"|(?P<last>\blast\b|最后一?[个件张项条笔单]?)",
    re.I,
)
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
    bare: bool
    """The message says nothing besides."""


def pick(text: str, choices: Sequence[Choice], *, many: bool) -> Pick | None:
    """Read an answer to a question that showed these choices, in this order."""
    text = fold(text)
    found = _buttons(text, choices) or _ids(text, choices) or _positions(text, choices)
    if found is None:
        values = _by_words(text, choices, many=many, answering=True, ignore="")
        labels = " ".join(" ".join((c.label, *c.words)) for c in choices if c.value in values)
        found = Pick(values, cues.only_repeats(_ALL.sub(" ", text), labels))
    return found if found.values and (many or len(found.values) == 1) else None


def mentioned(text: str, choices: Sequence[Choice], *, many: bool, ignore: str = "") -> tuple[str, ...]:
    """The choices that a request names in passing. Words in `ignore` already picked something else."""
    text = fold(text)
    by_id = _ids(text, choices)
    values = by_id.values if by_id else _by_words(text, choices, many=many, answering=False, ignore=ignore)
    return values if many or len(values) == 1 else ()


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
        spelled = rf"(?:{re.escape(parts[1])}\W?)?{parts[2]}" if parts else re.escape(choice.value)
        if any(map(str.isdigit, choice.value)) and len(choice.value) > 2:
            left, count = re.subn(rf"(?<![a-z0-9-]){spelled}(?![a-z0-9])", " ", left, flags=re.I)
            values += [choice.value] if count else []
    return Pick(tuple(values), not cues.residue(left) and not cues.NEGATOR.search(text)) if values else None


def _positions(text: str, choices: Sequence[Choice]) -> Pick | None:
    places = []
    for match in _POSITION.finditer(text):
        if match["last"]:
            places.append(len(choices))
        elif match["word"]:
            places.append(ORDINALS.index(match["word"].lower()) + 1)
        elif match["numeral"]:
            places.append(NUMERALS.index(match["numeral"]) + 1)
        else:
            places.append(int(match["nth"] or match["digits"]))
    left = cues.residue(_POSITION.sub(" ", text))
    # "2 lamps" and "last week" are not positions; "cancel the second one" is.
    pointed = re.search(r"(?:st|nd|rd|th) (?:one|order|item|option)\b|第|最后", text, re.I)
    if not places or not all(1 <= place <= len(choices) for place in places) or (left and not pointed):
        return None
    if cues.NEGATOR.search(text):
        return None
    return Pick(tuple(dict.fromkeys(choices[place - 1].value for place in places)), bare=not left)


def _by_words(text: str, choices: Sequence[Choice], *, many: bool, answering: bool, ignore: str) -> tuple[str, ...]:
    def own_terms(choice: Choice) -> set[str]:
        words = (choice.label, *choice.words) if answering else choice.words
        short_names = {f"{word[-1]}子" for word in re.findall(f"[{HAN}]{{3,}}", " ".join(choice.words))}  # 马克杯: 杯子
        return terms(" ".join(words), characters=answering) - _DULL | short_names

    known = {choice.value: own_terms(choice) for choice in choices}
    if many and _ALL.search(text):
        excluded = _cover(terms(" ".join(_EXCLUDED.findall(text)), characters=True), known)
        if not _cover(terms(_ALL.sub(" ", _EXCLUDED.sub(" ", text)), characters=True), known):
            return tuple(value for value in known if value not in excluded)
    # "does not work" describes a choice; only with several to pick from does "not the lamp" rule one out.
    heard = _EXCLUDED.sub(" ", text) if many or answering else text
    return _cover(terms(heard, characters=True) - terms(ignore, characters=True), known)


def _cover(heard: set[str], known: dict[str, set[str]]) -> tuple[str, ...]:
    """Take the choice that explains most of the words, then the next, and stop at a tie over the same words."""
    values: list[str] = []
    while hits := {value: own & heard for value, own in known.items() if own & heard and value not in values}:
        best = max(hits, key=lambda value: len(hits[value]))
        if any(value != best and hit & hits[best] and len(hit) == len(hits[best]) for value, hit in hits.items()):
            break
        values.append(best)
        heard = heard - hits[best]
    return tuple(value for value in known if value in values)
