"""What the small model may say of a message that the local reader doubted, and what its answer counts for. No I/O.

The model is not trusted. It chooses among a few readings, it can only quote the message, and it cannot consent.
Where it disagrees with the classifier about a write, or with a classifier that was sure, the customer is asked.
"""

import re
from dataclasses import dataclass, replace

from router.classifier import HUMAN, OUT_OF_SCOPE
from router.dialogue import cues
from router.dialogue.acts import Act, Chat, Correct, Decline, Inform, Retract
from router.dialogue.catalog import Catalog
from router.dialogue.reducer import step_for
from router.dialogue.requests import MENU_SIZE
from router.dialogue.state import Part, Situation
from router.dialogue.steps import Step, Unsure, label_of
from router.language.text import fold

ASKS_MORE, UNCLEAR = "more", "unclear"
ANSWER, CORRECTION, RETRACTION = "answer", "correction", "retraction"


@dataclass(frozen=True, slots=True)
class Reading:
    choice: str
    """This is an intent's label, or one of the acts above."""
    words: str = ""
    """The model says that these carry the request and its values."""


def labels_for(doubt: Unsure, catalog: Catalog) -> list[str]:
    """Return the classifier's best few, or every label when it has no opinion."""
    if not doubt.candidates:
        return [*catalog.intents, HUMAN, OUT_OF_SCOPE]
    near = () if doubt.specialist else catalog.guess(doubt.text).ranked[:MENU_SIZE]
    return [*doubt.candidates, *(label for label in (HUMAN, OUT_OF_SCOPE) if label in near)]


def acts_for(doubt: Unsure, now: Situation) -> dict[str, Act]:
    """Return what the message could be besides a request, given what is open."""
    if frame := now.asked_slot:
        return {ANSWER: Inform(frame, doubt.text), RETRACTION: Retract(frame)}
    if len(now.shown) == 1:
        correction = Correct(now.shown[0], doubt.text, doubt.named, explicit=False, wants_form=True)
        return {CORRECTION: correction, RETRACTION: Decline(now.shown)}
    return {RETRACTION: Chat("left_alone")} if doubt.second_thought and not now.withdrawable else {}


def after_unsure(doubt: Unsure, reading: Reading | None, catalog: Catalog) -> Step:
    """Return the step for a message that would get a menu, or the same one if the reading settles nothing."""
    if reading is None:
        return doubt
    if (label := reading.choice) == ASKS_MORE:
        if doubt.specialist is None:
            return doubt
        return Part(text=doubt.text, specialist=doubt.specialist, candidates=doubt.candidates, named=doubt.named)
    about_a_write = catalog.writes(label) or catalog.writes(doubt.best)
    if doubt.candidates and about_a_write and label != HUMAN and (label != doubt.best or doubt.second_thought):
        return _menu(doubt, label, catalog)
    words = quoted(reading.words, doubt.text)
    return step_for(label, words or doubt.text, doubt.named, context=doubt.text if words else "")


def doubt_about(part: Part) -> Unsure:
    return Unsure(part.request or part.text, part.candidates, part.named, part.specialist, label_of(part))


def after_atypical(part: Part, reading: Reading | None, catalog: Catalog) -> Step:
    """Return the step for a sure intent in unusual words. The model can raise a doubt, but cannot overrule it."""
    if reading and reading.choice == ASKS_MORE:
        return part
    if reading is None or reading.choice == label_of(part) or part.then or part.conditional:
        return part.model_copy(update={"covered": True})
    return _menu(doubt_about(part), reading.choice, catalog)


def quoted(words: str, text: str) -> str:
    """Return the words if the text has them, and they leave out no number, goods or denial."""
    words = words.strip()
    rest = fold(text.replace(words, " ", 1))
    loses = re.search(r"[\d@]", rest) or cues.NEGATOR.search(rest) or cues.goods(rest) - cues.goods(fold(words))
    return words if words in text and words != text and not loses else ""


def _menu(doubt: Unsure, label: str, catalog: Catalog) -> Unsure:
    both = [each for each in (doubt.best, label, *doubt.candidates) if each in catalog.intents]
    return replace(doubt, candidates=tuple(dict.fromkeys(both))[:MENU_SIZE])
