"""The smallest complete contract, and edited copies of it."""

from pathlib import Path

LOYALTY = Path(__file__).with_name("loyalty.yaml")


def edited(directory: Path, old: str, new: str) -> Path:
    text = LOYALTY.read_text("utf-8")
    assert old in text
    path = directory / LOYALTY.name
    path.write_text(text.replace(old, new, 1), "utf-8")
    return path
