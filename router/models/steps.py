"""Which model takes each step, with every default filled in, and what a call of it costs."""

from dataclasses import dataclass
from decimal import Decimal
from typing import get_args

from router.messages import Budget, Usage
from router.settings import Price, Settings
from router.settings.models import TIERS, ModelUse, StepRow, Tier

_UNSET = StepRow()
_PER = 1_000_000
_UNSEEN_TOKENS = 131_072  # room for an endpoint's own prompt, or for reasoning that it does not send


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


def tokens_in(text: str | bytes) -> int:
    """Four bytes to a token: no tokenizer is run."""
    return len(text if isinstance(text, bytes) else text.encode(errors="replace")) // 4


def believable(tokens: int, text: str | bytes) -> bool:
    """Whether an endpoint's count can be that text's. No token is shorter than a byte."""
    return 0 <= tokens <= 4 * tokens_in(text) + _UNSEEN_TOKENS


def cached_in(usage: object, sent: int) -> int:
    """Return how many of the `sent` tokens the endpoint says that it read from its cache."""
    match usage:
        case {"prompt_tokens_details": {"cached_tokens": int(cached)}} | {"prompt_cache_hit_tokens": int(cached)}:
            return cached if 0 <= cached <= sent else 0
    return 0


def priced(price: Price | None, sent: int, written: int, *, cached: int = 0, estimated: bool = False) -> Usage:
    cost = (sent * price.input + written * price.output) / _PER if price else Decimal(0)
    if cached and price and price.cached_input is not None:
        cost -= cached * (price.input - price.cached_input) / _PER
    return Usage(model_calls=1, tokens=sent + written, cost=cost, estimated=estimated)


def affordable(price: Price | None, sent: int, budget: Budget, spent: Usage) -> int:
    """The most tokens that may answer a prompt of `sent` tokens. Less than one if there is room for none."""
    tokens = budget.tokens - spent.tokens - sent
    if price is None or not price.output:
        return tokens
    return min(tokens, int((budget.cost - spent.cost - priced(price, sent, 0).cost) * _PER / price.output))
