"""The ways in which a backend answers a write wrongly, and which writes meet which."""

import itertools
import json
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Answer:
    """What one attempt at a write is told in place of the shop's answer."""

    status: int
    body: str
    content_type: str = "application/json"
    made: bool = False
    """The shop carries the write out all the same."""
    kept: bool = False
    """Every repeat gets it too, as a backend keeps a refusal under its key."""


_USER_ERROR = {"data": {"write": {"result": None, "userErrors": [{"field": ["id"], "message": "Try again."}]}}}
_LIES = {
    "success: false": Answer(200, '{"success":false}'),
    "an empty body": Answer(200, ""),
    "2 MiB of HTML": Answer(200, "<html>" + "<p>Sign in.</p>" * 140_000, "text/html"),
}
_NO_ROUTE = Answer(404, "<html>404 Not Found</html>", "text/html")
REFUSAL = "declined_by_backend"
"""The run's contracts list this code."""
_REFUSED = json.dumps({"code": REFUSAL})

OF_A_WRITE: Mapping[str, tuple[Answer, ...]] = {
    **{f"200 with {name}, not made": (lie,) for name, lie in _LIES.items()},
    **{f"200 with {name}, made": (replace(lie, made=True),) for name, lie in _LIES.items()},
    "200 with a listed refusal code": (Answer(200, _REFUSED, kept=True),),
    "200 with a GraphQL user error": (Answer(200, json.dumps(_USER_ERROR)),),
    **{f"made, {status}, then 404": (Answer(status, "{}", made=True), _NO_ROUTE) for status in (408, 500, 502)},
}
OF_A_SECOND_CALL: Mapping[str, tuple[Answer, ...]] = {
    "400 on a second call": (Answer(400, "{}"),),
    "500 on a second call": (Answer(500, "{}"),),
    "a listed refusal on a second call, twice": (Answer(409, _REFUSED),) * 2,
}


class Mishaps:
    """Deals the mishaps to `share` of the writes. Every kind comes once before any comes again."""

    def __init__(self, kinds: Mapping[str, tuple[Answer, ...]], share: float, seed: str) -> None:
        self._kinds, self._share, self._chance = kinds, share, random.Random(seed)
        self._names = itertools.cycle(self._chance.sample(list(kinds), len(kinds)))
        self._dealt: dict[str, tuple[str, Iterator[Answer]]] = {}

    def next(self, mark: str) -> tuple[str, Answer | None]:
        """The write's mishap, if it has one, and this attempt's answer. With none, the shop's own answer goes."""
        if mark not in self._dealt:
            name = next(self._names) if self._chance.random() < self._share else ""
            answers = self._kinds.get(name, ())
            self._dealt[mark] = name, itertools.cycle(answers) if any(a.kept for a in answers) else iter(answers)
        name, left = self._dealt[mark]
        return name, next(left, None)
