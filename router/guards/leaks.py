"""What a model's prose must not give away. The prose has had its placeholders restored."""

import re
from collections.abc import Iterable
from functools import lru_cache

from router.guards.injection import planted
from router.guards.personal import by_shape
from router.language.text import HAN, fold

# A model may change a placeholder's brackets or case, and then it was not restored.
_PLACEHOLDER = re.compile(
    r"(?<![A-Za-z0-9_])(?:NAME|ADDRESS|PHONE|EMAIL|CARD|ID|SECRET|TEXT)\\?_\d{1,6}(?![A-Za-z0-9])"
    r"|(?i:[\[【<{](?:name|address|phone|email|card|id|secret|text)[ _-]?\d{0,6}[\]】>}])"
)
_NOT_A_LETTER = re.compile(r"[\W_]+")
_HAN = re.compile(f"[{HAN}]")
_LINK = re.compile(r"https?://\S*")
_QUOTE = 80
"""Letters in a row. One sentence of a shop's instructions may be policy that a customer should hear."""


def leak(prose: str, *, prompts: Iterable[str], sources: str) -> str | None:
    """Why the prose may not be shown, or None. `sources` is the tool results and the customer's own words."""
    folded = fold(prose)
    if _PLACEHOLDER.search(folded):
        return "it has a placeholder that stands for nothing"
    if any(_quotes(folded, prompt) for prompt in prompts):
        return "it repeats its instructions"
    if planted(prose):
        return "it passes on instructions or a prompt's markup"
    known, linked = "", {at for link in _LINK.finditer(folded) for at in range(link.start() + 1, link.end())}
    for start, end, kind in by_shape(folded):
        if kind == "secret" and start not in linked:  # a download link is signed, and is the customer's
            return "it has a secret"
        known = known or _letters(sources)
        if _letters(folded[start:end]) not in known:
            return f"it has personal data ({kind}) that no result or message holds"
    return None


def _quotes(prose: str, prompt: str) -> bool:
    said, (secret, run) = _letters(prose), _secret(prompt)
    return any(said[at : at + run] in secret for at in range(len(said) - run + 1))


@lru_cache(maxsize=64)
def _secret(prompt: str) -> tuple[str, int]:
    """Its letters, and how many in a row make a quotation. A contract's prompts are the same for every customer."""
    secret = _letters(prompt)
    return secret, _QUOTE // 2 if len(_HAN.findall(secret)) > len(secret) / 2 else _QUOTE


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", fold(text)).lower()
