"""How many event streams a gateway holds, in all and for each customer."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from router.gateway.problems import Problem, overloaded
from router.infra.open_files import room_for_streams
from router.store.admission import AdmissionLimits

log = structlog.get_logger()


class OpenStreams:
    def __init__(self, limits: AdmissionLimits) -> None:
        self._most, self._most_each = room_for_streams(limits.streams), limits.streams_per_customer
        self._open, self._of = 0, Counter[str]()
        if self._most < limits.streams:
            log.warning("the limit on open files leaves room for fewer than admission.streams", streams=self._most)

    @contextmanager
    def place(self, customer: str) -> Iterator[None]:
        if self._of[customer] >= self._most_each:
            detail = f"This customer has {self._most_each} event streams open. Close one."
            raise Problem(429, "too_many_streams", detail, retry_after=5)
        if self._open >= self._most:
            raise overloaded("This gateway has no room for another event stream. Try again shortly, or use `wait`.")
        self._open += 1
        self._of[customer] += 1
        try:
            yield
        finally:
            self._open -= 1
            self._of[customer] -= 1
            if not self._of[customer]:
                del self._of[customer]
