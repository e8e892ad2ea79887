"""One email address. A near miss gives its best reading, marked unsure.

>>> TYPE.parse("send it to dana@example,com", asked=False)
Parsed(value='dana@example.com', sure=False)
"""

import re
from collections.abc import Mapping

from pydantic import JsonValue

from router.language.lexicon import expression, sentence, word_set
from router.language.text import fold
from router.slots.base import Flaw, Parsed, SlotType
from router.slots.reading import Candidate, choose, pattern

_LETTER = "a-z0-9À-ɏ"
_LOCAL = rf"(?<![{_LETTER}_.%+-])[{_LETTER}_][{_LETTER}_.%+'-]{{0,63}}"
_ENDING = "(?:com|net|org|edu|gov|cn|co|io|uk|de)(?![a-z0-9@])"
_DOT = expression("slots.spelled_dot")
_SLIP = rf"(?: ?[,.] ?|\.\.| |{_DOT})"
_PART = f"[{_LETTER}-]+"
_STAND_IN = rf"(?:#|{expression('slots.spelled_at')})(?={_PART}(?:{_DOT}){_ENDING})"
_ADDRESS = re.compile(
    rf"(?P<local>{_LOCAL})(?:"
    rf"(?: ?@+ ?(?={_PART}(?:\.\w|{_SLIP}{_ENDING}))|@+|{_STAND_IN})"
    rf"(?P<domain>{_PART}(?:\.{_PART}|{_SLIP}{_ENDING})*)?)",
    re.I,
)
_MISSPELT_ENDING = re.compile(r"\.(?:con|cmo|ocm|comm|vom|xom|coom)\Z", re.I)


class Email(SlotType):
    label = sentence("slots.email_label")
    autocomplete = "email"
    names = word_set("slots.email_names")

    def parse(self, text: str, *, asked: bool) -> Parsed | None:
        folded = fold(text)
        found = []
        for typed in _ADDRESS.finditer(folded):
            domain = _MISSPELT_ENDING.sub(
                ".com", pattern("spelled_dot", r"(?:%s|[ ,.])+").sub(".", typed["domain"] or "")
            )
            address = f"{typed['local']}@{domain}"
            sure = address == typed[0].replace("。", ".") and _valid(address)
            found.append(Candidate(address, *typed.span(), sure))
        return choose(found, folded)

    def check(self, value: JsonValue) -> list[Flaw]:
        return [] if isinstance(value, str) and _valid(value) else [Flaw(sentence("slots.bad_email"))]

    def from_fields(self, values: Mapping[str, str]) -> JsonValue:
        return fold(values.get("", "")).replace("。", ".").strip() or None


def _valid(address: str) -> bool:
    from email_validator import EmailNotValidError, validate_email

    try:
        validate_email(address, check_deliverability=False)
    except EmailNotValidError:
        return False
    return True


TYPE = Email()
