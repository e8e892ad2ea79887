"""The name on a personal invoice, taken only where it is clearly given.

>>> TYPE.parse("make it out to Dana Reed, please", asked=False).value
'Dana Reed'
"""

import re

from pydantic import JsonValue

from router.language.lexicon import sentence, word_set
from router.language.text import HAN, HAS_HAN, fold
from router.slots import names
from router.slots.base import Flaw, Parsed, SlotType
from router.slots.labels import labelled
from router.slots.reading import Candidate, choose, pattern

_CHINESE_NAME = re.compile(f"[{HAN}]{{2,4}}|[{HAN}]{{1,6}}(?:·[{HAN}]{{1,6}})+")
_LATIN_NAME = re.compile(r"[^\W\d_]+(?:(?:[ '-]|\. ?)[^\W\d_]+){0,5}")


class Person(SlotType):
    label = sentence("slots.person_label")
    autocomplete = "name"
    names = word_set("slots.person_names")

    def parse(self, text: str, *, asked: bool) -> Parsed | None:
        folded = fold(text)
        spans = [(entry.start, entry.end) for entry in labelled(folded) if entry.kind in ("title", "name")]
        spans += [(lead.end(), len(folded)) for lead in pattern("addressee").finditer(folded)]
        given = [clause for span in spans for clause in list(names.clauses(folded, *span))[:1]]
        if asked and not given:
            given = list(names.clauses(folded, 0, len(folded)))
        return choose([name for clause in given if (name := _name(text, folded, *clause))], folded)

    def merge(self, current: JsonValue, text: str, *, field: str | None = None) -> Parsed | None:
        mended = names.mended(current, text) if isinstance(current, str) else None
        return mended or self.parse(text, asked=field is not None)

    def check(self, value: JsonValue) -> list[Flaw]:
        return names.flaws(value)


def _name(text: str, folded: str, start: int, end: int) -> Candidate | None:
    if pattern("legal_form", r"[ ,]%s(?!\w)").search(folded, start, end):
        return None
    if more := re.compile(r"(?<=[a-z]) (?:and|for|on|at|with) ").search(folded, start, end):
        end = more.start()
    last = names.name_end(folded, start, end)
    first, clear = names.name_start(folded, start, last)
    name = folded[first:last]
    if not clear or not names.could_be_name(name) or pattern("body_form", r"%s\Z").search(name):
        return None
    if _CHINESE_NAME.fullmatch(name):
        return Candidate(text[first:last], first, last, "·" in name or bool(pattern("surnames").match(name)))
    if HAS_HAN.search(name) or not _LATIN_NAME.fullmatch(name):
        return None
    if names.capitalised(name):
        return Candidate(text[first:last], first, last, " " in name)
    return None if folded[start:first].strip() else Candidate(text[first:last], first, last, sure=False)


TYPE = Person()
