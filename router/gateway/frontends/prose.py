"""A turn as text that can only be added to, for frontends that have no buttons. No I/O."""

from router.gateway.shapes import Turn
from router.language.wording import Wording

BREAK = "\n\n"


class Reply:
    """A turn that runs again after a crash repeats its paragraphs, and may word them differently."""

    def __init__(self) -> None:
        self._sent: list[str] = []

    def add(self, index: int, paragraph: str) -> str:
        if index != len(self._sent):
            return ""
        self._sent.append(paragraph)
        return BREAK + paragraph if index else paragraph

    def rest(self, reply: str) -> str:
        """What is left of the final reply: all of it, if it departs from what was sent."""
        sent = BREAK.join(self._sent)
        return reply.removeprefix(sent) if reply.startswith(sent) else BREAK + reply


def choices_text(turn: Turn, wording: Wording) -> str:
    if not turn.choices:
        return ""
    listed = "\n".join(f"{place}. {' '.join(choice.label.split())}" for place, choice in enumerate(turn.choices, 1))
    return BREAK + listed + BREAK + (wording.type_choices if turn.many else wording.type_choice)[turn.language]


def confirming_text(turn: Turn, wording: Wording) -> str:
    """A question in the same reply takes the next message, so then no yes is invited."""
    explained = any(text[turn.language] in turn.reply for text in (wording.not_yet_confirmed, wording.not_corrected))
    return BREAK + wording.type_confirm[turn.language] if turn.proposals and not (turn.choices or explained) else ""
