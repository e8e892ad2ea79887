"""A trained classifier and its guesses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from router.coordinator.classifier.features import terms, tokens
from router.coordinator.classifier.labels import route_of


@dataclass(frozen=True)
class Guess:
    ranked: tuple[str, ...]
    confidence: float
    route_sure: bool
    intent_sure: bool
    covered: bool

    @property
    def label(self) -> str:
        return self.ranked[0]

    @property
    def route(self) -> str:
        return route_of(self.label)


class Classifier:
    def __init__(self, path: Path) -> None:
        with np.load(path) as data:
            self._labels: list[str] = data["labels"].tolist()
            self._index = {term: i for i, term in enumerate(data["terms"].tolist())}
            self._idf, self._weights, self._bias = data["idf"], data["weights"], data["bias"]

    def guess(self, text: str) -> Guess:
        rows = [i for term in terms(tokens(text)) if (i := self._index.get(term)) is not None]
        values = self._idf[rows]
        odds = np.exp(5 * (values @ self._weights[rows] / (np.linalg.norm(values) or 1) + self._bias))
        shares = dict(zip(self._labels, (odds / odds.sum()).tolist(), strict=True))
        routes: dict[str, float] = {}
        for label, share in shares.items():
            routes[route_of(label)] = routes.get(route_of(label), 0) + share
        ranked = tuple(sorted(shares, key=lambda label: (-routes[route_of(label)], -shares[label])))
        confidence = routes[route_of(ranked[0])]
        return Guess(ranked, confidence, confidence > 0.8, confidence > 0.8 and shares[ranked[0]] > 0.6, True)
