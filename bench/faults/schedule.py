"""Which faults a seed gives, in rounds. Those of one round overlap, and never strike one service twice."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

WORKERS = ("gateway", "coordinator", "specialist")
KINDS = (
    *(f"{verb} {worker}" for verb in ("kill", "freeze") for worker in WORKERS),
    *("restart nats", "stop nats node", "restart redis", "restart shop", "drop answers"),
    *("duplicate messages", "corrupt messages", "slow model", "dead model"),
)
_AT_ONCE = 4


@dataclass(frozen=True)
class Fault:
    kind: str
    target: str
    delay: float
    """From the start of its round."""
    at_commit: bool
    """It waits for the moment when the shop has made a write and not yet said so."""

    @property
    def service(self) -> str:
        return self.target.partition("-")[0]


def rounds(
    seed: int, count: int, specialists: Sequence[str], replicas: int, kinds: Sequence[str] = KINDS
) -> list[list[Fault]]:
    """Every kind comes once before any comes again. Every other kill has a round to itself, so as to be timed."""
    chance = random.Random(seed)
    planned: list[list[Fault]] = []
    shared: list[list[Fault]] = []
    kills = 0
    for _, kind in zip(range(count), _shuffled(kinds, chance), strict=False):
        fault = Fault(
            kind, _target(kind, specialists, replicas, chance), round(chance.uniform(0, 1.5), 2), chance.random() < 0.7
        )
        kills += kind.startswith("kill")
        if kind.startswith("kill") and kills % 2:
            planned.append([fault])
            continue
        roomy = (r for r in shared if len(r) < _AT_ONCE and all(other.service != fault.service for other in r))
        if (joined := next(roomy, None)) is None:
            planned.append(joined := [])
            shared.append(joined)
        joined.append(fault)
    return planned


def _shuffled(kinds: Sequence[str], chance: random.Random) -> Iterator[str]:
    while True:
        yield from chance.sample(kinds, len(kinds))


def _target(kind: str, specialists: Sequence[str], replicas: int, chance: random.Random) -> str:
    noun = kind.split()[1]
    if noun in WORKERS:
        return f"{chance.choice(specialists) if noun == 'specialist' else noun}-{chance.randint(1, replicas)}"
    return f"nats-{chance.randint(1, 3)}" if kind == "stop nats node" else noun
