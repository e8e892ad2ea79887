"""Whether a shop's own sentence can stand in for one of the desk's."""

import re

from router.messages import Text

_BRACED = re.compile(r"\{([^{}]*)\}")
_CARRYING = {"text", "question", "slot", "source", "limit"}
"""Without these the customer would miss the answer itself."""


def in_place_of(original: Text, given: Text) -> Text:
    """A language that the shop leaves out keeps the desk's sentence."""
    known = set(_BRACED.findall(original.en + original.zh))
    for sentence in filter(None, (given.en, given.zh)):
        used = set(_BRACED.findall(sentence))
        if unknown := used - known:
            raise ValueError(f"{_listed(unknown)} cannot be filled in; this sentence takes {_listed(known) or 'none'}")
        if re.search("[{}]", _BRACED.sub("", sentence)):
            raise ValueError("a brace has no partner")
        if missing := known & _CARRYING - used:
            raise ValueError(f"this sentence needs {_listed(missing)}")
    return Text(en=given.en or original.en, zh=given.zh or original.zh)


def _listed(names: set[str]) -> str:
    return ", ".join(f"{{{name}}}" for name in sorted(names))
