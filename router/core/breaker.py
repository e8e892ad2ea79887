"""The circuit breaker, which rests a tool or a model that keeps failing, so that turns do not each wait for it."""

from dataclasses import dataclass, field

_MOST_KEPT = 10_000


@dataclass
class Breaker:
    """Counts failures since the service last answered anybody.

    After `limit` of one customer's, it rests for that customer, whose record may be all that is broken. It rests for
    everybody only once `limit` customers, and at least two, have failed. Each rest ends with one trial call.
    Calls that name no customer count as one customer's, which makes it a plain breaker.
    """

    limit: int
    rest: float = 5
    _failures: dict[str, int] = field(default_factory=dict)
    _own_until: dict[str, float] = field(default_factory=dict)
    _until: float = 0

    def admits(self, now: float, customer: str = "") -> bool:
        if now < self._own_until.get(customer, 0) or now < self._until:
            return False
        self._rest(customer, now)  # a trial that is cancelled reports nothing, so it cannot be waited for
        return True

    def answered(self) -> None:
        self._failures, self._own_until, self._until = {}, {}, 0

    def failed(self, now: float, customer: str = "") -> None:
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
