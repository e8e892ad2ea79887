"""Training. Run as a child process, it reads examples and vocabulary as JSON on stdin and writes the file it is given.

The model is a set of linear support vector machines. They are fitted here rather than by scikit-learn, whose import
alone takes longer than all of this, and a new contract is waiting to be routed to.
"""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from router.classifier.coverage import core, topics
from router.classifier.features import (
    SHAPE,
    Floats,
    Names,
    SparseVector,
    Vocabulary,
    is_entity,
    neutral_goods,
    shape_terms,
    weighted_terms,
)
from router.classifier.labels import HUMAN, OUT_OF_SCOPE, ROLES, TrainingSet, number_routes, read_lines, role_examples
from router.classifier.parameters import Parameters
from router.classifier.similarity import unclaimed
from router.language.lexicon import use_vocabulary

_PASSES = 6
_SHARED_VISITS = 4  # in each pass, of an example that several labels have
_COST = 1.5  # of a misplaced example, against the size of the weights
_ROLE_COST = 4.0  # higher, since one small word often parts a role from a request
_AMPLE = 40  # examples; a label with fewer has each of them count for more
_SMALL_MARGIN = 0.9  # how much further from the boundary the examples of the smallest label are placed
_FEW = 20  # examples; a label with fewer is defended against the roles
_FEW_MARGIN = 1.5

Groups = Sequence[Sequence[Sequence[str]]]
"""For each label or role, the words of each of its examples."""


def train(examples: TrainingSet) -> Parameters:
    merged = _with_built_in(examples)
    labels = list(merged)
    goods = neutral_goods(examples)
    names = Names(goods)
    texts = [[names.split(names.fold(text)) for text in merged[label]] for label in labels]
    flat = [words for group in texts for words in group]
    described = [weighted_terms(words) for words in flat]
    clauses = [[names.split(names.fold(text)) for text in group] for group in role_examples().values()]
    described_clauses = [weighted_terms(words) for group in clauses for words in group]
    shapes = [shape_terms(words) for group in [*texts, *clauses] for words in group]
    vocabulary = Vocabulary.learn(described).extended([*described_clauses, *shapes])
    vectors = list(map(vocabulary.vector, [*described, *described_clauses], shapes))

    route_of_label = np.array(number_routes(labels))
    sizes = np.array([len(group) for group in texts])
    label = np.repeat(np.arange(len(labels)), sizes)[:, None]
    is_route = route_of_label[label] == np.arange(route_of_label.max() + 1)
    is_label = label == np.arange(len(labels))
    in_route = route_of_label[label] == route_of_label
    members = np.hstack([is_route, is_label, is_label])
    counted = np.hstack([np.ones_like(is_route), np.ones_like(is_label), in_route])

    # A few examples meet a new phrasing only in part, so they must score higher for it to clear the boundary.
    scarcity = np.clip(1 - members.sum(axis=0) / _AMPLE, 0, 1)
    scarcity[-len(labels) :] = 0  # Within a route the intents are equally scarce.
    margins = (1 + _SMALL_MARGIN * scarcity * members) * counted
    role_members, role_margins = _role_columns(texts, clauses)
    no_clauses = ((0, len(described_clauses)), (0, 0))  # The roles' examples have no say in routing.
    within_route = slice(members.shape[1] - len(labels), members.shape[1])
    members = np.hstack([np.pad(members, no_clauses), role_members])
    margins = np.hstack([np.pad(margins, no_clauses), role_margins])
    # An id may say which specialist is meant, but not what is asked of it.
    usable = np.ones((len(vocabulary.numbers), members.shape[1]), dtype=np.float32)
    usable[[number for term, number in vocabulary.numbers.items() if is_entity(term)], within_route] = 0
    usable[[number for term, number in vocabulary.numbers.items() if term.startswith(SHAPE)], : within_route.stop] = 0
    costs = np.where(np.arange(members.shape[1]) < within_route.stop, _COST, _ROLE_COST).astype(np.float32)

    word_counts = Counter(word for words in flat for word in words)
    return Parameters(
        labels=labels,
        vocabulary=vocabulary,
        weights=_fit(vectors, members, margins.astype(np.float32), usable, costs),
        goods=goods,
        frequent_words=[word for word, count in word_counts.most_common() if count >= 2 and len(word) >= 4],
        label_words=[sorted({topic for words in group for topic in topics(words)}) for group in texts],
        core_words=[
            core(group, names.split(name.replace("_", " "))) for name, group in zip(labels, texts, strict=True)
        ],
    )


