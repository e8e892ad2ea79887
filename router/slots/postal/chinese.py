"""Addresses in Chinese. The province and the city are fields, and everything from the district on is `address1`."""

import re

from router.language import lexicon
from router.language.text import HAS_HAN, fold
from router.slots.postal import regions
from router.slots.postal.reading import HAS_DIGIT, Parts, Reading, is_aside, key, pattern, typed

_CLAUSE = re.compile(r"(?:[^\s,;!?。、\"“”「」]|" + lexicon.expression("address.inner_space") + ")+")
_KINDS = ("district", "town", "road", "lane", "number", "estate", "building", "entrance", "floor", "room")
_TRIED = ("lane", "building", "number", "entrance", "floor", "room", "district", "town", "road", "estate")
_POSTCODE = re.compile(r"\(?(\d{6})\)?")
_Segments = list[tuple[str, str]]


def core_span(text: str) -> tuple[int, int]:
    """Return the span of a clause that is left without its lead-in and its sign-off."""
    folded = fold(text)
    lead = pattern("lead_in").match(folded)
    start = lead.end() if lead else 0
    tail = pattern("sign_off").search(folded, start)
    return start, tail.start() if tail else len(text)


def _region(text: str, names: dict[str, str]) -> int:
    """Return the length of the region's name that opens the text. 南京 does not open 南京东路."""
    for length in range(min(len(text), 15), 1, -1):
        if text[:length] in names:
            is_full = pattern("region_suffix").search(text[:length])
            return length if is_full or not pattern("not_a_region").match(text, length) else 0
    return 0


def split_regions(text: str) -> Parts:
    provinces, cities = regions.chinese_regions()
    homeland = dict.fromkeys(lexicon.section("zh", "address")["countries"]["CN"], "")
    parts: Parts = {}
    for name, names in (("country", homeland), ("state", provinces), ("city", cities), ("city", cities)):
        folded = fold(text)
        length = _region(folded, names)
        if name == "city" and "city" in parts:  # a municipality is often written twice, as province and as city
            if length and folded[:2] == key(parts["city"])[:2]:
                parts["state"] = parts["city"]
            else:
                length = 0
        elif name == "city" and not length and (other := pattern("other_city").match(folded)):
            length = other.end()
        if length:
            parts[name], text = text[:length], text[length:].lstrip(" ,，、/-")
    return parts | ({"address1": text} if text else {})


def segments(line: str) -> _Segments:
    """Cut a line into its district, road, number and so on. What is none of them has no kind."""
    folded, position = fold(line), 0
    found: _Segments = []
    while position < len(line):
        matches = [(kind, match) for kind in _TRIED if (match := pattern(f"part_{kind}").match(folded, position))]
        named = [each for each in matches if each[0] != "estate"] or matches
        kind, match = min(named, key=lambda each: each[1].end()) if named else ("", None)
        end = match.end() if match else position + 1
        found.append((kind, line[position:end]))
        position = end
    return found


def _kinds(line: str) -> set[str]:
    return {kind for kind, text in segments(line) if kind != "estate" or pattern("ending").search(fold(text))} - {""}


def has_street(line: str) -> bool:
    return any(kind not in ("district", "town") and text.strip() for kind, text in segments(line))


def _is_place(text: str) -> bool:
    if not HAS_HAN.search(text) and not re.fullmatch(r"[a-z]?[\d-]+[a-z]?", key(text)):
        return False
    if pattern("sentence").search(fold(text)):
        return False
    return bool(_kinds(text) or split_regions(text).keys() - {"address1"})


def _gather(text: str) -> tuple[Reading, str]:
    """Return the clauses that are a place as one line, with the recipient and the postcode found beside them."""
    reading = Reading(sure=not pattern("doubt").search(fold(text)))
    line, line_end, closed = "", 0, False
    for clause in _CLAUSE.finditer(fold(text)):
        whole = typed(text, clause)
        start, end = core_span(whole)
        body = whole[start:end]
        person = pattern("person").match(fold(body))
        if postcode := _POSTCODE.fullmatch(fold(body)):
            reading.parts["zip"] = typed(body, postcode, 1)
        elif person and not _is_place(body) and not pattern("sentence").search(fold(body)):
            reading.sure &= "recipient" not in reading.parts
            reading.parts["recipient"] = typed(body, person)
        elif _is_place(body) or (line and not closed and not start and HAS_DIGIT.match(body) and len(body) < 5):
            gap = text[line_end : clause.start() + start]
            again = bool(line) and "city" in split_regions(body) and "city" in split_regions(line)
            if again and not has_street(split_regions(line).get("address1", "")) and len(body) > len(line):
                line = ""
            elif line and (start or (again and len(line) > 4)):
                reading.sure, line = False, ""
            line += (gap if line and not re.search(r"[\w\n]", gap) else "") + body
            only_a_number = _kinds(body) == {"room"} and segments(body)[0][0] == "estate"
            reading.sure &= not only_a_number
            line_end = clause.start() + end
            reading.sure &= is_aside(whole[end:]) and not HAS_DIGIT.search(whole[:start])
        else:
            closed = bool(line)
            is_filler = pattern("chinese_filler").fullmatch(fold(whole))
            opening = not line and not HAS_DIGIT.search(whole) and (start or pattern("sentence").search(fold(whole)))
            reading.sure &= bool(is_filler or opening or is_aside(whole))
    return reading, line


