"""Everything that the announced contracts let a coordinator understand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from router.classifier import OUT_OF_SCOPE, Classifier, Guess, load_classifier
from router.contract.examples import as_shown
from router.language.entities import Entities
from router.language.lexicon import section
from router.language.text import detect_language, join
from router.messages import IntentCard, Language, Manifest, version_key


@dataclass(frozen=True)
class Catalog:
    versions: dict[str, list[Manifest]]
    """By specialist, the newest first."""
    intents: dict[str, IntentCard]
    """By label: `specialist.intent`."""
    entities: Entities
    classifier: Classifier

    def guess(self, text: str) -> Guess:
        return self.classifier.guess(self.entities.for_routing(text))

    def with_versions(self, manifests: Iterable[Manifest]) -> "Catalog":
        """New versions of known specialists can take work before the classifier has learnt their examples."""
        announced = _by_name(manifests)
        return replace(self, versions={name: announced.get(name, own) for name, own in self.versions.items()})

    def writes(self, label: str) -> bool:
        return label in self.intents and self.intents[label].writes

    def entities_known_to(self, route: str) -> set[str]:
        return set(self.versions[route][0].entities) if route in self.versions else set()

    def title(self, label: str, language: Language) -> str:
        """An intent with no title goes by its first example."""
        card = self.intents[label]
        if card.title:
            return card.title[language]
        shown = [as_shown(text) for text in card.examples]
        return next((text for text in shown if detect_language(text, "en") == language), shown[0])

    def topic(self, specialist: str, language: Language) -> str:
        title = self.versions[specialist][0].title if specialist in self.versions else None
        return title[language] if title else specialist.replace("_", " ")

    def topics(self, language: Language) -> str:
        names = sorted(self.versions, key=lambda name: -len(self.versions[name][0].intents))[:8]
        topics = [self.topic(name, language) for name in names]
        if len(topics) < 2:
            return "".join(topics) or "…"
        return join(topics[:-1], language) + str(section(language, "lists")["and"]) + topics[-1]


def entities_of(manifests: Iterable[Manifest]) -> Entities:
    """Contracts share an entity by giving it the same name; each one's spellings count."""
    return Entities({}, *(manifest.entities for manifest in manifests))


def examples_of(manifests: Sequence[Manifest]) -> dict[str, list[str]]:
    entities = entities_of(manifests)
    examples: dict[str, dict[str, None]] = {}
    for manifest in manifests:
        listed = {f"{manifest.name}.{name}": card.examples for name, card in manifest.intents.items()}
        for label, texts in (listed | {OUT_OF_SCOPE: manifest.out_of_scope}).items():
            examples.setdefault(label, {}).update(dict.fromkeys(map(entities.for_routing, texts)))
    return {label: list(texts) for label, texts in examples.items() if texts}


def _by_name(manifests: Iterable[Manifest]) -> dict[str, list[Manifest]]:
    versions: dict[str, list[Manifest]] = {}
    for manifest in sorted(manifests, key=lambda m: (m.name, version_key(m.version)), reverse=True):
        versions.setdefault(manifest.name, []).append(manifest)
    return versions


async def build_catalog(manifests: Iterable[Manifest], cache_dir: Path) -> Catalog:
    versions = _by_name(manifests)
    ordered = [manifest for own in versions.values() for manifest in own]
    intents: dict[str, IntentCard] = {}
    for manifest in ordered:
        for name, card in manifest.intents.items():
            intents.setdefault(f"{manifest.name}.{name}", card)
    return Catalog(versions, intents, entities_of(ordered), await load_classifier(examples_of(ordered), cache_dir))
