"""Resting a model that has stopped answering, so that turns do not each wait for it."""

from dataclasses import dataclass


@dataclass
class Breaker:
    """Opens after `limit` silences in a row, then lets one call through every `rest` seconds until one is answered."""

    limit: int
    rest: float
    _silences: int = 0
    _until: float = 0

    def admits(self, now: float) -> bool:
        if self._silences < self.limit:
            return True
        if now < self._until:
            return False
        self._until = now + self.rest  # a trial that is cancelled reports nothing, so it cannot be waited for
        return True

    def answered(self) -> None:
        self._silences = 0

    def went_silent(self, now: float) -> None:
        self._silences += 1
        self._until = now + self.rest
