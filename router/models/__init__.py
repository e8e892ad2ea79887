"""Opening the model client only when a model is set: importing `openai` takes most of a second."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING

from router.settings import Settings

if TYPE_CHECKING:
    from router.models.client import Models


@asynccontextmanager
async def open_models(settings: Settings) -> AsyncIterator["Models | None"]:
    if settings.model_for("main") is None:
        yield None
        return
    from router.models.client import Models

    async with aclosing(Models(settings)) as models:
        yield models
