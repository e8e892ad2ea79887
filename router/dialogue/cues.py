"""The closed classes of words that steer a conversation: yes, no, but, don't, if, it.

Everything here takes folded text, and the words are under `[cues]` in the language files. Whatever can be said in
endless ways is learnt from examples instead, as a clause's role.
"""

import re

from router.language.lexicon import expression, pattern, per_vocabulary, shop_words, whole_words
from router.language.text import blank_matches, latin_words, terms


def _cue(name: str) -> re.Pattern[str]:
    return re.compile(whole_words(f"cues.{name}"), re.I)


YES, NO, REPAIR, FILLER = _cue("yes"), _cue("no"), _cue("repair"), _cue("filler")
NEGATOR, PRONOUN, OTHER, ADDITION = _cue("negator"), _cue("pronoun"), _cue("other"), _cue("addition")
INSTEAD, EVERYTHING, CONFIRM, ONLY = _cue("instead"), _cue("everything"), _cue("confirm"), _cue("only")
CONDITION, WISH, CANCEL = _cue("condition"), _cue("wish"), _cue("cancel")
WITHDRAW = _cue("withdraw")
"""This is the word that the desk tells a customer to say, so it does not depend on the classifier."""
QUESTION, STATEMENT, HOW_TO = pattern("cues.question"), pattern("cues.statement"), pattern("cues.how_to")
ASKS_IF_DONE, FORBIDS, LEAD_IN = pattern("cues.asks_if_done"), pattern("cues.forbids"), pattern("cues.lead_in")
NAMES_A_PART, FAULT, WHY = pattern("cues.names_a_part"), pattern("cues.fault"), pattern("cues.why")
UNWANTED = re.compile(f"(?:{expression('cues.unwanted')})[^,;。{expression('cues.unwanted_end')}]*", re.I)
_THINGS, _PARTING = _cue("things"), _cue("parting")


def residue(text: str) -> str:
    """Return what is left once politeness and pointing words are gone."""
    return " ".join(re.findall(r"[^\W_]+", FILLER.sub(" ", text)))


def is_yes(text: str) -> bool:
    """A yes to a question. It is never enough for a proposal, which takes `language.consent`."""
    return YES.search(text) is not None and "?" not in text and not residue(YES.sub(" ", text))


def is_parting(text: str) -> bool:
    """Whether the text holds nothing but thanks and goodbyes, and so asks for no answer."""
    return bool(_PARTING.match(text)) and not re.search(r"[\w?]", _PARTING.sub(" ", text))


def only_repeats(text: str, shown: str) -> bool:
    """Whether the text adds no word, doubt or question to what was shown."""
    if NEGATOR.search(text) or QUESTION.search(text):
        return False
    left = residue(text)
    return {*latin_words(left), *re.findall(r"[^\x00-\x7f]", left)} <= terms(shown, characters=True)


def wanted(text: str) -> str:
    """Return the text with its "not A" and "instead of A" blanked out."""
    return blank_matches(UNWANTED, text)


def goods(text: str) -> frozenset[str]:
    """Return the kinds of goods that the text names. "Item" and "thing" name none."""
    return frozenset(name.lower() for name in _goods().findall(text) if not _THINGS.fullmatch(name))


def without_goods(text: str) -> str:
    return _goods().sub(" ", text)


@per_vocabulary
def _goods() -> re.Pattern[str]:
    names = "|".join(map(re.escape, sorted(shop_words("goods"), key=len, reverse=True))) or "(?!)"
    initials = "".join(sorted({re.escape(name[:1]) for name in shop_words("goods")}))
    ahead = f"(?=[{initials}])" if initials else ""  # or every name is tried at every space and digit
    return re.compile(rf"{ahead}(?:(?<![a-z])|(?![a-z]))({names})(?:e?s)?(?:(?![a-z])|(?<![a-z]))", re.I)
