"""Addresses in the Latin script.

Text is cut into pieces at punctuation and at the words that make a sentence. The address is the unbroken run of pieces
around the one that looks like a street, and its fields are taken off that run from the end.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from router.language.lexicon import word_set
from router.language.text import blank_matches, fold
from router.slots.postal import regions
from router.slots.postal.reading import HAS_DIGIT, LINES, Parts, Reading, is_aside, key, pattern, replaced, typed

_TOKEN = re.compile(r"[^\s,;:!?\"“”()。]+")
_HOUSE_NUMBER = re.compile(r"(?<![\w/#-])\d{1,6}[a-z]?(?:[-/]\d{1,4}[a-z]?)?(?![\w/-])", re.I)
_POSTCODE = re.compile(rf"(?<![\w#-]){regions.POSTCODE}(?![\w-])", re.I)
_JOINS = re.compile(r"[\s,.-]*(?:in\s+)?", re.I)
_NAME = re.compile(r"(?:[A-Z][^\W\d]*[.'-]? ?){2,4}")


@dataclass(frozen=True, slots=True)
class Piece:
    start: int
    end: int
    text: str


def pieces(text: str) -> list[Piece]:
    """Find the stretches that hold no punctuation and no word of a sentence."""
    folded = fold(text)
    spans: list[list[int]] = []
    open_ended = False
    for token in _TOKEN.finditer(folded):
        word = token[0].rstrip(".")
        if not re.search(r"[\w&#]", word) or _is_prose(word, folded[: token.start()], folded[token.end() :]):
            open_ended = False
            continue
        full_stop = word != token[0] and not pattern("abbreviation").fullmatch(word.rpartition(".")[2])
        end = token.start() + len(word) if full_stop else token.end()
        if open_ended and folded[spans[-1][1] : token.start()] in (" ", "  "):
            spans[-1][1] = end
        else:
            spans.append([token.start(), end])
        open_ended = not full_stop
    return [Piece(start, end, text[start:end]) for start, end in spans if key(text[start:end]) != "the"]


def _is_prose(word: str, before: str, after: str) -> bool:
    lower = word.lower()
    if lower not in word_set("address.filler") and lower not in word_set("address.prose"):
        return False
    before = before[-30:]
    if lower in regions.states() and (
        re.match(r" \d{5}\b(?! \w+ )", after) or (word.isupper() and re.search(r"[a-z],? $", before) and lower != "ok")
    ):
        return False
    if (lower == "no" and re.match(r" ?\d", after) and word != "no") or (
        _ends_with_unit(before + word) and len(word) == 1
    ):
        return False
    opening = r"(?:\d|\b[A-Z]\w+) $" if lower in word_set("address.filler") else r"(?:\d|\b[A-Z]\w+),? $"
    within_name = re.search(opening, before) and re.match(r" [A-Z][a-z]", after)
    return not (within_name and (lower == "and" or word.istitle()) and lower not in ("thanks", "thank", "please", "i"))


def _ends_with_unit(text: str) -> bool:
    return any(found.end() == len(text) for name in ("unit", "floor") for found in pattern(name).finditer(text))


def _without_units(text: str) -> str:
    """Fold the text and blank its flats and floors, keeping positions."""
    text = fold(text)
    for name in ("unit", "floor"):
        text = blank_matches(pattern(name), text)
    return text


def _street_end(text: str) -> int | None:
    """Return where the street's name ends, if a word such as "Road" shows it."""
    bare = _without_units(text)
    if box := pattern("po_box").search(bare):
        return box.end()
    for name in ("street_type", "weak_street_type"):
        ends: list[int] = []
        for word in re.finditer(r"(?<= )\S", bare):
            found, before = pattern(name).match(bare, word.start()), bare[: word.start()].strip()
            if (
                not found
                or not before
                or re.fullmatch(r"(?i:the)|\D* the", before)
                or (name == "street_type" and before.isdigit())
            ):
                continue
            # After a street's type, "St Albans" is a town and "CT 06103" a state.
            is_place = key(found[0]) in ("st", "ct") and bare[found.end() :].strip()
            if ends and (is_place or (name != "street_type" and word.start() > ends[-1] + 1)):
                continue
            ends.append(found.end())
        if ends:
            direction = pattern("direction").match(bare, ends[-1] + 1)
            return direction.end() if direction else ends[-1]
    if pattern("foreign_street").search(bare) and (number := _HOUSE_NUMBER.search(bare)):
        postcode = _POSTCODE.search(bare, number.end())
        return len(bare[: postcode.start() if postcode else None].rstrip())
    return None


