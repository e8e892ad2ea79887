"""What teaching needs to know of a workspace's files: its eval openers, its searches and what was exported.

A file is read again only after an edit. A broken one is passed over, since `switchdesk check` reports it.
"""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import yaml

from router.contract.examples import read_rows
from router.contract.loading import load_contract, yaml_paths
from router.contract.reloading import Stamp, stamp
from router.errors import ContractError
from router.lessons.trial import Opener

EXPORTED = "taught/examples.csv"
_AS_TEXT = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
"""Every value stays text, as `yes` and `10088` must."""


def openers_in(workspace: Path) -> list[Opener]:
    paths = yaml_paths((workspace / "contracts" / "evals").rglob("*"))
    return [opener for path in paths for opener in _openers(path, *stamp(path))]


def searches_in(workspace: Path) -> set[str]:
    """Each is written as `specialist.tool`."""
    paths = yaml_paths((workspace / "contracts").glob("*"))
    return {tool for path in paths for tool in _searches(path, *stamp(path))}


def exported_in(workspace: Path) -> dict[str, datetime]:
    """Return the questions of the lessons that were exported, each with the time of the last export."""
    with suppress(OSError, ValueError):
        path = workspace / "contracts" / EXPORTED
        at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        return {row.text: at for row in read_rows(path.read_text("utf-8-sig"), path.suffix)}
    return {}


def rows_in(table: Path) -> list[dict[str, str]]:
    """A table that does not exist has none."""
    return list(csv.DictReader(io.StringIO(table.read_text("utf-8-sig")))) if table.exists() else []


def exported_lessons(workspace: Path) -> dict[str, list[str]]:
    """Return the id of each lesson that the files hold, undone or not, with its questions."""
    found: dict[str, list[str]] = {}
    with suppress(OSError, ValueError, csv.Error):
        for row in rows_in(workspace / "contracts" / EXPORTED):
            if (lesson := row.get("lesson")) and (question := row.get("text")):
                found.setdefault(lesson, []).append(question)
    return found


@lru_cache(maxsize=256)
def _openers(path: Path, _: Stamp) -> tuple[Opener, ...]:
    with suppress(yaml.YAMLError, OSError, ValueError):
        return tuple(_first_messages(yaml.load(path.read_text("utf-8-sig"), _AS_TEXT)))
    return ()


def _first_messages(file: object) -> Iterator[Opener]:
    match file:
        case {"cases": dict(cases)}:
            for name, case in cases.items():
                match case:
                    case {"turns": [{"say": str(text)}, *_]}:
                        yield Opener(name, text)


@lru_cache(maxsize=256)
def _searches(path: Path, _: Stamp) -> tuple[str, ...]:
    with suppress(ContractError):
        contract = load_contract(path, example_files=False).contract
        return tuple(f"{contract.name}.{name}" for name, tool in contract.tools.items() if tool.knowledge)
    return ()
