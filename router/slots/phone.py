"""A phone number, kept as the digits that were typed.

>>> TYPE.parse("call me on +86 138-0013-8000", asked=False).value
'+8613800138000'
"""

import re
from collections.abc import Mapping

from pydantic import JsonValue

from router.language.lexicon import sentence, word_set
from router.language.text import fold
from router.slots.base import Flaw, Parsed, SlotType
from router.slots.labels import kind_at, labelled
from router.slots.reading import Candidate, choose

_NUMBER = re.compile(r"(?<![A-Za-z0-9@#-])\(?\+?\d(?:[ ().-]{0,2}\d){6,}(?![A-Za-z0-9@])")
_DATE = re.compile(r"\d{4}([.-])\d\d?\1\d\d?\b")


class Phone(SlotType):
    label = sentence("slots.phone_label")
    autocomplete = "tel"
    names = word_set("slots.phone_names")

    def parse(self, text: str, *, asked: bool) -> Parsed | None:
        folded = fold(text)
        entries = labelled(folded)
        found = []
        for typed in _NUMBER.finditer(folded):
            kind, number = kind_at(entries, typed.start()), _compact(typed[0])
            if kind in ("bank", "tax_id") or _DATE.match(typed[0]):
                continue
            valid = is_phone_number(number, strictly=True)
            if valid or ((asked or kind == "phone") and len(number) <= 16):
                found.append(Candidate(number, *typed.span(), valid))
        return choose(found, folded)

    def check(self, value: JsonValue) -> list[Flaw]:
        if isinstance(value, str) and re.fullmatch(r"\+?\d+", value) and is_phone_number(value, strictly=False):
            return [] if is_phone_number(value, strictly=True) else [Flaw(sentence("slots.bad_phone"), blocking=False)]
        return [Flaw(sentence("slots.bad_phone"))]

    def from_fields(self, values: Mapping[str, str]) -> JsonValue:
        return _compact(fold(values.get("", ""))) or None


def _compact(typed: str) -> str:
    return re.sub(r"[\s().-]", "", typed)


def is_phone_number(number: str, *, strictly: bool) -> bool:
    """A number without a country code may belong to a region of any of the desk's languages."""
    import phonenumbers

    test = phonenumbers.is_valid_number if strictly else phonenumbers.is_possible_number
    for region in word_set("slots.phone_regions"):
        try:
            if test(phonenumbers.parse(number, region)):
                return True
        except phonenumbers.NumberParseException:
            continue
    return False


TYPE = Phone()
