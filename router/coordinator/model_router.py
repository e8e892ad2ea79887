"""The third stage of routing: the small model picks a label for what the classifier was unsure of."""

import json
import time
from typing import TYPE_CHECKING, NamedTuple

import structlog

from router.classifier import HUMAN, OUT_OF_SCOPE
from router.dialogue.catalog import Catalog
from router.dialogue.reducer import step_for
from router.dialogue.steps import Step, Unsure
from router.errors import ModelError
from router.guards.injection import planted
from router.guards.masking import Masker
from router.knowledge.cache import Cache, Scope
from router.levels.budget import Meter
from router.messages import Exchange, Language
from router.models.completion import Prompt, parse_object
from router.models.embedding import Embedder

if TYPE_CHECKING:
    from router.models.client import Models

log = structlog.get_logger()


UNCLEAR = "unclear"
_SHARE_OF_TIME = 0.3


class EarlierRoutes(NamedTuple):
    """The labels that the model has given, and who is asking now. Only the label is kept: never a text or an id."""

    cache: Cache[str]
    roles: tuple[str, ...]
    language: Language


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
    """The step that the model chose, or the same one when it cannot tell, fails or answers out of the schema."""
    label, key = None, None
    before = (last.customer, last.desk) if last else ()
    if earlier and all(masker.mask(text) == text for text in before) and not planted(step.text):
        # The model reads the last exchange too: "and the other one?" has no label of its own.
        versions = [f"{name} {own[0].version}" for name, own in catalog.versions.items()]
        scope = Scope(earlier.roles, earlier.language, (_instructions(catalog), *versions, *before))
        label, key = await earlier.cache.find(scope, step.text, Embedder(models, masker, meter, deadline))
    if label is None:
        if (label := await _label(step, last, catalog, models, masker, meter, deadline)) is None:
            return step
        if earlier:
            earlier.cache.put(key, label)
    guess = catalog.guess(step.text)
    return step_for(label, step.text, step.named, covered=guess.covered and guess.label == label)


async def _label(
    step: Unsure,
    last: Exchange | None,
    catalog: Catalog,
    models: "Models",
    masker: Masker,
    meter: Meter,
    deadline: float,
) -> str | None:
    labels = [*catalog.intents, HUMAN, OUT_OF_SCOPE, UNCLEAR]
    schema = {
        "type": "object",
        "properties": {"intent": {"type": "string", "enum": labels}},
        "required": ["intent"],
        "additionalProperties": False,
    }
    before = [{"role": "user", "content": last.customer}, {"role": "assistant", "content": last.desk}] if last else []
    messages = [{"role": "system", "content": _instructions(catalog)}, *before, {"role": "user", "content": step.text}]
    shape = {"type": "json_schema", "json_schema": {"name": "route", "strict": True, "schema": schema}}
    try:
        until = time.time() + (deadline - time.time()) * _SHARE_OF_TIME
        completion = await models.complete(Prompt("route", messages, masker, {"response_format": shape}), meter, until)
        label = parse_object(completion.answer).get("intent")
    except (ModelError, ValueError) as error:
        log.warning("the routing model gave no usable answer", cause=type(error).__name__)
        meter.health["model_failures"] += isinstance(error, ValueError)  # the client has counted its own
        return None
    if not (isinstance(label, str) and label in labels):
        meter.health["model_failures"] += 1
        return None
    return None if label == UNCLEAR else label


def _instructions(catalog: Catalog) -> str:
    lines = [f"Label the shop customer's last message. Answer only JSON like {json.dumps({'intent': 'a.b'})}."]
    for name, manifests in catalog.versions.items():
        labels = [label for label in catalog.intents if label.startswith(f"{name}.")]
        own = [f"{label} ({catalog.title(label, 'en')})" for label in labels]
        lines.append(f"{manifests[0].description} {', '.join(own)}")
    lines.append(f"Otherwise: {HUMAN} (asks for a person), {OUT_OF_SCOPE}, {UNCLEAR}")
    return "\n".join(lines)
