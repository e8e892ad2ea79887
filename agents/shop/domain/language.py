"""The two languages that the shop answers in."""

import sqlite3
from typing import Literal

Language = Literal["en", "zh"]


def localised(row: sqlite3.Row, column: str, language: Language) -> str:
    """A column in the given language, or in the only one that the record has."""
    text: str = (language == "zh" and row[f"{column}_zh"]) or row[column] or ""
    return text


def item_name(name: str, options: str, language: Language) -> str:
    """Name an item with its options: "T-shirt (blue, M)"."""
    if not options:
        return name
    return f"{name}（{options}）" if language == "zh" else f"{name} ({options})"
