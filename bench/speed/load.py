"""What is asked of a desk or a peer, and what comes back."""

from dataclasses import dataclass
from typing import Protocol


class WrongRun(Exception):
    """The run did not do what its figures would claim."""


@dataclass(frozen=True)
class Load:
    turns: int
    at_once: int
    gap: float = 0
    """Seconds from the start of one conversation to that of the next."""
    per_conversation: int = 1
    """A peer keeps no conversation, so each of its turns is a first."""
    two_intents: bool = False


@dataclass(frozen=True)
class Result:
    seconds: list[float]
    """Of each turn."""
    cpu: dict[str, float]
    """Seconds, by process."""


class Contender(Protocol):
    name: str

    def run(self, load: Load) -> Result: ...
