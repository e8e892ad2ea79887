"""Which model takes each step, with every default filled in."""

from dataclasses import dataclass
from typing import get_args

from router.settings import Settings
from router.settings.models import TIERS, ModelUse, StepRow, Tier

_UNSET = StepRow()


@dataclass(frozen=True)
class ModelRow:
    step: ModelUse
    tier: Tier | None
    model: str
    """Empty when none is set."""
    seconds: float
    retries: int
    fallback: str | None
    answer_tokens: int | None


def row_for(step: ModelUse, settings: Settings, asked: Tier | None = None) -> ModelRow:
    """`asked` is a contract's tier. Main is what a contract has when it says nothing, so the table overrules that."""
    given = settings.models.steps.get(step, _UNSET)
    own = asked if asked != "main" else None
    tier = None if step == "embed" else own or given.tier or asked or TIERS.get(step, "main")
    model = (settings.model_for(tier) if tier else settings.model_embedding) or ""
    retries = settings.model_retries if given.retries is None else given.retries
    fallback = given.fallback if given.fallback != model else None
    return ModelRow(step, tier, model, given.seconds or settings.model_seconds, retries, fallback, given.answer_tokens)


def chat_models(settings: Settings) -> list[str]:
    tiers = [settings.model_for(tier) for tier in get_args(Tier)]
    return list(dict.fromkeys(filter(None, [*tiers, *(row.fallback for row in settings.models.steps.values())])))


def models_in_use(settings: Settings) -> list[str]:
    return [*chat_models(settings), *filter(None, [settings.model_embedding])]
