"""Telling a burst of write attempts from a customer who has several things to change."""

from pydantic import Field

from router.messages import Strict


class WriteBurst(Strict):
    """More than `attempts` within `seconds` stop a conversation's writes."""

    attempts: int = Field(15, ge=1, le=1_000)
    seconds: float = Field(120, gt=0)


class Attempts(Strict):
    """A conversation's latest calls of write tools, whether they were proposed or refused."""

    at: tuple[float, ...] = ()
    stopped: bool = False

    def after(self, count: int, now: float, burst: WriteBurst) -> "Attempts":
        """Time does not lift a stop: a person does."""
        at = (*(then for then in self.at if now - then < burst.seconds), *[now] * count)
        return Attempts(stopped=True) if self.stopped or len(at) > burst.attempts else Attempts(at=at)
