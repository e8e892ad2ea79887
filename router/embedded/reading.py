"""Which intent a message means, decided as the desk decides it."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from router.coordinator.catalog import Catalog, build_catalog
from router.coordinator.requests import read_requests
from router.coordinator.steps import HandOff, Say
from router.embedded.answers import Carried
from router.language import cues
from router.language.choosing import pick
from router.language.text import fold
from router.language.wording import Wording
from router.messages import Language, Manifest, Summary
from router.store.memory import Memory, Part


def as_answer(text: str, named: dict[str, str], before: Carried) -> Part | None:
    """The request that was waiting for this text, if one was."""
    if not (before.question and before.waiting):
        return None
    found = pick(text, before.question.choices, many=before.question.many)
    return before.waiting.model_copy(update={"text": text, "named": named, "picked": found.values if found else ()})


class Reader:
    """The classifier is trained for the first message that needs it."""

    def __init__(self, manifest: Manifest, wording: Wording) -> None:
        self._manifest, self._wording = manifest, wording
        self._catalog: Catalog | None = None
        self._training = asyncio.Lock()

    async def read(self, text: str, language: Language) -> Part | Summary | None:
        """A summary when there is nothing to run, and None unless the text is one sure request."""
        catalog = await self._trained()
        if kind := cues.small_talk(fold(text)):
            said = getattr(self._wording, kind)[language].replace("{topics}", catalog.topics(language))
            return Summary(status="done", text=said)
        match read_requests(text, Memory(), catalog, self._wording, language):
            case [Part(then=()) as part]:
                return part.model_copy(update={"text": text})
            case [Say() as say]:
                return Summary(status="done", text=say.text[language])
            case [HandOff()]:
                return Summary(status="handoff")
        return None

    async def _trained(self) -> Catalog:
        async with self._training:
            if self._catalog is None:
                with TemporaryDirectory() as cache:
                    self._catalog = await build_catalog([self._manifest], Path(cache))
            return self._catalog
