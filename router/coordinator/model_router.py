"""The second reader: one short call asks the small model about what the local reader was unsure of."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest
from typing import TYPE_CHECKING, Any, NamedTuple

import structlog

from router.classifier import HUMAN, OUT_OF_SCOPE
from router.contract.examples import as_shown
from router.dialogue.catalog import Catalog
from router.dialogue.second_reading import (
    ANSWER,
    ASKS_MORE,
    CORRECTION,
    RETRACTION,
    UNCLEAR,
    Reading,
    after_unsure,
    labels_for,
    quoted,
)
from router.dialogue.steps import Step, Unsure
from router.errors import ModelError
from router.guards.injection import planted
from router.guards.masking import Masker
from router.knowledge.cache import Cache, Scope
from router.knowledge.ranking import words
from router.levels.budget import Meter
from router.messages import Exchange, Language
from router.models.completion import Prompt, parse_object, share_of_time, strict_object
from router.models.embedding import Embedder

if TYPE_CHECKING:
    from router.models.client import Models

log = structlog.get_logger()


_SHARE_OF_TIME = 0.3
_EXAMPLES = 2
_EXAMPLE_BYTES = 60
_TASK = 'Label the shop customer\'s last message, as JSON: {"intent": label}. Labels:'
_QUOTE = 'Add "words": the part of it that holds the request and its values.'
_SEVERAL_CLAUSES = re.compile(r"[,.;!?，。；！？\n]\s*\w")
_MEANINGS = {
    HUMAN: "wants a person",
    OUT_OF_SCOPE: "not about the shop",
    ANSWER: "answers your question",
    CORRECTION: "corrects your proposal",
    RETRACTION: "takes the request back",
    ASKS_MORE: "asks more than these do",
}


class EarlierRoutes(NamedTuple):
    """The labels that the model has given, and who is asking now. Only the label is kept: never a text or an id."""

    cache: Cache[str]
    roles: tuple[str, ...]
    language: Language


@dataclass(frozen=True)
class SecondReader:
    catalog: Catalog
    models: "Models"
    masker: Masker
    meter: Meter
    deadline: float
    last: Exchange | None = None
    """It holds the open question or proposal, and "the other one" has no label without it."""
    earlier: EarlierRoutes | None = None

    async def read(self, doubt: Unsure, acts: Collection[str] = ()) -> Reading | None:
        """Return None when the model cannot tell, fails or talks nonsense. `acts` are offered beside the labels."""
        offered = [*labels_for(doubt, self.catalog), *acts, *[ASKS_MORE] * bool(doubt.specialist)]
        before, earlier, key = (self.last.customer, self.last.desk) if self.last else (), self.earlier, None
        if earlier and all(self.masker.mask(text) == text for text in before) and not planted(doubt.text):
            versions = [f"{name} {own[0].version}" for name, own in self.catalog.versions.items()]
            scope = Scope(earlier.roles, earlier.language, (*sorted(offered), *versions, *before))
            embedder = Embedder(self.models, self.masker, self.meter, self.deadline)
            choice, key = await earlier.cache.find(scope, doubt.text, embedder)
            if choice in (*offered, *self._labels):
                return Reading(str(choice))
        reading = await self._ask(doubt, offered)
        if earlier and reading and not quoted(reading.words, doubt.text):
            earlier.cache.put(key, reading.choice)
        return reading

    @property
    def _labels(self) -> tuple[str, ...]:
        """An endpoint need not enforce the schema, so any of these is understood."""
        return (*self.catalog.intents, HUMAN, OUT_OF_SCOPE, ASKS_MORE, UNCLEAR)

    async def _ask(self, doubt: Unsure, offered: Sequence[str]) -> Reading | None:
        try:
            until = share_of_time(self.deadline, _SHARE_OF_TIME)
            answer = parse_object((await self.models.complete(self._prompt(doubt, offered), self.meter, until)).answer)
        except (ModelError, ValueError) as error:
            log.warning("the routing model gave no usable answer", cause=type(error).__name__)
            self.meter.health["model_failures"] += isinstance(error, ValueError)  # the client has counted its own
            return None
        choice, said = answer.get("intent"), answer.get("words")
        if not (isinstance(choice, str) and choice in (*offered, *self._labels)):
            self.meter.health["model_failures"] += 1
            return None
        return None if choice == UNCLEAR else Reading(choice, said if isinstance(said, str) else "")

    def _prompt(self, doubt: Unsure, offered: Sequence[str]) -> Prompt:
        lines = [_TASK, *(f"{choice}: {self._meaning(choice, doubt)}" for choice in offered), UNCLEAR]
        fields: dict[str, Any] = {"intent": {"type": "string", "enum": [*offered, UNCLEAR]}}
        if self.catalog.writes(doubt.best) and _SEVERAL_CLAUSES.search(doubt.text):
            lines.append(_QUOTE)
            fields["words"] = {"type": "string"}
        before = [("user", self.last.customer), ("assistant", self.last.desk)] if self.last else []
        turns = [("system", "\n".join(lines)), *before, ("user", doubt.text)]
        messages = [{"role": role, "content": content} for role, content in turns]
        return Prompt("route", messages, self.masker, strict_object("route", fields))

    def _meaning(self, choice: str, doubt: Unsure) -> str:
        if choice not in self.catalog.intents:
            return _MEANINGS[choice]
        examples = _nearest(doubt.text, self.catalog.intents[choice].examples) if doubt.candidates else []
        return " ".join(json.dumps(text, ensure_ascii=False) for text in examples) or self.catalog.title(choice, "en")


async def ask_model(
    step: Unsure,
    last: Exchange | None,
    catalog: Catalog,
    models: "Models",
    masker: Masker,
    meter: Meter,
    deadline: float,
    earlier: EarlierRoutes | None = None,
) -> Step:
    """Read a request with nothing open. The same step comes back when the model settles nothing."""
    reading = await SecondReader(catalog, models, masker, meter, deadline, last, earlier).read(step)
    return after_unsure(step, reading, catalog)


def _nearest(text: str, examples: tuple[str, ...]) -> list[str]:
    said, known = frozenset(words(text)), _short(examples)

    def likeness(example: str) -> tuple[bool, float]:
        return example.isascii() == text.isascii(), len(said & known[example]) / (len(said | known[example]) or 1)

    return nlargest(_EXAMPLES, (example for example in known if example != text), key=likeness)


@lru_cache(maxsize=256)
def _short(examples: tuple[str, ...]) -> dict[str, frozenset[str]]:
    """Return the words of each example that is short, and has no number that a model could copy."""
    shown = (as_shown(text) for text in examples if not re.search(r"[\d@]", text))
    return {text: frozenset(words(text)) for text in shown if len(text.encode()) <= _EXAMPLE_BYTES}
