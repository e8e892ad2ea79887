"""Slot extraction: finding a value in a customer's words, and the choices to offer. No I/O."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from pydantic import JsonValue

from router.contract.model import Choices, Slot
from router.contract.templates import Words, holds, lookup, render
from router.dialogue import cues
from router.dialogue.choices import mentioned, real_value
from router.errors import ResultMismatch
from router.language.entities import Entities, blank, without
from router.language.lexicon import entries, expression, pattern
from router.language.patterns import ContractPattern, contract_pattern, whole_token
from router.language.text import clip, fold, terms
from router.messages import MAX_LABEL_CHARS, Choice, Language, Values
from router.settings.shop import Shop

_EDGES = ' \n,，;；:：。、"“”「」'
_EDGE = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
_MARKERS = re.compile(rf"(?:\W|{cues.NO.pattern}|{cues.REPAIR.pattern}|{cues.YES.pattern})*", re.I)
_SWAPS = [re.compile(rf"{swap}\W*", re.I) for swaps in entries("cues.swaps") for swap in swaps]
_HOUSE, _OLD_HOUSE = pattern("cues.house_number"), pattern("cues.old_house_number")
_CLAUSES = re.compile(rf"[,;.。]|{expression('clauses.contrast')}", re.I)
_PIECES = re.compile(rf"{_CLAUSES.pattern}|{expression('clauses.joiner')}", re.I)


def by_pattern(slot: Slot, text: str, entities: Entities, *, numeric: bool) -> list[str]:
    """Every match of the first pattern that has one. A pattern's first group, if any, is the value."""
    folded = without(fold(text), entities.find(text))
    if numeric:  # "1,000" is one number, and "-5" or "2.5" must not be read as 5 or 2
        text = folded = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", folded)
    for form in slot.pattern:
        spans = [match.span(match.lastindex or 0) for match in _slot_pattern(form).matches(folded)]
        if numeric:
            spans = [
                (a, b) for a, b in spans if folded[a - 1 : a] not in ("-", ".") and not re.match(r"\.\d", folded[b:])
            ]
        values = [value for a, b in spans if (value := (text if slot.free else folded)[a:b].strip(_EDGES))]
        if values := [value for value in values if not (slot.free and cues.FAULT.fullmatch(fold(value).strip(" .!")))]:
            return values
    return []


def whole_answer(text: str, other_slots: Iterable[Slot]) -> str:
    """The answer as typed, less its lead-in and whatever belongs to another slot."""
    for slot in other_slots:
        for form in slot.pattern if not slot.free else ():
            text = blank(text, [match.span() for match in _slot_pattern(form).matches(fold(text))])
    text = text.strip(_EDGES)
    lead_in = match.end() if (match := cues.LEAD_IN.match(fold(text))) and match.end() < len(text) else 0
    return " ".join(text[lead_in:].replace("\n", ", ").split()).strip(_EDGES)


def from_options(slot: Slot, language: Language) -> list[Choice]:
    return [Choice(value=value, label=o[language], words=tuple(o.words)) for value, o in slot.options.items()]


def from_result(
    spec: Choices, result: Values, scope: Values, language: Language, words: Words, shop: Shop
) -> list[Choice]:
    """Every row, however many. Rows with the same value (two of one item) stay apart as `id` and `id~2`."""

    def field(row: Values, name: str, room: int | None) -> str:
        return render(name if "{" in name else f"{{{name}}}", row, language, words, shop, room=room)

    choices, copies = [], Counter[str]()
    for row in _rows(spec, result):
        if holds(spec.where, row, scope=scope):
            value, label = (
                render(f"{{{spec.value}}}", row, language, room=None),
                field(row, spec.label, MAX_LABEL_CHARS),
            )
            copies[value] += 1
            if copy := f" #{copies[value]}" if copies[value] > 1 else "":
                value, label = f"{value}~{copies[value]}", clip(label, MAX_LABEL_CHARS - len(copy)) + copy
            mention = field(row, spec.words, None) if spec.words else field(row, spec.label, None) + copy
            choices.append(Choice(value=value, label=clip(label or value, MAX_LABEL_CHARS), words=(mention,)))
    return choices