def _with_built_in(examples: TrainingSet) -> dict[str, list[str]]:
    # A label's own words ("loyalty balance") are one more example, which matters when it has only five.
    merged = {label: [*texts, label.replace("_", " ")] for label, texts in examples.items()}
    merged[HUMAN] = [*read_lines(HUMAN), *examples.get(HUMAN, ())]
    merged[OUT_OF_SCOPE] = [*unclaimed(read_lines(OUT_OF_SCOPE), examples), *examples.get(OUT_OF_SCOPE, ())]
    return merged


def _role_columns(requests: Groups, clauses: Groups) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Return the members and margins of each role's column and of the requests' column, with requests' rows first.

    Where a request and a role have the same example, a label with few examples keeps it, since it has no other way
    to say what it serves. A large one, which lists "I changed my mind" among its ways to cancel, leaves it to the role.
    """
    of_roles = {tuple(words) for group in clauses for words in group}
    of_small = {tuple(words) for group in requests if len(group) < _FEW for words in group}
    margins = [
        _FEW_MARGIN if len(group) < _FEW else float(tuple(words) not in of_roles)
        for group in requests
        for words in group
    ]
    margins += [float(tuple(words) not in of_small) for group in clauses for words in group]
    column = [len(ROLES)] * sum(map(len, requests)) + [role for role, group in enumerate(clauses) for _ in group]
    members = np.array(column)[:, None] == np.arange(len(ROLES) + 1)
    return members, np.array(margins)[:, None] * np.ones(members.shape)


def _fit(
    vectors: Sequence[SparseVector], members: NDArray[np.bool_], margins: Floats, usable: Floats, costs: Floats
) -> Floats:
    """Minimise squared hinge loss by dual coordinate descent, for every column at once.

    `members` and `margins` have a row for each example: which side it belongs on, and how far (0 leaves it out).
    `usable` has a row for each term: 0 where a column may not use it. `costs` has an entry for each column.
    """
    signs = np.where(members, 1, -1).astype(np.float32)
    slack = 0.5 / costs
    steps = (margins > 0) / (
        np.array([(values * values).dot(usable.take(rows, axis=0)) for rows, values in vectors]) + slack
    )
    weights, duals = np.zeros_like(usable), np.zeros_like(margins)
    shuffler = np.random.default_rng(0)
    # Copies of an example under several labels pull against each other. Until they settle, the last one visited wins.
    terms = [rows.tobytes() for rows, _ in vectors]
    copies = Counter(terms)
    visits = np.repeat(np.arange(len(vectors)), [_SHARED_VISITS if copies[each] > 1 else 1 for each in terms])
    for _ in range(_PASSES):
        for i in shuffler.permutation(visits).tolist():
            rows, values = vectors[i]
            block, dual, sign = weights.take(rows, axis=0), duals[i], signs[i]
            change = np.maximum((margins[i] - sign * values.dot(block) - slack * dual) * steps[i], -dual)
            dual += change
            block += values[:, None].dot((change * sign)[None]) * usable.take(rows, axis=0)
            weights[rows] = block
    return weights


def main() -> None:
    examples, vocabulary = json.load(sys.stdin)
    use_vocabulary(vocabulary)
    train(examples).write(Path(sys.argv[1]))
