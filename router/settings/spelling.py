"""Variables and keys that look like settings and are none, each with the nearest name that is one."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from pathlib import Path

from dotenv.parser import parse_stream
from pydantic import BaseModel

PREFIX = "SWITCHDESK_"
READ_ONLY = f"{PREFIX}READ_ONLY"

_OF_COMMANDS = (f"{PREFIX}TOKEN",)
_FROM_KUBERNETES = re.compile(r".*_(?:SERVICE_(?:HOST|PORT\w*)|PORT_\d+_(?:TCP|UDP)\w*)=.*|.*_PORT=(?:tcp|udp)://.*")
_NO = ("0", "false", "f", "no", "n", "off")
_LINE = re.compile(r"\s*(?:(?:export|set) +|\$env:)?([\w.-]*)[\s:=]*(.*)", re.I)


@dataclass(frozen=True, slots=True)
class Misspelling:
    warning: str
    stops_writes: bool = False
    """It seems to ask for `read_only`, so the desk takes the safe side."""


def misspellings(model: type[BaseModel], dotenv: Path) -> list[Misspelling]:
    """Those of the process's variables, and of the lines of a `.env` file."""
    saved, found = dict[str, str](), list[Misspelling]()
    for line, name, value, readable in _lines(dotenv):
        if readable:
            saved[name] = value
        elif _seems_ours(name):
            found.append(_judged(f"line {line} of .env is not NAME=value", name, value, ""))
    known = [*(PREFIX + name for name in _names(model)), *_OF_COMMANDS]
    for name, value in (saved | dict(os.environ)).items():
        top = name.upper().partition("__")[0]  # a wrong key further down is an error when the settings are read
        is_read = top in known and (name.startswith(PREFIX) or name in os.environ)
        if not value or is_read or _FROM_KUBERNETES.fullmatch(f"{name}={value}"):
            continue
        if _seems_ours(name) or (name in saved and _is_near(name, "READONLY")):
            found.append(_judged(f"{name} is no setting", name, value, _nearest(name, known)))
    return found


def nearest_key(model: type[BaseModel], place: Sequence[str | int]) -> str:
    """Return the end of a message that offers the setting nearest to an unknown key, which may be in another table."""
    names = [name.lower().replace("__", ".") for name in _names(model)]
    if len(place) > 1 and place[-1] in model.model_fields:
        return f"; `{place[-1]}` belongs above the first [table]"
    close = get_close_matches(".".join(map(str, place)).lower(), names, 1, 0.75)
    return f"; did you mean `{close[0]}`?" if close else ""


def _judged(fault: str, name: str, value: str, hint: str) -> Misspelling:
    bare = re.sub(r"^[A-Z]+[_.-]?DESK", "", name.upper()) if _seems_ours(name) else name
    if (_is_near(bare, "READONLY") or "READONLY" in _letters(name)) and value.lower() not in _NO:
        return Misspelling(f"{fault}; did you mean {READ_ONLY}=true? Writes are off until it is put right", True)
    return Misspelling(f"{fault}, and is ignored{hint}")


def _nearest(name: str, known: Sequence[str]) -> str:
    by_letters: Mapping[str, str] = {_letters(each.removeprefix(PREFIX)): each for each in known}
    close = get_close_matches(_letters(name.upper().removeprefix(PREFIX)), by_letters, 1)
    return f"; did you mean {by_letters[close[0]]}?" if close else ""


def _seems_ours(name: str) -> bool:
    return _is_near(_letters(name)[: len(PREFIX) - 1], "SWITCHDESK")


def _is_near(name: str, letters: str) -> bool:
    return SequenceMatcher(None, _letters(name), letters).ratio() >= 0.8


def _letters(name: str) -> str:
    return re.sub(r"[^A-Z]", "", name.upper())


def _names(model: type[BaseModel]) -> Iterator[str]:
    for name, field in model.model_fields.items():
        yield name.upper()
        if isinstance(field.default, BaseModel):
            yield from (f"{name.upper()}__{inner}" for inner in _names(type(field.default)))


def _lines(dotenv: Path) -> Iterator[tuple[int, str, str, bool]]:
    """Each line's number, name and value, and whether python-dotenv takes a value from it."""
    if not dotenv.is_file():
        return
    with dotenv.open(encoding="utf-8-sig") as stream:
        for each in parse_stream(stream):
            text = each.original.string
            line = each.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            if each.key is not None and each.value is not None:
                yield line, each.key, each.value, True
            elif (each.error or each.key) and (parts := _LINE.match(text)):
                yield line, parts[1], parts[2].strip(), False
