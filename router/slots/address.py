"""A postal address, kept in its fields so that a correction changes one of them."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher

from pydantic import JsonValue

from router.core.form import FormField
from router.language import lexicon
from router.language.text import HAS_HAN, fold
from router.messages import Language
from router.slots.base import Flaw, Parsed, SlotType
from router.slots.postal import chinese, labels, latin, regions
from router.slots.postal.reading import HAS_DIGIT, LINES, Parts, Reading, is_aside, key, pattern, replaced, typed

_AUTOCOMPLETE = {
    "address1": "address-line1",
    "address2": "address-line2",
    "city": "address-level2",
    "state": "address-level1",
    "zip": "postal-code",
    "country": "country-name",
    "recipient": "name",
    "phone": "tel",
}
_CHINESE_ORDER = ("recipient", "phone", "state", "city", "address1", "address2", "zip", "country")
_DOUBLED = re.compile(r"\b([A-Za-z]+) \1\b")
_PAUSES = " \n,.;!?，。；！？、"
_MAX_CHARS = 1_000
"""Only the end of a longer message is read, and the reading is not sure."""


class Address(SlotType):
    label = lexicon.sentence("address.label")
    autocomplete = "street-address"
    names = lexicon.word_set("address.names")

    def parse(self, text: str, *, asked: bool) -> Parsed | None:
        reading = _read(text[-_MAX_CHARS:])
        if reading is None or not (asked or "address1" in reading.parts):
            return None
        if asked and not reading.sure:
            reading = Reading(_with_tail(reading.parts, text[-_MAX_CHARS:]), False)
        return _parsed(reading, len(text) <= _MAX_CHARS)

    def merge(self, current: JsonValue, text: str, *, field: str | None = None) -> Parsed | None:
        parts = _parts(current)
        if not parts:
            return self.parse(text, asked=field is not None)
        end = text[-_MAX_CHARS:]
        reading = (_answer(parts, end, field) if field else None) or _correct(parts, end)
        if reading is None:
            return None
        if "address1" in reading.parts and not _DOUBLED.search(parts.get("address1", "")):
            reading.parts["address1"] = _DOUBLED.sub(r"\1", reading.parts["address1"])  # "Elm Court, not Street"
        town = fold(reading.parts.get("city", "")).lower()
        a_label = reading.parts.get("city") != parts.get("city") and any(town.startswith(name) for name in self.names)
        return _parsed(reading, len(text) <= _MAX_CHARS and not (a_label or _town_moved_alone(parts, reading.parts)))

    def check(self, value: JsonValue) -> list[Flaw]:
        parts, flaws = _parts(value), []
        street = "".join(parts.get(name, "") for name in LINES)
        if "address1" not in parts or (HAS_HAN.search(street) and not chinese.has_street(street)):
            flaws.append(Flaw(lexicon.sentence("address.ask_street"), "address1"))
        if "city" not in parts:
            flaws.append(Flaw(lexicon.sentence("address.ask_city"), "city"))
        if "zip" in parts and not regions.postcode_fits(parts):
            flaws.append(Flaw(lexicon.sentence("address.odd_postcode"), "zip", blocking=False))
        return flaws

    def fields(self, value: JsonValue, language: Language) -> list[FormField]:
        parts = _parts(value)
        return [
            FormField(
                name=name,
                label=lexicon.section(language, "address")["form"][name],
                value=parts.get(name, "")[:500],
                required=name in ("address1", "city"),
                autocomplete=_AUTOCOMPLETE[name],
            )
            for name in (_CHINESE_ORDER if language == "zh" else _AUTOCOMPLETE)
        ]

    def from_fields(self, values: Mapping[str, str]) -> JsonValue:
        return {**_parts({**values})} or None


def _parts(value: JsonValue) -> Parts:
    given = value if isinstance(value, dict) else {"address1": value}
    return {name: part.strip() for name in _AUTOCOMPLETE if isinstance(part := given.get(name), str) and part.strip()}


def _parsed(reading: Reading, sure: bool) -> Parsed:
    return Parsed({**_parts({**reading.parts})}, reading.sure and sure)


def _with_tail(parts: Parts, text: str) -> Parts:
    """Keep what was typed after the last part that was read, for the customer to see and mend in the form."""
    ends = {name: text.find(part) + len(part) for name, part in parts.items() if part in text}
    if not ends or parts.keys() - ends.keys() - {"state", "country"}:
        return parts  # a part was respelt, so where the reading ended is not known
    last = max(ends, key=ends.__getitem__)
    tail = text[ends[last] :].rstrip(_PAUSES)
    rest = " ".join(tail.lstrip(_PAUSES).split())
    if not any(map(str.isalnum, rest)) or is_aside(rest):
        return parts
    if (tail[0] not in _PAUSES or rest[0] == ":") and last in (*LINES, "city"):
        return parts | {last: " ".join((parts[last] + tail).split())}
    return parts | {"address2": f"{parts.get('address2', '')} {rest}".strip()}


def _without_old(text: str) -> str:
    for old in reversed(list(pattern("old").finditer(fold(text)))):
        text = replaced(text, old, ";")
    return text


def _is_chinese(parts: Parts) -> bool:
    return bool(HAS_HAN.search(parts.get("address1") or parts.get("city") or parts.get("state", "")))


def _read_unlabelled(text: str) -> Reading | None:
    if not HAS_HAN.search(text):
        return latin.read(text)
    if (reading := chinese.read(text)) or not re.search(r"[a-z]{2} [a-z]{2}", text, re.I):
        return reading
    beside = re.findall(r"[^\x00-\x7f]+", fold(text))  # a Latin address within a Chinese sentence
    found = latin.read("".join(";" if HAS_HAN.match(character) else character for character in text))
    understood = all(is_aside(run) or chinese.core_span(run)[0] or pattern("sentence").search(run) for run in beside)
    return found and Reading(found.parts, found.sure and understood)


def _read(text: str) -> Reading | None:
    named, rest = labels.take_named(_without_old(text))
    region, street = named.pop("region", ""), named.pop("address1", "")
    if street and "city" in named:
        others = rest.replace(street, "", 1).replace(region, "", 1)
        reading: Reading | None = Reading({"address1": region + street}, not HAS_DIGIT.search(others))
    else:
        if region and street:  # the two may come in either order
            rest = rest.replace(region, "", 1).replace(street, f"{region}\n{street}", 1)
        reading = _read_unlabelled(rest)
    if reading is None:
        if not (street and HAS_DIGIT.search(street) and ":" in fold(text)):
            return None
        reading = Reading({"address1": street}, False)
    if "city" in named and "city" in reading.parts and key(named["city"]) != key(reading.parts["city"]):
        reading.sure = False
    return _with_named(reading, named)


def _with_named(reading: Reading, named: Parts) -> Reading:
    for name, value in named.items():
        script = chinese if _is_chinese(reading.parts) else latin
        if name in ("room", "number"):
            changed = (script.set_room if name == "room" else script.set_number)(reading.parts, value)
        else:
            changed = Reading(reading.parts | {name: value})
        reading = Reading(changed.parts, reading.sure and changed.sure)
    return reading


def _answer(current: Parts, text: str, field: str) -> Reading | None:
    """Read a bare answer to the question for one field. Anything more is read as a correction."""
    named, _ = labels.take_named(text)
    whole = _read(text)
    if (named and field != "phone") or (whole and HAS_DIGIT.search(whole.parts.get("address1", ""))):
        return None
    if HAS_HAN.search(text):
        start, end = chinese.core_span(text)
        if field in ("city", "address1") and (reading := chinese.correct(current, text)):
            return reading
        value = labels.value_of(field, text[start:end])
        return Reading(current | {field: value}, field not in ("city", "address1")) if value else None
    found = latin.pieces(text)
    if not found or not latin.is_filler(text[: found[0].start]):
        return None
    if field == "city":
        if re.match(r" \w", after := text[found[-1].end :]) and not is_aside(after):
            return None
        place = latin.read_place(text, found)
        between = text[found[0].start : found[-1].end]
        sure = (
            place.sure
            and is_aside(text[found[-1].end :])
            and len(between.split()) == sum(len(piece.text.split()) for piece in found)
        )
        sure &= not (between.islower() and len(between.split()) > 2 and "zip" not in place.parts)
        return Reading(current | place.parts, sure) if "city" in place.parts else None
    start = found[0].start - (text[: found[0].start].endswith("("))
    value = found[0].text if field in LINES else labels.value_of(field, text[start:])
    if not value or (field in LINES and not is_aside(text[start + len(value) :])):
        return None
    sure = is_aside(text[start + len(value) :]) and (field != "address1" or bool(HAS_DIGIT.search(value)))
    return Reading(current | {field: value}, sure)


def _correct(current: Parts, text: str) -> Reading | None:
    whole = _read(text)
    is_whole = whole is not None and {"address1", "city"} <= whole.parts.keys()
    if not is_whole and (swapped := _swap(current, text)):
        return swapped
    if pattern("removal").search(fold(text)) and not is_whole:
        return _remove(current, text)
    named, rest = labels.take_named(_without_old(text))
    if (
        whole
        and is_whole
        and (named.keys() & {"address1", "region"} or _is_chinese(whole.parts) != _is_chinese(current))
    ):
        return whole
    named.pop("region", None)
    street = named.pop("address1", None)
    script = chinese if _is_chinese(current) else latin
    reading = script.correct(current, rest)
    if reading is None:
        if street:
            return _with_named(Reading(current | {"address1": street}, False), named)
        if not named:
            return None
        reading = Reading(current, not HAS_DIGIT.search(rest) and not pattern("doubt").search(fold(rest)))
    reading = _with_named(reading, named)
    return reading if reading.parts != current or is_whole else None


def _remove(current: Parts, text: str) -> Reading | None:
    """Take out the flat, the postcode, the phone or the recipient. Any other removal is left to the form."""
    folded = fold(text)
    gone = [name for name in ("zip", "phone", "recipient") if pattern(f"called_{name}").search(folded)]
    if gone:
        return Reading({name: part for name, part in current.items() if name not in gone})
    if not (pattern("unit").search(folded) or any(name in folded.lower() for name in Address.names)):
        return None
    if pattern("unit").fullmatch(fold(current.get("address2", ""))) and pattern("room_name").search(folded):
        return Reading({name: part for name, part in current.items() if name != "address2"})
    return Reading(current, False)


def _swap(current: Parts, text: str) -> Reading | None:
    """Apply "14, not 12" where the old words are in the address and the new ones have the same shape."""
    for expression in _swaps():
        if not (found := expression.search(fold(text))):
            continue
        old, new = (_bare(typed(text, found, group)) for group in ("old", "new"))
        if not old or not new or _shape(old) != _shape(new):
            continue
        sought = re.compile(rf"(?<![a-z\d]){re.escape(key(old))}(?![a-z\d])", re.I)
        places = [(name, place) for name, part in current.items() for place in sought.finditer(fold(part))]
        if not places:
            if HAS_DIGIT.match(old) and len(old) < 5 and _shape(old) == "0":
                script = chinese if _is_chinese(current) else latin
                return Reading(script.set_number(current, new).parts, False)
            continue
        name, place = places[0]
        parts = current | {name: replaced(current[name], place, new)}
        rest = replaced(text, found, "\n")
        further = _correct(parts, rest) or Reading(parts, not HAS_DIGIT.search(rest))
        nothing_else = len(HAS_DIGIT.findall(found[0])) == len(HAS_DIGIT.findall(old + new))
        return Reading(further.parts, further.sure and len(places) == 1 and nothing_else)
    return None


def _swaps() -> list[re.Pattern[str]]:
    return [re.compile(swap, re.I) for swaps in lexicon.entries("address.swaps") for swap in swaps]


def _bare(text: str) -> str:
    if HAS_HAN.search(text):
        start, end = chinese.core_span(text)
        return "" if pattern("sentence").search(fold(text[start:end])) else text[start:end].strip()
    found = latin.pieces(text)
    return found[-1].text if found else ""


def _shape(text: str) -> str:
    return re.sub(r"[^\d]+", "a", re.sub(r"[a-z]{0,2}\d[a-z\d]*", "0", key(text)))


def _town_moved_alone(old: Parts, new: Parts) -> bool:
    """Another town under the old postcode, state or district is likely to be wrong. A mended spelling is not."""
    before, after = key(old.get("city", "")), key(new.get("city", ""))
    if not before or before in after or after in before or SequenceMatcher(None, before, after).ratio() >= 0.75:
        return False
    kept = ("zip", "address1") if _is_chinese(old) else ("zip",) if "zip" in old else ("state",)
    return any(name in old and old[name] == new.get(name) for name in kept)


TYPE = Address()