def _street_rank(text: str) -> int:
    """Rank a piece as the street: 4 with a number and a type, 3 with a type, 2 with a number, 1 as a building."""
    bare = _without_units(text).strip()
    if (end := _street_end(text)) is not None:
        if _HOUSE_NUMBER.search(_without_units(text)[:end]):
            return 4
        if pattern("street_type").search(bare.rpartition(" ")[2]) or _POSTCODE.search(bare) or text.istitle():
            return 3
    if re.match(r"\d{1,5}[a-z]? [^\W\d]{2}", bare, re.I):
        return 2
    return 1 if " " in bare and pattern("building").search(bare) else 0


def read(text: str) -> Reading | None:
    """Find the address that has a street, or at least a building."""
    found, folded = pieces(text), fold(text)
    ranks = [_street_rank(piece.text) for piece in found]
    if not any(ranks):
        return None
    rank = max(ranks)
    at = len(ranks) - 1 - ranks[::-1].index(rank) if rank == 4 else ranks.index(rank)
    if rank == 3 and 2 in ranks[:at]:  # in "5 Broadway, Forest Hill" the later piece is the town
        rank, at = 2, ranks.index(2)

    def joined(index: int) -> bool:
        gap = folded[found[index].end : found[index + 1].start]
        return bool(_JOINS.fullmatch(gap)) and ("." not in gap or bool(_POSTCODE.fullmatch(found[index + 1].text)))

    first = last = at
    while (
        first
        and ranks[first - 1] < 4
        and joined(first - 1)
        and pattern("opens").search(folded[: found[first - 1].start])
    ):
        first -= 1
    while last + 1 < len(found) and joined(last):
        last += 1
    reading = _fields(text, found[first:at], found[at], found[at + 1 : last + 1])
    parts, before = reading.parts, folded[: found[first].start]
    located = bool(parts.keys() & {"zip", "state", "country"})
    if rank < 4 and not located:
        if (rank < 3 and "city" not in parts) or (found[at].text.islower() and rank != 3 and last == at):
            return None
        reading.sure &= rank == 3 and (first < at or "city" not in parts)
    if (
        rank == 3
        and first == at
        and ("city" in parts or found[at].text.islower())
        and not pattern("building").search(found[at].text)
    ):
        reading.sure = False
    earlier = found[:first]
    if earlier and _NAME.fullmatch(earlier[-1].text) and key(before[earlier[-1].end :]).strip(", ") == "at":
        parts["recipient"] = earlier.pop().text
    lost = any(ranks[index] > 2 or HAS_DIGIT.search(piece.text) for index, piece in enumerate(earlier))
    lost |= bool(earlier and ranks[first - 1] and before[found[first - 1].end :].strip() == ":")
    after = re.split(r"[,.;!?\n]", folded[found[last].end :])
    reading.sure &= not lost and not pattern("doubt").search(before) and all(map(is_aside, after))
    return reading


def _fields(text: str, ahead: list[Piece], street: Piece, behind: list[Piece]) -> Reading:
    reading = Reading()
    if ahead and _NAME.fullmatch(name := ahead[0].text) and not _street_rank(name) and not _ends_with_unit(fold(name)):
        reading.parts["recipient"] = ahead.pop(0).text
        reading.sure = not key(name).startswith("the ")
    for piece in ahead:
        bare = _without_units(piece.text).strip()
        reading.sure &= not bare or bare.isdigit() or bool(_street_rank(bare))
    number = _HOUSE_NUMBER.search(_without_units(street.text))
    if number and (start := _without_units(street.text)[: number.start()].strip()):
        explained = any(pattern(name).search(fold(street.text)) for name in ("foreign_street", "po_box"))
        reading.sure &= explained or key(start) == "no" or bool(pattern("building").search(start))
    end = _street_end(street.text) or _tagged_street_end(street.text, alone=not behind)
    head = Piece(street.start, street.start + end, street.text[:end])
    if rest := street.text[end:].strip():
        behind = [Piece(street.end - len(rest), street.end, rest), *behind]
    reading.parts["address1"] = _line(text, [*ahead, head])
    place = read_place(text, behind)
    if rest and place.parts.get("address2") == rest and _without_units(rest) == fold(rest):
        reading.parts["address1"] = _line(text, [*ahead, street])  # the street's name went on after its type
        del place.parts["address2"]
    names = [place.parts[name] for name in ("address2", "city") if name in place.parts]
    mixed_case = not street.text.islower() and any(_without_units(name).islower() for name in names[-1:])
    return Reading(reading.parts | place.parts, reading.sure and place.sure and not (mixed_case and len(names) > 1))


