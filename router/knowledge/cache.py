"""The cache for a question that is asked again, or in similar words. It lives in one process and keeps no question."""

import hashlib
import json
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from time import monotonic
from typing import Generic, NamedTuple, TypeVar

from cachetools import TTLCache

from router.guards.masking import Masker
from router.language.text import fold
from router.messages import Language
from router.models.embedding import Embedder, Vector, cosine
from router.settings.sections import CacheSettings

_Value = TypeVar("_Value")

MAX_QUESTION_CHARS = 300
_MOST_COMPARED = 200
_NEGATION = re.compile(
    r"(?<![a-z])(?:no|not|nope|never|none|nothing|nobody|nowhere|neither|nor|without|except|cannot|non-?[a-z]+"
    r"|(?:un|dis|ir)[a-z]{3,}|(?:in|im)(?:valid|correct|eligible|complete|active|possible)"
    r"|(?:do|does|did|ca|wo|is|are|was|were|has|have|had|should|would|could|ai)nt)(?![a-z])|n't"
    r"|[不没沒别別未无無非勿否莫甭免]"
)
_DIRECTION = re.compile(
    r"(?<![a-z])(?:before|after|until|since|instead|rather|than|over|under|above|below|more|less|earl\w+|late\w*)"
    r"(?![a-z])|[前后後早晚比]|以[上下内外]|[换改][成为]"
)
_NUMBER = re.compile(
    r"\d+(?:[.,]\d+)*|[零〇一二两兩三四五六七八九十百千万萬半俩]+"
    r"|(?<![a-z])(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]{3,5}teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|half|dozen|once|twice"
    r"|first|second|third|(?:four|fif|six|seven|eigh|nin|ten)th|last)(?![a-z])"
)


class Scope(NamedTuple):
    """Nothing is served across scopes."""

    roles: Sequence[str]
    language: Language
    version: Sequence[str]
    """Whatever else the value depends on."""


@dataclass(frozen=True, slots=True)
class CacheKey:
    exact: bytes
    kin: bytes | None
    """Shared by the questions that may count as similar: those of one scope, with the same numbers in order."""
    vector: Vector | None = None


def key_of(scope: Scope, question: str, masker: Masker) -> CacheKey | None:
    """None for a question that holds something personal, or is too long to be asked twice."""
    if len(question) > MAX_QUESTION_CHARS or masker.mask(question) != question:
        return None
    plain = " ".join(fold(question).casefold().split()).rstrip("?!.。 ")
    within = [sorted(set(scope.roles)), scope.language, list(scope.version)]
    # "Don't cancel it" and "before it ships" embed like their opposites, so such a question only matches itself.
    kin = None if _NEGATION.search(plain) or _DIRECTION.search(plain) else _digest([within, _NUMBER.findall(plain)])
    return CacheKey(_digest([within, plain]), kin)


class Cache(Generic[_Value]):
    def __init__(self, settings: CacheSettings, clock: Callable[[], float] = monotonic) -> None:
        self._settings = settings
        self._entries: TTLCache[bytes, tuple[Vector | None, _Value]] = TTLCache(
            settings.entries, settings.seconds, clock
        )
        self._latest = deque[tuple[bytes | None, bytes]](maxlen=settings.entries)
        """The `kin` and `exact` of the latest keys. It is much quicker to scan than the entries."""

    async def find(self, scope: Scope, question: str, embedder: Embedder) -> tuple[_Value | None, CacheKey | None]:
        """The value if there is one, and the key to `put` one under. The same question costs no embedding."""
        key = key_of(scope, question, embedder.masker) if self._settings.enabled else None
        if (value := self.get(key)) is not None or key is None or key.kin is None:
            return value, key
        key = CacheKey(key.exact, key.kin, await embedder.question(question))
        return self.get(key), key

    def get(self, key: CacheKey | None) -> _Value | None:
        self._entries.expire()
        if key is None:
            return None
        if same := self._entries.get(key.exact):
            return same[1]
        if key.kin is None or key.vector is None:
            return None
        kin = filter(None, (self._entries.get(exact) for kin, exact in self._latest if kin == key.kin))
        scored = [(cosine(key.vector, vector or ()), value) for vector, value in islice(kin, _MOST_COMPARED)]
        best = max(scored, key=lambda pair: pair[0], default=None)
        return best[1] if best and best[0] >= self._settings.similarity else None

    def put(self, key: CacheKey | None, value: _Value) -> None:
        if key is not None and self._settings.enabled:
            self._entries[key.exact] = key.vector, value
            self._latest.appendleft((key.kin, key.exact))


def _digest(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value).encode()).digest()