def real_values(value: JsonValue) -> JsonValue:
    if isinstance(value, list):
        return [real_values(item) for item in value]
    return real_value(value) if isinstance(value, str) else value


def corrected_text(slot: Slot, value: str, text: str, entities: Entities) -> list[str]:
    """Return a free slot's value after "14, not 12" or "make it …", or nothing if the text does not mend it."""
    start = match.end() if (match := _MARKERS.match(fold(text))) else 0
    text = text[start:]
    folded, within = fold(text), fold(value)
    for swap in filter(None, (each.fullmatch(folded) for each in _SWAPS)):
        old = f"{_EDGE}{re.escape(swap['old'].strip())}{_EDGE}"
        if len(places := list(re.finditer(old, within, re.I))) == 1:
            return [value[: places[0].start()] + text[slice(*swap.span("new"))].strip() + value[places[0].end() :]]
    if (house := _HOUSE.fullmatch(folded.strip(" .!。"))) and len(places := list(_OLD_HOUSE.finditer(within))) == 1:
        return [value[: places[0].start()] + house[house.lastindex or 0] + value[places[0].end() :]]
    # A slot's patterns look for the words that lead up to a value, which a correction leaves out.
    texts = [text, *(lead + cues.wanted(text).strip() for lead in entries("cues.leads_to_a_value"))]
    return next(filter(None, (by_pattern(slot, each, entities, numeric=False) for each in texts)), [])[:1]


def grouped(text: str, items: Sequence[Choice], options: Sequence[Choice]) -> dict[str, list[str]]:
    """For "the lamp is broken and the mug is missing", return each option with the items named before it."""
    groups: dict[str, list[str]] = {}
    waiting: list[str] = []
    for piece in _PIECES.split(fold(text)):
        waiting += mentioned(piece, items, many=True).values
        if waiting and (option := mentioned(piece, options, many=False).values):
            groups.setdefault(option[0], []).extend(waiting)
            waiting = []
    return groups


def scattered(text: str, items: Sequence[Choice], options: Sequence[Choice]) -> bool:
    """Whether clauses that say different things each name items, so that not all of them may be meant."""
    naming = [piece for piece in _CLAUSES.split(fold(text)) if mentioned(piece, items, many=True).values]
    labels = terms(fold(" ".join(choice.label for choice in items)), characters=True)
    wordy = [piece for piece in naming if _words_besides(piece, labels)]
    return len(wordy) > 1 and not all(mentioned(piece, options, many=False).values for piece in wordy)


def _words_besides(piece: str, labels: set[str]) -> bool:
    return any(len(term) == 1 or term.isascii() for term in terms(cues.residue(piece), characters=True) - labels)


def the_others(text: str, choices: Sequence[Choice], current: JsonValue) -> list[Choice]:
    """For "my other card", the choices besides the current one that share a word with the text."""
    if not cues.OTHER.search(fold(text)):
        return []
    heard = terms(cues.residue(cues.OTHER.sub(" ", fold(text))), characters=True)
    return [c for c in choices if c.value != current and heard & terms(c.label, characters=True)]


def _slot_pattern(form: str) -> ContractPattern:
    """A pattern with a group says for itself what surrounds the value."""
    plain = contract_pattern(form, any_case=True)
    return plain if plain.groups else whole_token(form)


def _rows(spec: Choices, result: Values) -> list[Values]:
    try:
        rows = lookup(result, spec.source) if spec.source else next(v for v in result.values() if isinstance(v, list))
    except (KeyError, StopIteration):
        rows = None
    if not isinstance(rows, list):
        raise ResultMismatch(f"`{spec.tool}` returned no list `{spec.source or ''}` to choose from")
    return [row if isinstance(row, dict) else {spec.value: row} for row in rows]
