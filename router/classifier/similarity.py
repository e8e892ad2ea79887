"""Examples that two routes both claim."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from router.classifier.features import is_chinese, is_content, normalise, split_words
from router.classifier.labels import HUMAN, OUT_OF_SCOPE, TrainingSet, route_of
from router.language.lexicon import word_set

_LONG_EXAMPLE = 7  # words; from here on, one word more or less leaves an example near-equal
_POLITENESS = word_set("classifier.politeness")
_SMALL_ROUTE = 100  # examples; a larger route outweighs stray out-of-scope ones unaided


def collisions(examples: TrainingSet) -> list[tuple[str, str, str, str]]:
    """Equal or near-equal examples in different specialists, as (label, example, other label, other example).

    Near-equal is equal but for case, punctuation, numbers and politeness, or for one extra word in a long example.
    """
    claims: defaultdict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)
    for label, texts in examples.items():
        if label not in (HUMAN, OUT_OF_SCOPE):
            for text in texts:
                claims[essence_of(text)].append((label, text))
    found: dict[frozenset[tuple[str, str]], tuple[str, str, str, str]] = {}
    for essence, owners in claims.items():
        for near in _near(essence):
            for one in owners:
                for other in claims.get(near, ()):
                    if route_of(one[0]) != route_of(other[0]):
                        found.setdefault(frozenset((one, other)), (*one, *other))
    return list(found.values())


def unclaimed(built_in: Sequence[str], examples: TrainingSet) -> list[str]:
    """The built-in out-of-scope examples that no specialist repeats, and that are not about a small one's subject."""
    by_route: defaultdict[str, list[str]] = defaultdict(list)
    for label, texts in examples.items():
        if label not in (HUMAN, OUT_OF_SCOPE):
            by_route[route_of(label)].extend(texts)
    taken = {essence_of(text) for texts in by_route.values() for text in texts}
    subjects = _subjects(list(by_route.values()))
    return [text for text in built_in if essence_of(text) not in taken and subjects.isdisjoint(_keywords(text))]


def _subjects(routes: Sequence[Sequence[str]]) -> set[str]:
    """Keywords that a small route repeats at ten times the rate of the others, or more."""
    counts = [Counter(keyword for text in texts for keyword in _keywords(text)) for texts in routes]
    everywhere = sum(counts, Counter[str]())
    total = sum(map(len, routes))
    return {
        keyword
        for texts, own in zip(routes, counts, strict=True)
        if len(texts) < _SMALL_ROUTE
        for keyword, count in own.items()
        if count >= max(2, len(texts) / 10) and (everywhere[keyword] - count) / total <= count / len(texts) / 10
    }


def _keywords(text: str) -> set[str]:
    words = split_words(normalise(text))
    english = {word.removesuffix("s") for word in words if is_content(word) and not is_chinese(word)}
    return english | {a + b for a, b in pairwise(words) if all(is_chinese(w) and is_content(w) for w in (a, b))}


def essence_of(text: str) -> tuple[str, ...]:
    return tuple(word for word in split_words(normalise(text)) if word not in _POLITENESS)


def _near(essence: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    yield essence
    if len(essence) >= _LONG_EXAMPLE:
        yield from (essence[:i] + essence[i + 1 :] for i in range(len(essence)))
