"""Whether a typed message is a plain yes. Nothing else that is typed can confirm a proposal.

The whole message must be made of phrases from the closed lists under `[consent]` in the language files, and under
`intents` in the vocabulary: a yes first, and after it only more of the same, politeness, listed emoji and plain
punctuation. A question mark or an ellipsis is not plain.
Missing a yes costs one more tap, and inventing one costs a refund, so add to the lists with care.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from router.language.lexicon import entries, shop_entries, word_set
from router.language.text import fold

_LONGEST = 120
EMOJI = frozenset(["👍", "👌", "✅", "✔", "🙏", "😊", "❤"])
_GAP = re.compile(r"(?:[ ,、!~\ufe0f\U0001f3fb-\U0001f3ff]|[.。](?![.。]))*")
"""What may stand between phrases and at the end. The escapes are an emoji's style and skin tone."""


@dataclass(frozen=True, slots=True)
class Consent:
    firm: bool
    """It says more than "ok", which can also mean "I see"."""
    to_all: bool


def consent(text: str, intent: str | None = None) -> Consent | None:
    """The yes that the whole text is, if it is one. `intent` is that of the one proposal that it would answer."""
    yes = _listed("firm") | _listed("yes") | _listed("all") | _of_intent(intent, "yes")
    said = _phrases(text, yes | _of_intent(intent, "beside") | _courtesy())
    if not said or said[0] not in yes:
        return None
    return Consent(firm=not _listed("firm").isdisjoint(said), to_all=not _listed("all").isdisjoint(said))


def places(text: str) -> list[int]:
    """The places, from 0, that the whole text picks in a list of proposals: "the second one", "1 and 2"."""
    place_of = {name: at for lists in entries("consent.places") for at, names in enumerate(lists) for name in names}
    said = _phrases(text, {*place_of, *_listed("and"), *_courtesy()})
    return list(dict.fromkeys(place_of[phrase] for phrase in said if phrase in place_of))


def one_by_one(text: str, intents: Sequence[str | None]) -> dict[int, bool]:
    """For "yes to the return, no to the invoice", the answer to each proposal that it names, by its place."""
    answers: dict[str, list[tuple[int, bool]]] = {}
    for at, intent in enumerate(intents):
        for name in _of_intent(intent, "names"):
            for kind in ("yes_to", "no_to"):
                for form in _listed(kind):
                    answers.setdefault(form.format(name), []).append((at, kind == "yes_to"))
    said = _phrases(text, {*answers, *_listed("and"), *_courtesy()})
    meant = [answers[phrase] for phrase in said if phrase in answers]
    decided = dict(each[0] for each in meant if len(each) == 1)
    return decided if len(decided) == len(meant) else {}  # each name fits one proposal, and is answered once


def _phrases(text: str, listed: Iterable[str]) -> list[str]:
    """The text cut into listed phrases, or nothing if any of it is left over."""
    if len(text) > _LONGEST:
        return []
    text = " ".join(fold(text).lower().split())
    longest_first, said, at = sorted(listed, key=len, reverse=True), [], 0
    while at < len(text):
        phrase = next((p for p in longest_first if text.startswith(p, at) and _stands_apart(text, at, p)), None)
        if phrase is None:
            return []
        said.append(phrase)
        at = _GAP.match(text, at + len(phrase)).end()  # type: ignore[union-attr]
    return said


def _stands_apart(text: str, at: int, phrase: str) -> bool:
    """Chinese phrases may touch. A Latin word or a single character that touches a letter is part of another word."""
    beside = text[max(at - 1, 0) : at] + text[at + len(phrase) : at + len(phrase) + 1]
    if phrase.isascii():
        return not any(character.isascii() and character.isalnum() for character in beside)
    return len(phrase) > 1 or not phrase.isalpha() or not any(map(str.isalpha, beside))


def _courtesy() -> frozenset[str]:
    return _listed("polite") | EMOJI


def _listed(kind: str) -> frozenset[str]:
    return word_set(f"consent.{kind}")


def _of_intent(intent: str | None, kind: str) -> frozenset[str]:
    tables = shop_entries("intents")
    return frozenset(phrase for table in tables for phrase in table.get(intent, {}).get(kind, ()))
