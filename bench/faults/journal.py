"""The clients' log: what each customer sent and was told, what reached the shop, and when each fault struck."""

from collections import Counter
from time import monotonic
from typing import Any


class Journal:
    def __init__(self) -> None:
        self.entries: list[dict[str, Any]] = []
        self.counts = Counter[str]()
        self.answered: set[str] = set()
        self.waiting: dict[str, float] = {}
        """When each request that has no answer yet was first sent."""

    def add(self, entry: str, **fields: Any) -> None:
        self.entries.append({"entry": entry, "at": monotonic(), **fields})
        self.counts[entry] += 1
