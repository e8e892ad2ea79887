"""The parts of an address that are named ("Postcode: X", "the zip is X", "电话改成X"), and phone numbers."""

import re
from functools import cache

from router.language import lexicon
from router.language.text import HAS_HAN, fold
from router.slots.phone import is_phone_number
from router.slots.postal import chinese, latin, regions
from router.slots.postal.reading import Parts, pattern, typed

_NAMES = ("address2", "number", "address1", "region", "room", "city", "state", "zip", "country", "phone", "recipient")
_PHONE = re.compile(r"(?<![a-z\d#-])(?:\+|\()?\d(?:[ ().-]{0,2}\d){6,14}(?![a-z\d])", re.I)
_COUNT = re.compile(rf"#?(?:[a-z]?\d[a-z\d/-]*|[a-z]\b(?! \w))(?:{lexicon.expression('address.counter')})?", re.I)
_SHAPES = {
    "zip": re.compile(rf"{regions.POSTCODE}(?![a-z\d])|[a-z]{{0,2}}\d[a-z\d-]*(?: [a-z]?\d[a-z\d]{{0,3}}\b)?", re.I),
    "phone": _PHONE,
    "room": _COUNT,
    "number": _COUNT,
}


@cache
def _label() -> re.Pattern[str]:
    called = "|".join(f"(?P<{name}>{lexicon.expression(f'address.called_{name}')})" for name in _NAMES)
    return re.compile(rf"(?<![a-z])(?:{called})(?![a-z])(?P<link>{lexicon.expression('address.link')})? *", re.I)


def value_of(name: str, text: str) -> str:
    """Return the value of a part if the text begins with one, and otherwise nothing."""
    folded = fold(text)
    if name in _SHAPES:
        return typed(text, found) if (found := _SHAPES[name].match(folded)) else ""
    if HAS_HAN.match(folded):
        clause = text[: len(re.split(r"[\s,;!?。、\d]", folded)[0])]
        start, end = chinese.core_span(clause)
        return "" if start or pattern("sentence").search(folded[:end]) else clause[:end]
    pieces = latin.pieces(text)
    return pieces[0].text if pieces and not pieces[0].start and not text[0].isdigit() else ""


def take_named(text: str) -> tuple[Parts, str]:
    """Return the named parts, and the text with a line break where each was. A street stays, without its label."""
    folded = fold(text)
    labels = [label for label in _label().finditer(folded) if not _ends_a_street(text, label)]
    parts: Parts = {}
    rest, position = "", 0
    for index, label in enumerate(labels):
        name = next(name for name in _NAMES if label[name])
        link = label["link"] or ""
        if (
            not link
            and name not in ("zip", "phone", "number", "room")
            and not pattern("care_of").fullmatch(label[name])
        ):
            continue
        limit = next((later.start() for later in labels[index + 1 :] if later["link"] or later["phone"]), len(text))
        line = text[label.end() : limit].split("\n")[0]
        is_line = name in ("address1", "address2", "region")
        as_typed = ":" in link and (
            is_line
            or (name not in _SHAPES and re.fullmatch(r"[a-z .'-]+", line, re.I) and line.istitle() and ". " not in line)
        )
        value = line.rstrip(" ,;，；") if as_typed else value_of(name, line)
        if not value or label.start() < position:
            continue
        rest += text[position : label.start()] + "\n"
        position = label.end() + (0 if name in ("address1", "region") else len(value))
        parts[name] = (
            f"{label[name]} {value}" if name == "room" and label[name].isascii() and " " not in label[name] else value
        )
    rest += text[position:]
    if "phone" not in parts and (phone := _find_phone(fold(rest))):
        parts["phone"], rest = rest[phone[0] : phone[1]], f"{rest[: phone[0]]}\n{rest[phone[1] :]}"
    return parts, rest


def _ends_a_street(text: str, label: re.Match[str]) -> bool:
    """In "5 Elm Street: rear door", the word before the colon is no label."""
    if not label["address1"] or not pattern("street_type").fullmatch(label["address1"]):
        return False
    before = text[: label.start()].rstrip(" ")
    return any(piece.end == len(before) and re.search(r"\d\S* [^\W\d]", piece.text) for piece in latin.pieces(before))


def _find_phone(text: str) -> tuple[int, int] | None:
    """A postcode or a room may stand just before the number, so each group of digits is tried as its start."""
    for group in re.finditer(r"(?<![a-z\d#+(-])[+(]?\d", text, re.I):
        for shape in (r"1\d{10}(?!\d)", _PHONE.pattern):
            found = re.compile(shape, re.I).match(text, group.start())
            if found and len(found[0]) >= 10 and not re.fullmatch(r"\d{5}-\d{4}", found[0]) and _is_phone(found[0]):
                return found.span()
    return None


def _is_phone(number: str) -> bool:
    if is_phone_number(number, strictly=True):
        return True
    return bool(re.fullmatch(r"\+[\d ()-]{9,}|\(?\d{3}\)?[ .-]\d{3}[.-]\d{4}|0\d{4} ?\d{6}", number))
