"""The handler of a `knowledge` tool."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from time import monotonic

import structlog
from pydantic import JsonValue

from router.contract.model import Document
from router.errors import refusal_with
from router.guards.injection import planted
from router.knowledge.cache import Cache, Scope, key_of
from router.knowledge.passages import Passage, passages_of
from router.knowledge.ranking import Indexed, best, indexed, nearest
from router.knowledge.searches import Searches
from router.language.text import detect_language
from router.messages import Text, Values
from router.models.embedding import Embedder, Vector, cosine
from router.settings.sections import CacheSettings, KnowledgeSettings
from router.tools.call import Call

log = structlog.get_logger()

MAX_LIBRARY_PASSAGES = 1_000
_QUERY_CHARS = 500
_BATCH = 32
_REST_SECONDS = 30


@dataclass
class ScreenedPassages:
    """The passages of some documents, less those that hold orders to a model."""

    kept: list[Passage] = field(default_factory=list)
    withheld: list[Passage] = field(default_factory=list)


def screen_documents(documents: Sequence[Document]) -> ScreenedPassages:
    """Raises `ValueError`."""
    passages = [passage for document in documents for passage in passages_of(document.path, document.text)]
    if len(passages) > MAX_LIBRARY_PASSAGES:
        raise ValueError(f"the documents come to {len(passages):,} passages, over {MAX_LIBRARY_PASSAGES:,}")
    screened = ScreenedPassages()
    for passage in passages:
        (screened.withheld if planted("\n".join((*passage.headings, passage.text))) else screened.kept).append(passage)
    return screened


class Library:
    """An edit builds a new one, so neither its vectors nor its cache can outlive the text that they came from."""

    def __init__(
        self, documents: Sequence[Document], no_match: Text, limits: KnowledgeSettings, cache: CacheSettings
    ) -> None:
        screened = screen_documents(documents)
        for passage in screened.withheld:
            log.warning("a passage is left out, since it reads as an order to a model", source=passage.source)
        self._index = [indexed(passage) for passage in screened.kept]
        self._no_match, self._limits = no_match, limits
        self._vectors: dict[Indexed, Vector] = {}
        self._retrievals = Cache[list[Passage]](cache)
        self._rests_until = 0.0

    async def __call__(self, call: Call, arguments: Values) -> JsonValue:
        roles, query = call.identity.roles, str(arguments["query"])[:_QUERY_CHARS]
        research = call.research or Searches()
        scope = Scope(roles, detect_language(query, call.language), ())
        # Filtered again, so that no fault in ranking or caching can show a passage to the wrong person.
        found = [passage for passage in await self._search(query, scope, research.embedder) if passage.open_to(roles)]
        research.searches += 1
        research.passages += found
        if not found:
            research.near = nearest(query, self._open_to(scope), self._limits)
            raise refusal_with(self._no_match)
        return {"passages": [{"source": passage.source, "text": passage.text} for passage in found]}

    def _open_to(self, scope: Scope) -> list[Indexed]:
        permitted = [each for each in self._index if each.passage.open_to(scope.roles)]
        return [each for each in permitted if each.passage.language == scope.language] or permitted

    async def _search(self, query: str, scope: Scope, embedder: Embedder | None) -> list[Passage]:
        among = self._open_to(scope)
        if embedder is None or not embedder.usable or not among:
            return best(query, among, {}, self._limits)
        key = key_of(scope, query, embedder.masker)
        if (found := self._retrievals.get(key)) is None:
            cosines = await self._cosines(query, among, embedder) if monotonic() >= self._rests_until else {}
            found = best(query, among, cosines, self._limits)
            if len(cosines) == len(among):
                self._retrievals.put(key, found)
        return found

    async def _cosines(self, query: str, among: list[Indexed], embedder: Embedder) -> dict[Indexed, float]:
        """Each search embeds one more batch, so a large library never costs one turn its time or its budget."""
        batch = [each for each in among if each not in self._vectors][:_BATCH]
        texts = [f"{each.passage.headings[-1]}\n{each.passage.text}" for each in batch]
        asked, vectors = await asyncio.gather(embedder.question(query), embedder.documents(texts))
        self._vectors.update(zip(batch, vectors, strict=False))
        if embedder.failed:
            self._rests_until = monotonic() + _REST_SECONDS
        return {each: cosine(asked, self._vectors[each]) for each in among if each in self._vectors} if asked else {}
