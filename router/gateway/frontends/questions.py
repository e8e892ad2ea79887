"""A turn's form, choices and proposals in words, for a frontend that shows only text."""

from router.gateway.form_text import form_text
from router.gateway.shapes import Turn
from router.settings.wording import Wording

BREAK = "\n\n"


def _choices_text(turn: Turn, wording: Wording) -> str:
    if not turn.choices:
        return ""
    listed = "\n".join(f"{place}. {' '.join(choice.label.split())}" for place, choice in enumerate(turn.choices, 1))
    return BREAK + listed + BREAK + (wording.type_choices if turn.many else wording.type_choice)[turn.language]


def question_text(turn: Turn, wording: Wording) -> str:
    """What a turn's form and choices add to its reply, in words."""
    filled = form_text(turn.form, turn.language, turn.reply) if turn.form else ""
    return (filled and BREAK + filled) + _choices_text(turn, wording)


def confirming_text(turn: Turn, wording: Wording) -> str:
    """A question in the same reply takes the next message, so then no yes is invited."""
    explained = any(text[turn.language] in turn.reply for text in (wording.not_yet_confirmed, wording.not_corrected))
    asks = turn.choices or turn.form
    return BREAK + wording.type_confirm[turn.language] if turn.proposals and not (asks or explained) else ""
