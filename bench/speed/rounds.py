"""Rounds in which every contender takes its turn, so that a noisy minute falls on all of them."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bench.speed.desks import PATHS
from bench.speed.load import Contender, Load, WrongRun
from bench.speed.stub import Stub

SLOW_SECONDS = 0.4
PER_CONVERSATION = 5
_GAP_SECONDS, _PACED_TURNS = 0.1, 12


@dataclass(frozen=True)
class Sample:
    """One contender's round, by the turn. Times are in milliseconds."""

    calls: float
    prompt_bytes: float
    p50: float
    processes: dict[str, float]

    @property
    def cpu(self) -> float:
        return sum(ms for name, ms in self.processes.items() if name != "shop")


class Rounds:
    def __init__(self, stub: Stub, contenders: Sequence[Contender], at_once: int) -> None:
        self._stub, self._contenders, self._at_once = stub, contenders, at_once
        self.samples = defaultdict[tuple[str, str], list[Sample]](list)
        """By contender and measure: `cpu`, `first` (turns alone), `slow` (model) or `two` (intents)."""

    def warm(self) -> None:
        for contender in self._contenders:
            self._stub.play()
            contender.run(Load(2 * self._at_once, self._at_once))

    def cpu(self, rounds: int, turns: int) -> None:
        for number in range(rounds):
            for contender in self._in_order(number):
                if contender.name in PATHS:
                    self._take(contender, "cpu", Load(turns, self._at_once, per_conversation=PER_CONVERSATION))
                    self._take(contender, "first", Load(turns // 2, self._at_once))
                else:
                    self._take(contender, "cpu", Load(turns // 2, self._at_once))

    def latency(self, rounds: int) -> None:
        """Turns arrive at one pace for all. Sent back to back, the quickest would queue for CPU, and no other."""
        paced = Load(_PACED_TURNS, self._at_once, _GAP_SECONDS)
        for number in range(rounds):
            for contender in self._in_order(number):
                self._take(contender, "slow", paced, SLOW_SECONDS)
                if contender.name in PATHS:
                    self._take(contender, "two", replace(paced, two_intents=True), SLOW_SECONDS)

    def _in_order(self, number: int) -> Sequence[Contender]:
        return self._contenders[:: -1 if number % 2 else 1]

    def _take(self, contender: Contender, measure: str, load: Load, model_seconds: float = 0) -> None:
        self._stub.play(model_seconds)
        result = contender.run(load)
        seen, turns = self._stub.play(), len(result.seconds)
        if (path := PATHS.get(contender.name)) and {kind for kind in ("route", "agent") if seen[kind]} != path.kinds:
            raise WrongRun(f"The path `{contender.name}` made these model calls in {turns} turns: {dict(seen)}")
        processes = {name: 1000 * seconds / turns for name, seconds in result.cpu.items()}
        sample = Sample(
            seen["calls"] / turns, seen["bytes"] / turns, 1000 * statistics.median(result.seconds), processes
        )
        self.samples[contender.name, measure].append(sample)
        said = f"p50 {sample.p50:.1f} ms" if model_seconds else f"{sample.cpu:.2f} ms of CPU a turn"
        print(f"{contender.name}, {measure}, round {len(self.samples[contender.name, measure])}: {said}", flush=True)
