"""How hard a run tries, and what counts as a hang."""

import signal
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass

import hypothesis
import pytest

HANG_SECONDS = 10


@dataclass(frozen=True)
class Effort:
    times: int
    seed: int
    covered: Counter

    @property
    def long(self):
        return self.times > 1

    def run(self, check, strategy, examples, *, shrink=True):
        """The same seed gives the same inputs."""
        phases = [hypothesis.Phase.generate, *([hypothesis.Phase.shrink] if shrink else [])]

        @hypothesis.seed(self.seed)
        @hypothesis.settings(
            max_examples=examples * self.times,
            phases=phases,
            deadline=None,
            database=None,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(strategy)
        def each(value):
            check(value)

        each()


@contextmanager
def no_hang():
    """Counts this process's CPU, so a busy machine does not trip it."""
    before = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail(f"still at work after {HANG_SECONDS} CPU-seconds"))
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