def _with_line(reading: Reading, line: str) -> Reading:
    parts = reading.parts | split_regions(line)
    street = fold(parts.get("address1", ""))
    # A name or a postcode may follow the last number with nothing between them.
    if (last := pattern("after_last_number").search(street)) and not pattern("ending").search(street):
        if "recipient" not in parts and (person := pattern("person").match(street, last.start())):
            parts |= {"recipient": typed(parts["address1"], person), "address1": parts["address1"][: last.start()]}
    elif postcode := re.search(r"(?<![\d-])\d{6}$", street):
        parts |= {"zip": typed(parts["address1"], postcode), "address1": parts["address1"][: postcode.start()]}
    street = fold(parts.get("address1", ""))
    hidden_city = "city" not in parts and any("city" in split_regions(street[at:]) for at in range(1, 8))
    return Reading(parts, reading.sure and not hidden_city and (not street or bool(pattern("ending").search(street))))


def read(text: str) -> Reading | None:
    reading, line = _gather(text)
    if not line:
        return None
    reading = _with_line(reading, line)
    kinds = _kinds(reading.parts.get("address1", ""))
    if reading.parts.keys() & {"city", "state"} or (len(kinds) > 1 and kinds & {"road", "estate", "district", "town"}):
        return reading
    return None


def _set(parts: Parts, new: _Segments) -> Reading:
    """Put each segment in place of the one of its kind, or else where its kind belongs."""
    second = parts.get("address2", "")
    name = "address2" if _kinds(second) & {kind for kind, _ in new} else "address1"
    line, sure = segments(parts.get(name, "")), True
    for kind, text in new:
        places = [index for index, (other, _) in enumerate(line) if other == kind]
        sure &= bool(kind) and len(places) < 2
        if kind and places:
            line[places[-1]] = (kind, text)
        else:
            smaller = _KINDS[_KINDS.index(kind) + 1 :] if kind else ()
            at = next((index for index, (other, _) in enumerate(line) if other in smaller), len(line))
            line.insert(at, (kind, text))
    return Reading(parts | {name: "".join(text for _, text in line)}, sure)


def _has(parts: Parts, kind: str) -> bool:
    return kind in _kinds(parts.get("address1", "")) | _kinds(parts.get("address2", ""))


def _set_counted(parts: Parts, kind: str, value: str) -> Reading:
    if fold(value).isascii():
        value += lexicon.section("zh", "address")[f"{kind}_word"]
    return _set(parts, segments(value))


def set_room(parts: Parts, room: str) -> Reading:
    return _set_counted(parts, "room", room)


def set_number(parts: Parts, number: str) -> Reading:
    """门牌号 means the room as often as the number in the street, so three digits beside a room are not sure."""
    if fold(number).isdigit() and len(number) > 2 and _has(parts, "room"):
        return Reading(set_room(parts, number).parts, False)
    return _set_counted(parts, "number", number)


def correct(current: Parts, text: str) -> Reading | None:
    reading, line = _gather(text)
    if not line:
        return Reading(current | reading.parts, reading.sure) if "zip" in reading.parts else None
    reading = _with_line(reading, line)
    new, old_line = reading.parts, current.get("address1", "")
    line = new.pop("address1", "")
    if not line:
        return Reading(current | new, reading.sure)
    fresh = [(kind, part) for kind, part in segments(line) if kind or part.strip(" ,，、")]
    kinds = _kinds(line)
    changed = {kind for kind, part in fresh if key(part) not in key(old_line)}
    if new.keys() & {"city", "state"} and has_street(old_line) and has_street(line):
        same = key(new.get("city", ""))[:2] == key(current.get("city", ""))[:2]
        same &= not changed & {"district", "town", "road", "estate"}
        return Reading((current if same else {}) | new | {"address1": line}, reading.sure)
    if fold(line).isdigit():
        if not pattern("chinese_filler").fullmatch(re.sub(r"[\W\d]", "", fold(text))):
            return None
        sure = _has(current, "room") and len(line) > 2
        setter = set_room if len(line) > 2 else set_number
        return (
            Reading(setter(current | new, line).parts, sure and reading.sure) if line != text.strip() or sure else None
        )
    moved = changed & {"road", "estate"} and changed & {"number", "building", "room", "district"} and len(kinds) > 1
    if moved and has_street(old_line):
        area = "" if "district" in kinds else "".join(part for kind, part in segments(old_line) if kind == "district")
        gone = {"address2", "zip"} if "district" in changed else {"address2"}
        kept = {name: value for name, value in current.items() if name not in gone}
        lost_room = _has(current, "room") and not kinds & {"room", "district"}
        return Reading(kept | new | {"address1": area + line}, reading.sure and not lost_room)
    if not has_street(old_line):
        area = "" if "district" in kinds or "city" in new else old_line
        return Reading(current | new | {"address1": area + line}, reading.sure)
    placed = _set(current | new, fresh)
    return Reading(placed.parts, placed.sure and reading.sure)
