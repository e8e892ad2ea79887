"""Resting a tool that keeps failing, for one customer or for all of them."""

from dataclasses import dataclass, field

_MOST_KEPT = 10_000


@dataclass
class Breaker:
    """Counts failures since the tool last answered anybody.

    After `limit` of one customer's, it rests for that customer, whose record may be all that is broken. It rests for
    everybody only once `limit` customers, and at least two, have failed. Each rest ends with one trial call.
    """

    limit: int
    rest: float = 5
    _failures: dict[str, int] = field(default_factory=dict)
    _own_until: dict[str, float] = field(default_factory=dict)
    _until: float = 0

    def admits(self, customer: str, now: float) -> bool:
        if now < self._own_until.get(customer, 0) or now < self._until:
            return False
        self._rest(customer, now)  # a trial that is cancelled reports nothing, so it cannot be waited for
        return True

    def answered(self) -> None:
        self._failures, self._own_until, self._until = {}, {}, 0

    def failed(self, customer: str, now: float) -> None:
        if customer in self._failures or len(self._failures) < _MOST_KEPT:
            self._failures[customer] = self._failures.get(customer, 0) + 1
        self._rest(customer, now)

    def _rest(self, customer: str, now: float) -> None:
        if len(self._failures) >= max(self.limit, 2):
            self._until = now + self.rest
            if customer in self._failures:  # the next trial is another's, or a broken record could take them all
                self._own_until[customer] = now + 2 * self.rest
        elif self._failures.get(customer, 0) >= self.limit:
            self._own_until[customer] = now + self.rest
