"""The words of each language and of the shop's trade, read from the data files beside this one.

An entry is named `section.key`, and a language may leave it out. A word set is a list of phrases, or one string of
words with spaces between them. An expression is a regular expression, or a list of alternatives. Within it, `{han}` is
the range of Chinese characters, and any other `{name}` is an expression of the same section or a list of the
vocabulary, in the same language.

A process serves one workspace, so it has one vocabulary, which `load_settings` sets. Ask for whatever depends on the
vocabulary when it is needed, and not on import.
"""

import re
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

from router.language.text import HAN
from router.messages import Language, Text

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Tables = dict[str, dict[str, Any]]
_REFERENCE = re.compile(r"\{([a-z_]+)\}")


def _read(name: str) -> _Tables:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))


RETAIL = _read("retail")
_LANGUAGES: dict[str, _Tables] = {language: _read(language) for language in get_args(Language)}
_vocabulary = dict(RETAIL)
_cache_clearers: list[Callable[[], None]] = []


def section(language: str, name: str) -> dict[str, Any]:
    return _LANGUAGES[language].get(name, {})


def entries(name: str) -> list[Any]:
    """Return an entry, or a whole section, as each language that has it writes it."""
    return list(_by_language(name).values())


def sentence(name: str) -> Text:
    return Text(**_by_language(name))


@cache
def word_set(name: str) -> frozenset[str]:
    return frozenset(word for entry in entries(name) for word in (entry.split() if isinstance(entry, str) else entry))


def expressions(name: str, *, shop: bool = False) -> list[str]:
    """Return each language's expression. Only with `shop` may it refer to the vocabulary."""
    return [_expanded(language, name, shop) for language in _by_language(name)]


def expression(name: str) -> str:
    return "|".join(expressions(name))


def whole_words(name: str) -> str:
    """Return an expression that matches only whole words in the languages that put spaces between them."""
    forms = (
        rf"(?<![a-z'])(?:{form})(?![a-z'])" if section(language, "script")["spaces_between_words"] else form
        for language, form in zip(_by_language(name), expressions(name), strict=True)
    )
    return f"(?:{'|'.join(forms)})"


def pattern(name: str, flags: int = re.I) -> re.Pattern[str]:
    return re.compile(expression(name), flags)


def current_vocabulary() -> _Tables:
    return _vocabulary


def use_vocabulary(vocabulary: _Tables) -> None:
    if vocabulary != _vocabulary:
        _vocabulary.update(vocabulary)
        for clear in _cache_clearers:
            clear()


def per_vocabulary(function: _Function) -> _Function:
    """Cache a function's results for as long as the vocabulary stays the same."""
    cached = cache(function)
    _cache_clearers.append(cached.cache_clear)
    return cast(_Function, cached)


def shop_entries(key: str) -> list[Any]:
    return [table[key] for table in _vocabulary.values()]


def shop_words(key: str) -> list[str]:
    return [word for words in shop_entries(key) for word in words]


@per_vocabulary
def shop_pattern(name: str, flags: int = re.I) -> re.Pattern[str]:
    """Compile an expression that may refer to the vocabulary."""
    return re.compile("|".join(expressions(name, shop=True)), flags)


def _by_language(name: str) -> dict[str, Any]:
    title, _, key = name.partition(".")
    tables = {language: file[title] for language, file in _LANGUAGES.items() if title in file}
    if found := {language: table[key] for language, table in tables.items() if key in table} if key else tables:
        return found
    raise KeyError(f"no language file has `{name}`")


def _expanded(language: str, name: str, shop: bool) -> str:
    title, _, key = name.partition(".")

    def fill(reference: re.Match[str]) -> str:
        if reference[1] == "han":
            return HAN
        if shop and reference[1] in _vocabulary[language]:
            return f"(?:{'|'.join(map(re.escape, _vocabulary[language][reference[1]])) or '(?!)'})"
        return f"(?:{_expanded(language, f'{title}.{reference[1]}', shop)})"

    entry = section(language, title)[key]
    return _REFERENCE.sub(fill, entry if isinstance(entry, str) else "|".join(entry))