def _tagged_street_end(text: str, *, alone: bool) -> int:
    """Ask usaddress where the town begins, in an American address that has no comma and no type of street."""
    if alone and re.search(r" \d{5}(?:-\d{4})?$| [A-Z]{2}$", text):
        import usaddress

        position = 0
        for token, label in usaddress.parse(text):
            position = max(text.find(token, position), position)
            if label in ("PlaceName", "OccupancyType") and position:
                return len(text[:position].rstrip())
            position += len(token)
    unit = pattern("unit").search(fold(text), 1)
    return len(text[: unit.start()].rstrip()) if unit else len(text)


def _line(text: str, run: list[Piece]) -> str:
    whole = text[run[0].start : run[-1].end]
    return ", ".join(piece.text for piece in run) if "\n" in whole else whole


def read_place(text: str, run: list[Piece]) -> Reading:
    """Read what follows the street: a flat, an area, the town, the state, the postcode and the country."""
    parts: Parts = {}
    run = list(run)

    def take(name: str, start: int, end: int) -> None:
        piece = run.pop()
        parts[name] = piece.text[start:end]
        if rest := piece.text[:start].rstrip():
            run.append(Piece(piece.start, piece.start + len(rest), rest))
        elif rest := piece.text[end:].lstrip():
            run.append(Piece(piece.end - len(rest), piece.end, rest))

    while run:
        last = run[-1].text
        tails = [(word.start(), key(last[word.start() :])) for word in re.finditer(r"\S+", last)]
        postcode = _POSTCODE.search(_without_units(last))
        state = next(
            (
                start
                for start, name in tails
                if name in regions.states() and (len(name) <= 3 or (len(run) > 1 and not start) or (start and parts))
            ),
            0 if len(run) > 1 and pattern("county").fullmatch(last) and not _ends_with_unit(run[-2].text) else None,
        )
        if state == 0 and len(last) > 3 and len(run) > 1 and not _without_units(run[-2].text).strip():
            state = None
        if postcode and "zip" not in parts and (postcode.end() == len(last) or not postcode.start()):
            take("zip", *postcode.span())
        elif state is not None and "state" not in parts:
            take("state", state, len(last))
        elif not parts.keys() & {"country", "state"} and (start := _country(tails, last, len(run))) is not None:
            take("country", start, len(last))
        else:
            break
    if run and (town := _without_units(run[-1].text)).strip():
        take("city", len(town) - len(town.lstrip()), len(town.rstrip()))
    elif len(run) > 1 and _without_units(run[-2].text) == fold(run[-2].text):
        parts["city"] = run.pop(-2).text
        run = run if len(run) == 1 else [Piece(0, 0, ", ".join(piece.text for piece in run))]
    if run:
        parts["address2"] = run[0].text if len(run) == 1 else _line(text, run)
    city = parts.get("city", "")
    areas = [piece for piece in run if _without_units(piece.text).strip()]
    doubted = pattern("doubt").search(f"{city} {parts.get('address2', '')}")
    odd = HAS_DIGIT.search(city) or len(city.split()) > 4 or doubted
    return Reading(parts, not odd and len(areas) <= (2 if "zip" in parts else 1))


def _country(tails: list[tuple[int, str]], last: str, count: int) -> int | None:
    """A country stands alone after the town, or follows a postcode, or is written in capitals."""
    for start, name in tails:
        if name in regions.countries() and (
            HAS_DIGIT.search(last[:start]) or last[start:].isupper() if start else count > 1
        ):
            return start
    return None


def _street(line: str) -> Piece | None:
    return max(pieces(line), key=lambda piece: _street_rank(piece.text), default=None)


def _house_number(line: str) -> re.Match[str] | None:
    street = _street(line)
    return _HOUSE_NUMBER.search(_without_units(line), street.start, street.end) if street else None


