"""What one task has looked up in documents. It ends with the task, and so retrieved text lasts one turn."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from router.knowledge.ranking import words
from router.models.embedding import Embedder

if TYPE_CHECKING:
    from router.knowledge.passages import Passage
    from router.models.client import Models

_MAX_SOURCES = 3


@dataclass
class Searches:
    embedder: Embedder | None = None
    searches: int = 0
    passages: "list[Passage]" = field(default_factory=list)
    near: "list[Passage]" = field(default_factory=list)
    """These came nearest in the last search, if it found nothing."""
    models: "Models | None" = None

    def sources_of(self, answer: str) -> list[str]:
        """Those of the passages that the answer has most words from. Only what was retrieved can be cited."""
        said = set(words(answer))
        shared = {passage: len(said.intersection(words(passage.text))) for passage in self.passages}
        most = max(shared.values(), default=0)
        used = [passage for passage in sorted(shared, key=lambda p: -shared[p]) if shared[passage] >= most * 2 / 3]
        return list(dict.fromkeys(passage.source for passage in used))[: _MAX_SOURCES if most else 1]

    def echoes(self, question: str, answer: str) -> bool:
        """Whether the answer repeats a word of the question that no passage has, such as an unknown name."""
        known = {word for p in self.passages for word in words(f"{p.source} {p.keywords} {p.text}")}
        return any(word not in known for word in set(words(question)).intersection(words(answer)))
