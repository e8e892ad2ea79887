"""The small, closed classes of words that steer a conversation: yes, no, but, don't, if, it.

Everything here takes folded text. The words are under `[cues]` in the language files.
"""

import re
from dataclasses import dataclass
from typing import Literal

from router.language.lexicon import expression, pattern, whole_words
from router.language.text import HAN, latin_words, terms


def _cue(name: str) -> re.Pattern[str]:
    return re.compile(whole_words(name), re.I)


def _opening(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{whole_words(name)}[\s,.!~。、-]*)+", re.I)


_YES = _opening("cues.yes")
_NO = _opening("cues.no")
_BACKING_OUT = _cue("cues.backing_out")
_HESITATION = _cue("cues.hesitation")
_AMEND = _opening("cues.amend")
_SMALL_TALK: dict[Literal["greeting", "thanks", "farewell", "help"], re.Pattern[str]] = {
    "thanks": _cue("cues.thanks"),
    "farewell": _cue("cues.farewell"),
    "help": _cue("cues.help"),
    "greeting": _cue("cues.greeting"),
}
_FILLER = _cue("cues.filler")

NEGATOR = _cue("cues.negator")
PRONOUN = _cue("cues.pronoun")
OTHER = _cue("cues.other")
ADDITION = _cue("cues.addition")
INSTEAD = _cue("cues.instead")
EVERYTHING = _cue("cues.everything")
CONFIRM = _cue("cues.confirm")
WITHDRAW = _cue("cues.withdraw")
_STOPS = _cue("cues.stops")
_ABOUT_A_REQUEST = _cue("cues.about_a_request")
HOW_IT_STANDS = _cue("cues.how_it_stands")
CONDITION = _cue("cues.condition")
WISH = _cue("cues.wish")
HOW_TO = pattern("cues.how_to")
ASKS_WHAT_IT_IS = pattern("cues.asks_what_it_is")
ASKS_IF_DONE = pattern("cues.asks_if_done")
NAMES_A_PART = pattern("cues.names_a_part")
""" "The lamp from A" means that thing, even if A holds only one and it is another."""
TOPIC = pattern("cues.topic")
_RETELLS = pattern("cues.retells")
_NARRATES = pattern("cues.narrates", re.NOFLAG)
_REQUESTS = pattern("cues.requests", re.NOFLAG)
_WONDERS = pattern("cues.wonders")
_QUESTION = pattern("cues.question")
_STATEMENT = pattern("cues.statement")
_FORBIDS = pattern("cues.forbids")
_LEAD_IN = pattern("cues.lead_in")
_ELLIPTICAL = pattern("cues.elliptical")

_PREAMBLE = re.compile(f"^(?:{expression('cues.preamble')})+", re.I)
_UNWANTED = re.compile(f"(?:{expression('cues.unwanted')})[^,;。{expression('cues.unwanted_end')}]*", re.I)
_STALL = pattern("cues.stall")
_NOISE = re.compile(f"(?:{expression('cues.noise')})+", re.I)
_GIVES = pattern("cues.gives")
_FAULT = pattern("cues.fault")
_WHAT_IS_KEPT = pattern("cues.what_is_kept")


@dataclass(frozen=True, slots=True)
class Stance:
    """How a message opens, and where its own content starts."""

    word: Literal["yes", "no"] | None
    amends: bool
    rest: int


def stance(text: str) -> Stance:
    start = len(text) - len(_PREAMBLE.sub("", text))
    no, yes = _NO.match(text, start), _YES.match(text, start)
    opening = no or yes
    rest = opening.end() if opening else start
    amend = _AMEND.match(text, rest)
    word: Literal["yes", "no"] | None = "no" if no else "yes" if yes else None
    return Stance(word, amend is not None, amend.end() if amend else rest if opening else 0)


def backs_out(text: str) -> bool:
    """ "Actually never mind", with nothing asked for in its place."""
    left, count = _BACKING_OUT.subn(" ", text)
    return count > 0 and not residue(_HESITATION.sub(" ", left))


def is_no(text: str) -> bool:
    """A no or a backing out, and nothing more."""
    opening = stance(text)
    return backs_out(text) or (opening.word == "no" and not residue(text[opening.rest :]))


def withdraws(text: str) -> bool:
    """ "Don't do it" and "withdraw my request", with nothing asked for in its place. An id may say which."""
    left, count = _STOPS.subn(" ", text)
    left, more = WITHDRAW.subn(" ", left)
    for dull in (_ABOUT_A_REQUEST, _BACKING_OUT, _HESITATION, re.compile(r"[A-Za-z#-]*\d{4,}")):
        left = dull.sub(" ", left)
    return count + more > 0 and not residue(left)


def residue(text: str) -> str:
    """What is left once politeness and pointing words are gone."""
    return " ".join(re.findall(r"[^\W_]+", _FILLER.sub(" ", text)))


def only_repeats(text: str, shown: str) -> bool:
    """Whether the text adds no word, doubt or question to what was shown."""
    if NEGATOR.search(text) or _QUESTION.search(text):
        return False
    left = residue(text)
    said = set(latin_words(left)) | set(re.findall(r"[^\x00-\x7f]", left))
    return said <= terms(shown, characters=True)


def small_talk(text: str) -> Literal["greeting", "thanks", "farewell", "help", "wordless"] | None:
    if not re.search(r"[^\W_]", text):
        return "wordless"
    if len(text) > 60:
        return None
    kind, left = None, text
    for name, cue in _SMALL_TALK.items():
        left, count = cue.subn(" ", left)
        kind = kind or (name if count else None)
    return kind if kind and not residue(left) else None


def elliptical(text: str) -> str | None:
    """For "and the X?", which leaves out what is asked about it, the X."""
    match = _ELLIPTICAL.fullmatch(text)
    return match["en"] or match["zh"] if match else None


def is_question(text: str) -> bool:
    return _QUESTION.search(text) is not None


def only_talks_about(text: str) -> bool:
    """ "Why was it cancelled?" and "I cancelled it" have every word of a request to cancel, and are none."""
    return bool(
        _RETELLS.search(text) or _WONDERS.search(text) or (_NARRATES.search(text) and not _REQUESTS.search(text))
    )


def is_remark(text: str) -> bool:
    """A whole Chinese sentence that neither asks nor requests anything."""
    return len(re.findall(f"[{HAN}]", text)) > 8 and not WISH.search(text) and not is_question(text)


def is_background(text: str) -> bool:
    """ "I bought a lamp last week" leads up to a request and is not one."""
    return bool(_STATEMENT.search(text)) and not WISH.search(text) and not is_question(text)


def forbidden_action(text: str) -> str | None:
    """For "don't X", the X."""
    match = _FORBIDS.match(text)
    return text[match.end() :] or None if match else None


def wanted(text: str) -> str:
    """The text without its "not A" and "instead of A"."""
    return _UNWANTED.sub(" ", text)


def lead_in(text: str) -> int:
    """How many characters of "my new address is …" come before the answer itself."""
    match = _LEAD_IN.match(text)
    return match.end() if match and match.end() < len(text) else 0


def stalls(text: str) -> bool:
    """ "Hold on, let me check", with no name or number beside it."""
    if len(text) > 80 or _GIVES.search(text):
        return False
    return bool(_STALL.search(text) or _NOISE.fullmatch(text)) and not backs_out(text)


def finds_fault(value: str) -> bool:
    """In "my title is Wrong", what stands where the value would is a complaint about it."""
    return _FAULT.fullmatch(value[:200]) is not None


def asks_what_is_kept(text: str) -> bool:
    return _WHAT_IS_KEPT.search(text[:500]) is not None