def set_number(parts: Parts, number: str) -> Reading:
    line = parts.get("address1", "")
    if old := _house_number(line):
        return Reading(parts | {"address1": replaced(line, old, number)})
    start = street.start if (street := _street(line)) else 0
    return Reading(parts | {"address1": f"{line[:start]}{number} {line[start:]}".strip()})


def set_room(parts: Parts, room: str, kind: str = "unit") -> Reading:
    """Change or add a flat or a floor. `room` is "Apt 7B", or only "7B"."""
    whole = pattern(kind).fullmatch(fold(room))
    for name in LINES:
        if old := pattern(kind).search(fold(parts.get(name, ""))):
            return Reading(parts | {name: replaced(parts[name], old, room, 0 if whole else "id")})
    return Reading(parts | {"address2": ", ".join(filter(None, (room, parts.get("address2"))))})


def has_room(parts: Parts) -> bool:
    return any(pattern("unit").search(fold(parts.get(name, ""))) for name in LINES)


def _street_name(line: str) -> str:
    street = _street(line)
    return " ".join(_HOUSE_NUMBER.sub("", _without_units(street.text if street else "")).lower().split())


def set_street(current: Parts, new: Parts) -> Reading:
    """Apply a retyped street. What belonged to the old building stays only if this is still that building."""
    old_line, line = current.get("address1", ""), new["address1"]
    old_number, number = _house_number(old_line), _house_number(line)
    same_name = SequenceMatcher(None, _street_name(old_line), _street_name(line)).ratio() > 0.8
    if "city" in new and old_line and not (same_name and key(new["city"]) == key(current.get("city", new["city"]))):
        return Reading(new)
    if old_number and not number and len(pieces(line)) == 1:
        line = f"{typed(old_line, old_number)} {line}"
    same = same_name or not number or bool(old_number and old_number[0] == number[0])
    street = _street(old_line)
    extra = bool(street and (street.start or "address2" in current))
    if not same:
        kept = {name: value for name, value in current.items() if name != "address2"}
        return Reading(kept | new | {"address1": line}, not extra or has_room(new))
    kept = dict(current)
    if has_room(new):
        if pattern("unit").fullmatch(fold(kept.get("address2", ""))):
            del kept["address2"]
    elif street and len(pieces(line)) == 1:
        line = old_line[: street.start] + line
    return Reading(kept | new | {"address1": line})


def is_filler(text: str) -> bool:
    known = word_set("address.filler") | word_set("address.names") | {"the"}
    return all(word in known for word in re.findall(r"[\w']+", key(text)))


def correct(current: Parts, text: str) -> Reading | None:
    """Apply a part that is told by its shape: a street, a flat, a postcode, a house number or a town."""
    if new := read(text):
        reading = set_street(current, new.parts)
        return Reading(reading.parts, reading.sure and new.sure)
    reading, rest = Reading(current), text
    for kind in ("unit", "floor"):
        if room := pattern(kind).search(fold(rest)):
            reading, rest = set_room(reading.parts, typed(rest, room), kind), replaced(rest, room, "\n")
    found = pieces(rest)
    others = rest
    for piece in reversed(found):
        others = others[: piece.start] + " " + others[piece.end :]
    if rest != text and (is_filler(rest) or not found or not is_filler(others)):
        return Reading(reading.parts, is_filler(rest) or is_aside(rest))
    if not found or not is_filler(others):
        return None
    cued = bool(re.search(r"\w", others))
    place = read_place(rest, found)
    if len(found) == 1 and _HOUSE_NUMBER.fullmatch(number := found[0].text) and not _like_postcode(number, current):
        sure = not has_room(current) and len(number) < 5
        return Reading(set_number(reading.parts, number).parts, sure) if cued or rest != text else None
    if place.parts.keys() & {"zip", "state"}:
        return Reading(reading.parts | place.parts, place.sure and "address2" not in place.parts)
    if len(found) == 1 and cued and found[0].text.istitle() and "city" in place.parts:
        return Reading(reading.parts | place.parts, False)
    return Reading(reading.parts, False) if rest != text else None


def _like_postcode(number: str, current: Parts) -> bool:
    return number.isdigit() and (len(number) >= 5 or len(number) == len(current.get("zip", "")))
