"""How many tokens a model call takes, and what they cost."""

from decimal import Decimal

from router.messages import Budget, Usage
from router.settings import Price

_PER = 1_000_000
_UNSEEN_TOKENS = 131_072  # room for an endpoint's own prompt, or for reasoning that it does not send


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
