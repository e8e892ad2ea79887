"""A second look at the writes that a model drafted, before the customer is asked."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel

from router.guards.fences import FENCE_RULE, fenced
from router.guards.injection import screened
from router.messages import Draft
from router.models.completion import Prompt
from router.records.spans import span
from router.specialist import prompt
from router.specialist.work import Work

if TYPE_CHECKING:
    from router.models.client import Models

_RULES = (
    "A shop's assistant drafted changes for the customer. Approve them only if the customer asked for just these, "
    f"with these details, and the rules below allow them. Otherwise name the problem in a sentence. {FENCE_RULE}"
)
_PROBLEM_CHARS = 300


class _Review(BaseModel):
    approved: bool
    problem: str = ""


async def objection(work: Work, models: "Models", drafts: Sequence[Draft], deadline: float) -> str | None:
    """None when they may be proposed. The reviewer sees no lookups, so what misled the drafter cannot mislead it.

    Raises `ModelError`.
    """
    room, cut = work.contract.limits.result_chars // len(drafts), work.masker.clip
    lines = [f"{d.tool} {json.dumps(screened(d.arguments), ensure_ascii=False)}: {screened(d.text)}" for d in drafts]
    messages = prompt.opening(work, _RULES)
    messages[-1]["content"] += "\nDrafted: " + fenced("result", "\n".join(cut(line, room) for line in lines))
    with span("plan", "reflect", [{draft.tool: draft.arguments} for draft in drafts]) as reviewing:
        review = await models.ask_for(_Review, Prompt("reflect", messages, work.masker), work.meter, deadline)
        reviewing.output, reviewing.attributes["approved"] = review, review.approved
    return None if review.approved else cut(review.problem, _PROBLEM_CHARS) or "It is not what the customer asked for."
