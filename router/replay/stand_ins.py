"""Made-up values for a trace's placeholders, shaped so that the slot types read them as they read the real ones."""

import re
from collections.abc import Callable, Iterator, Sequence

from pydantic import JsonValue

from router.language.lexicon import section
from router.language.text import HAS_HAN
from router.messages import Language, Personal, Span
from router.records.replays import PLACEHOLDER, parsed
from router.slots.postal import regions
from router.slots.postal.reading import Parts

_FIELDS = ("recipient", "phone", "address1", "address2", "city", "state", "country", "zip")
"""The postcode is last, since it must fit the rest."""


class StandIns:
    def __init__(self, language: Language, spans: Sequence[Span]) -> None:
        self._language = language
        self._placeholders: dict[str, str] = {}
        self._by_field: dict[str, str] = {}
        self.personal: dict[Personal, None] = {}
        made = [parsed(span.input) for span in spans if span.kind == "tool"]
        made += [parsed(span.output) for span in spans if span.kind == "request"]
        given = parsed(spans[0].input)
        addresses = list(_addresses([*made, given]))
        for address in addresses:
            self._make_fields(address)
        if typed := next((address for address in addresses if "address1" in address), None):
            self._make_whole(typed, given.get("text", "") if isinstance(given, dict) else "")

    def filled(self, span: Span) -> Span:
        return _rewritten(span, self._filled)

    def masked(self, span: Span) -> Span:
        if not self._placeholders:
            return span
        values = re.compile("|".join(map(re.escape, sorted(self._placeholders, key=len, reverse=True))))
        return _rewritten(span, lambda text: values.sub(lambda found: self._placeholders[found[0]], text))

    def _filled(self, text: str) -> str:
        return PLACEHOLDER.sub(self._value, text)

    def _script(self, address: Parts) -> Language:
        """An address need not be in the conversation's language. What was too short to mask may show its own."""
        clear = PLACEHOLDER.sub("", "".join(address.values()))
        return "zh" if HAS_HAN.search(clear) else "en" if any(map(str.isalpha, clear)) else self._language

    def _make_fields(self, address: Parts) -> None:
        script = self._script(address)
        for name, part in address.items():
            found = PLACEHOLDER.fullmatch(part)
            if not found or found[1] != "ADDRESS" or name in ("recipient", "phone") or part in self._by_field:
                continue
            if name == "zip":
                place = {other: self._filled(value) for other, value in address.items() if other != "zip"}
                unused = (code for code in regions.sample_postcodes(place) if code not in self._by_field.values())
                self._by_field[part] = next(unused, found[2].zfill(5))
            else:
                self._by_field[part] = _numbered(script, name, found[2])

    def _make_whole(self, address: Parts, message: str) -> None:
        """A message hides a whole address behind one placeholder. It stands for the fields that were read from it."""
        forms = section(self._script(address), "stand_ins")
        hidden = [address[name] for name in forms["order"] if name in address and address[name] not in message]
        wholes = [f[0] for f in PLACEHOLDER.finditer(message) if f[1] == "ADDRESS" and f[0] not in self._by_field]
        if wholes and address["address1"] in hidden:
            self._by_field[wholes[-1]] = self._filled(forms["between"].join(hidden))

    def _value(self, found: re.Match[str]) -> str:
        kind, number = found[1], found[2].zfill(2)
        value = self._by_field.get(found[0]) or {
            "NAME": _numbered(self._language, "name", number),
            "ADDRESS": _numbered(self._language, "address1", number),
            "PHONE": f"13800{number:0>6}",
            "EMAIL": f"standin{number}@example.com",
            "CARD": f"4000000000{number:0>6}",
            "ID": f"110101199001{number:0>6}",
            "SECRET": f"standin-{number}x",
        }.get(kind, found[0])
        self._placeholders[value] = found[0]
        if kind in ("NAME", "ADDRESS"):
            self.personal[Personal(kind="name" if kind == "NAME" else "address", value=value)] = None
        return value


def _numbered(language: Language, name: str, number: str) -> str:
    forms, number = section(language, "stand_ins"), number.zfill(2)
    letters = number.translate(str.maketrans("0123456789", forms["digits"]))
    return str(forms[name].format(number=number, letters=letters))


def _addresses(value: JsonValue) -> Iterator[Parts]:
    """Find each address that is kept in fields: as arguments, as a slot, or in a form, where they are `slot.part`."""
    if isinstance(value, dict):
        named, within = value, list(value.values())
    elif isinstance(value, list):
        named = {str(field.get("name")): field.get("value") for field in value if isinstance(field, dict)}
        within = value
    else:
        return
    parts = {name.rpartition(".")[2]: part for name, part in named.items() if part and isinstance(part, str)}
    if parts.keys() & {"address1", "city", "zip"}:
        yield {name: parts[name] for name in _FIELDS if name in parts}
    for each in within:
        yield from _addresses(each)


def _rewritten(span: Span, change: Callable[[str], str]) -> Span:
    return span.model_copy(update={"input": change(span.input), "output": change(span.output)})
