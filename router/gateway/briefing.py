"""What an operator needs to know of a conversation at a glance. Code writes it, so it needs no model. No I/O."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from router.gateway.shapes import Turn
from router.language import cues
from router.language.text import clip, fold
from router.store.records import ShownProposal

_REQUESTS = 4
_PROPOSALS = 5
_QUOTE_CHARS = 200


class Asked(BaseModel):
    text: str
    reply: str
    to_staff: bool = Field(description="An operator had the conversation, so the bot gave no reply.")
    routes: tuple[str, ...]
    trace_id: str


class Briefing(BaseModel):
    turns: int
    requests: list[Asked] = Field(description="The latest, to the bot or to staff, oldest first, each cut short.")
    proposals: list[ShownProposal] = Field(description="The latest, with what has become of each.")
    rated_down: int = Field(description="Replies that the customer rated down.")


def brief(turns: Sequence[Turn]) -> Briefing:
    """Small talk, picks from a list and a yes or no to a proposal are no requests."""
    requests = [turn for before, turn in zip([None, *turns], turns, strict=False) if _is_request(turn, before)]
    proposals = {proposal.id: proposal for turn in turns for proposal in turn.proposals}
    return Briefing(
        turns=turns[-1].number if turns else 0,
        requests=[
            Asked(
                text=_quoted(turn.text),
                reply=_quoted(turn.reply),
                to_staff=turn.silent,
                routes=turn.routes,
                trace_id=turn.trace_id,
            )
            for turn in requests[-_REQUESTS:]
        ],
        proposals=[proposal for proposal in proposals.values() if proposal.state != "superseded"][-_PROPOSALS:],
        rated_down=sum(turn.rating == "down" for turn in turns),
    )


def _is_request(turn: Turn, before: Turn | None) -> bool:
    folded = fold(turn.text)
    stance = cues.stance(folded)
    verdict = stance.word and not cues.residue(folded[stance.rest :])
    picked = before and any(turn.text in (choice.label, choice.value) for choice in before.choices)
    return turn.kind == "message" and not (verdict or picked or cues.small_talk(folded))


def _quoted(text: str) -> str:
    return clip(" ".join(text.split()), _QUOTE_CHARS)
