"""Examples that two specialists both claim."""

from router.coordinator.classifier.features import tokens
from router.coordinator.classifier.labels import Examples, route_of


def collisions(examples: Examples) -> list[tuple[str, str, str, str]]:
    """Equal or near-equal examples in different specialists, as (label, example, other label, other example)."""
    seen: dict[str, tuple[str, str]] = {}
    found = []
    for label, texts in examples.items():
        for text in texts:
            first = seen.setdefault(" ".join(tokens(text)), (label, text))
            if route_of(first[0]) != route_of(label):
                found.append((*first, label, text))
    return found
