"""A trained classifier and its guesses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from router.classifier.coverage import gist, novelty, questions
from router.classifier.features import (
    FUNCTION_WORDS,
    NUMBER,
    Names,
    Speller,
    is_chinese,
    is_content,
    is_entity,
    shape_terms,
    weighted_terms,
)
from router.classifier.labels import HUMAN, OUT_OF_SCOPE, ROLES, Role, number_routes, route_of
from router.classifier.parameters import Parameters

_LABEL_SHARE = 0.4  # of a route's score, the part that comes from its best label
_SHARPNESS = 4.0  # turns scores into probabilities
_ROUTE_SURE = 0.85
_INTENT_SURE = 0.7
_INTENT_PLAIN = 0.9
_PLAIN_SCORE = -0.1  # of the intent against all others
_PLAIN_CHARACTERS = 14
_LEAST_SCORE = -0.25  # below it the best route only looks good because the others are worse
_MOST_QUESTIONS = 4  # no template answers more
_TYPICAL_SCORE = 0.0  # above it a question is so like its label's examples that one new word is only phrasing
_ROLE_LEAD = 0.15  # how far the best role must score above "a request", since losing a request is the worst error
_LEAST_ROLE_SCORE = -0.3  # below it the text is like no role's examples


@dataclass(frozen=True)
class Guess:
    ranked: tuple[str, ...]
    """Every label, best first. The best is the best intent of the best route."""
    confidence: float
    """The probability of the best route."""
    route_sure: bool
    """Set for guesses whose route is right about 98% of the time, as measured with the bundled contracts."""
    intent_sure: bool
    """The route is sure, and the intent within it is clear too."""
    covered: bool
    """The text asks nothing beyond what the intent's examples ask, so a template can answer it."""
    typical: bool
    """It is so like this intent's examples, and no other's, that a model would have nothing to add."""
    fitting: tuple[str, ...]
    """The intents whose own subject is all that the text speaks of. "Cancel it" fits each one that cancels."""
    role: Role | None = None
    """This is set when the text, as a clause, is more likely to play that role than to be a request."""

    @property
    def label(self) -> str:
        return self.ranked[0]

    @property
    def route(self) -> str:
        return route_of(self.label)


class Classifier:
    """Guesses the intent of one request. It does not split a message into requests or understand negation."""

    def __init__(self, parameters: Parameters) -> None:
        self._labels = parameters.labels
        self._vocabulary = parameters.vocabulary
        self._weights = parameters.weights
        self._names = Names(parameters.goods)
        self._speller = Speller([*parameters.vocabulary.numbers, *FUNCTION_WORDS], parameters.frequent_words)
        self._entities = frozenset(filter(is_entity, parameters.vocabulary.numbers))
        self._label_words = [frozenset(words) for words in parameters.label_words]
        self._cores = [
            (label, frozenset(words))
            for label, words in zip(self._labels, parameters.core_words, strict=True)
            if label not in (HUMAN, OUT_OF_SCOPE)
        ]
        self._route_of = number_routes(self._labels)
        self._out_of_scope = self._route_of[self._labels.index(OUT_OF_SCOPE)]
        self._members = [
            [label for label, own in enumerate(self._route_of) if own == route]
            for route in range(max(self._route_of) + 1)
        ]

    def knows(self, word: str) -> bool:
        return word in self._vocabulary.numbers

    def guess(self, text: str) -> Guess:
        folded = self._names.fold(text)
        words = self._words(folded)
        by_route, by_label, within_route, by_role = self._scores(words, shape_terms(words))
        scores = self._route_scores(words, by_route, by_label)
        route = scores.index(max(scores))
        confidence = _probability_of_best(scores)
        best = max(self._members[route], key=within_route.__getitem__)
        clarity = _probability_of_best([within_route[label] for label in self._members[route]])

        merits = [scores[own] + score for own, score in zip(self._route_of, by_label, strict=True)]
        merits[best] = math.inf
        order = sorted(range(len(merits)), key=merits.__getitem__, reverse=True)
        says_something = len(words) > 2 or any(is_content(word) or is_entity(word) for word in words)
        route_sure = says_something and confidence >= _ROUTE_SURE and scores[route] >= _LEAST_SCORE
        asked, about = questions(folded), gist(words)
        return Guess(
            ranked=tuple([self._labels[label] for label in order]),
            confidence=confidence,
            route_sure=route_sure,
            intent_sure=route_sure and clarity >= _INTENT_SURE,
            covered=len(asked) <= _MOST_QUESTIONS and all(self._covers(best, self._words(one)) for one in asked),
            typical=clarity >= _INTENT_PLAIN and by_label[best] >= _PLAIN_SCORE and self._is_familiar(best, words),
            fitting=tuple([label for label, own in self._cores if about <= own]) if about else (),
            role=_role(by_role),
        )

    def _route_scores(self, words: Sequence[str], by_route: Sequence[float], by_label: Sequence[float]) -> list[float]:
        scores = [
            (1 - _LABEL_SHARE) * score + _LABEL_SHARE * max([by_label[label] for label in labels])
            for score, labels in zip(by_route, self._members, strict=True)
        ]
        if not self._entities.isdisjoint(words):
            # Whatever is asked about one of the shop's own ids is some specialist's business.
            rival = max(score for route, score in enumerate(scores) if route != self._out_of_scope)
            scores[self._out_of_scope] = min(scores[self._out_of_scope], rival - 0.01)
        return scores

    def _covers(self, label: int, question: Sequence[str]) -> bool:
        new = novelty(question, self._label_words[label])
        if new == 0:
            return True
        if new >= 2:
            return False
        _, by_label, _, _ = self._scores(question)
        return by_label[label] == max(by_label) and (new < 1 or by_label[label] >= _TYPICAL_SCORE)

    def _is_familiar(self, label: int, words: Sequence[str]) -> bool:
        """Chinese reuses few characters, so a remark can score well on them and still say something else.

        An id or a number marks a definite request, whose new words are its address or title.
        """
        if not any(map(is_chinese, words)) or NUMBER in words or not self._entities.isdisjoint(words):
            return True
        return len(words) <= _PLAIN_CHARACTERS and novelty(words, self._label_words[label]) < 1

    def _words(self, folded: str) -> list[str]:
        return [self._speller.mend(word) for word in self._names.split(folded)]

    def _scores(
        self, words: Sequence[str], shape: Sequence[str] = ()
    ) -> tuple[list[float], list[float], list[float], list[float]]:
        """By route, by label, by label within its route, and by role: the columns of `Parameters.weights`."""
        rows, values = self._vocabulary.vector(weighted_terms(words), shape)
        scores: list[float] = values.dot(self._weights.take(rows, axis=0)).tolist()
        labels_at = len(self._members)
        within_at = labels_at + len(self._labels)
        roles_at = within_at + len(self._labels)
        return scores[:labels_at], scores[labels_at:within_at], scores[within_at:roles_at], scores[roles_at:]


def _role(scores: Sequence[float]) -> Role | None:
    *by_role, request = scores
    best = max(by_role)
    return ROLES[by_role.index(best)] if best >= max(_LEAST_ROLE_SCORE, request + _ROLE_LEAD) else None


def _probability_of_best(scores: Sequence[float]) -> float:
    best = max(scores)
    return 1 / sum([math.exp(_SHARPNESS * (score - best)) for score in scores])
