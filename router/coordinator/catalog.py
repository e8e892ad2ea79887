"""Everything that the announced contracts let a coordinator understand."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from router.coordinator.classifier import OUT_OF_SCOPE, Classifier, Guess, load_classifier
from router.language.entities import Entities
from router.language.text import detect_language, join
from router.messages import Entity, IntentCard, Language, Manifest, version_key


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

    def writes(self, label: str) -> bool:
        return label in self.intents and self.intents[label].writes

    def title(self, label: str, language: Language) -> str:
        """An intent with no title goes by its first example."""
        card = self.intents[label]
        if card.title:
            return card.title[language]
        return next((text for text in card.examples if detect_language(text, "en") == language), card.examples[0])

    def topic(self, specialist: str, language: Language) -> str:
        title = self.versions[specialist][0].title if specialist in self.versions else None
        return title[language] if title else specialist.replace("_", " ")

    def topics(self, language: Language) -> str:
        names = sorted(self.versions, key=lambda name: -len(self.versions[name][0].intents))[:8]
        topics = [self.topic(name, language) for name in names]
        if len(topics) < 2:
            return "".join(topics) or "…"
        return join(topics[:-1], language) + ("和" if language == "zh" else " and ") + topics[-1]


def entities_of(manifests: Iterable[Manifest]) -> Entities:
    """Contracts share an entity by giving it the same name; each one's spellings count."""
    merged: dict[str, Entity] = {}
    for manifest in manifests:
        for name, entity in manifest.entities.items():
            known = merged.get(name, entity)
            pattern = known.pattern if entity.pattern in known.pattern else f"{known.pattern}|{entity.pattern}"
            spellings = entity.spellings | known.spellings
            merged[name] = Entity(pattern=pattern, spellings=spellings, remember=known.remember or entity.remember)
    return Entities(merged)


def examples_of(manifests: Sequence[Manifest]) -> dict[str, list[str]]:
    entities = entities_of(manifests)
    examples: dict[str, dict[str, None]] = {}
    for manifest in manifests:
        listed = {f"{manifest.name}.{name}": card.examples for name, card in manifest.intents.items()}
        for label, texts in (listed | {OUT_OF_SCOPE: manifest.out_of_scope}).items():
            examples.setdefault(label, {}).update(dict.fromkeys(map(entities.for_routing, texts)))
    return {label: list(texts) for label, texts in examples.items() if texts}


async def build_catalog(manifests: Iterable[Manifest], cache_dir: Path) -> Catalog:
    ordered = sorted(manifests, key=lambda manifest: (manifest.name, version_key(manifest.version)), reverse=True)
    versions: dict[str, list[Manifest]] = {}
    intents: dict[str, IntentCard] = {}
    for manifest in ordered:
        versions.setdefault(manifest.name, []).append(manifest)
        for name, card in manifest.intents.items():
            intents.setdefault(f"{manifest.name}.{name}", card)
    return Catalog(versions, intents, entities_of(ordered), await load_classifier(examples_of(ordered), cache_dir))


def choose_version(live: Sequence[Manifest], conversation_id: str, pinned: str | None) -> Manifest:
    """A conversation stays on its version. A new one goes by the traffic shares, the rest to the newest without one."""
    if len(live) == 1:
        return live[0]
    if kept := next((manifest for manifest in live if manifest.version == pinned), None):
        return kept
    lot = zlib.crc32(f"{conversation_id} {live[0].name}".encode()) % 100
    for manifest in live:
        if manifest.traffic is not None and (lot := lot - manifest.traffic) < 0:
            return manifest
    return max(live, key=lambda manifest: 101 if manifest.traffic is None else manifest.traffic)
