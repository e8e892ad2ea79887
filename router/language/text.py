"""Text as people type it: widths, invisible characters, words and language."""

import re
from collections.abc import Callable
from functools import cache

from router.messages import Language

HAN = "\u3400-\u9fff"
HAS_HAN = re.compile(f"[{HAN}]")

_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\u00ad\u200b\u200c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_FOLD = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"), ord("-"))
    | dict.fromkeys(map(ord, "\u2018\u2019"), ord("'"))
    | dict.fromkeys(map(ord, "\u3000\u00a0\u202f\t"), ord(" "))
)
_UNFOLDED = re.compile(f"[{''.join(map(chr, _FOLD))}]")
_UP_TO_A_PAUSE = re.compile(r".*(?:[,;.!?]\s|[，；。！？\n])", re.S)
_OPEN_ENDED = re.compile(r"[\w@.+() -]{0,60}\Z")
_HAN_RUN = re.compile(f"[{HAN}]+")
_LATIN = re.compile(r"[a-z0-9]+(?:['.][a-z0-9]+)*")
_ENGLISH_GRAMMAR = re.compile(
    r"(?<![a-z])(?:i|my|me|you|the|is|it|to|for|of|and|please|where|what|how|can|has|want|need)(?![a-z])", re.I
)
_ENGLISH_WORD = re.compile(r"(?<![\w@.#/-])(?!ok(?:ay)?\b|x+[sl]\b)[a-z]{2,}(?![\w@/-]|\.\w| ?\d)", re.I)


def tidy(text: str) -> str:
    """Drop what cannot be seen. Everything else stays as typed, since it may go on an invoice."""
    return _INVISIBLE.sub("", text).strip()


def fold(text: str) -> str:
    """Write full-width characters, dashes and quotes as ASCII, and traditional Chinese as simplified.

    Positions do not move, so a span of the result gives the characters that were typed.
    """
    if text.isascii() and "\t" not in text:
        return text
    text = _UNFOLDED.sub(lambda found: found[0].translate(_FOLD), text)  # `translate` alone looks up every character
    return _HAN_RUN.sub(lambda run: _simplified(run[0]), text)


def _simplified(run: str) -> str:
    try:
        run.encode("gb2312")  # it holds only simplified characters, so most text never loads the converter
    except UnicodeEncodeError:
        return converted if len(converted := _converter()(run)) == len(run) else run
    return run


@cache
def _converter() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert


def lower_ascii(text: str) -> str:
    """Positions do not move, as they can with `lower`."""
    return text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")


def detect_language(text: str, otherwise: Language) -> Language:
    """A bare id, number or emoji has no language and keeps the conversation's."""
    text = fold(text)
    if _HAN_RUN.search(text):
        return "en" if len(_ENGLISH_GRAMMAR.findall(text)) >= 2 else "zh"
    return "en" if _ENGLISH_WORD.search(text) else otherwise


def latin_words(text: str) -> list[str]:
    """Lower-case words, with a plural `s` dropped."""
    words = _LATIN.findall(fold(text).lower())
    return [word[:-1] if len(word) > 3 and word.endswith("s") else word for word in words]


def terms(text: str, *, characters: bool) -> set[str]:
    """Latin words and pairs of Chinese characters; with `characters`, single ones too."""
    found = set(latin_words(text))
    for run in _HAN_RUN.findall(text):
        found.update(run[i : i + 2] for i in range(len(run) - 1))
        if characters or len(run) == 1:
            found.update(run)
    return found


def blank_matches(pattern: re.Pattern[str], text: str) -> str:
    """Turn each match into spaces, so that positions do not move."""
    return pattern.sub(lambda found: " " * len(found[0]), text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def join(items: list[str], language: Language) -> str:
    return ("、" if language == "zh" else ", ").join(items)


def shortened(text: str, limit: int) -> str:
    """Unlike `clip`, cut at a pause if there is one: half a phone number or name would get past the masking."""
    if len(text) <= limit:
        return text
    start = text[: limit - 1]
    pause = _UP_TO_A_PAUSE.match(start)
    return (pause[0].rstrip() if pause and pause.end() > limit // 3 else _OPEN_ENDED.sub("", start)) + "…"
