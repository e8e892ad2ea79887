"""What a lesson would do, found before it is taught: to one message, and to what the desk already knows. No I/O."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from pydantic import BaseModel, Field

from router.classifier import HUMAN
from router.classifier.labels import read_lines
from router.dialogue.catalog import Catalog
from router.dialogue.reducer import plan_for
from router.dialogue.state import Frame, Memory, Part, Situation
from router.dialogue.steps import HandOff, OutOfScope, Plan, Say, Step, TaughtAnswer, Unsure, label_of
from router.lessons.lesson import Teaching, Unteachable, checked, language_of
from router.lessons.likeness import PhraseIndex, Phrasing, likeness
from router.lessons.syllabus import Rule, Syllabus, is_a_request
from router.settings.wording import Wording

_WARNINGS_OF_A_KIND = 5
_SENTENCE_END = re.compile(r"(?<=[.?!;。？！；])")


class Reaction(BaseModel):
    """What the desk does with one request of a message."""

    kind: Literal["answer", "intent", "unsure", "out_of_scope", "person", "small_talk"]
    value: str = Field("", description="The taught answer, or the intent.")
    lesson: str = Field("", description="The lesson that decided it.")


class Conflict(BaseModel):
    kind: Literal["opener", "example", "lesson"]
    text: str = Field(description="The message that would be treated differently.")
    owner: str = Field(description="Its eval case, its intent or its lesson.")


@dataclass(frozen=True)
class Opener:
    case: str
    text: str


class Classroom:
    """It reads each message as the first of a conversation, with no model and no specialist.

    Making one takes some tenths of a second.
    """

    def __init__(self, catalog: Catalog, wording: Wording) -> None:
        self.catalog, self.phrasing, self._wording = catalog, Phrasing(catalog), wording
        examples = {label: card.examples for label, card in catalog.intents.items()} | {HUMAN: read_lines(HUMAN)}
        self._examples = [(label, text, self.phrasing(text)) for label, texts in examples.items() for text in texts]
        about_records = {label for label, card in catalog.intents.items() if card.writes or card.entities}
        self._requests = {phrase.essence for label, _, phrase in self._examples if label in about_records}

    def admitted(self, teaching: Teaching) -> Teaching:
        """Return it as it is to be kept. Raises `Unteachable`, also if its answer would stand in for a request."""
        teaching = checked(teaching, self.catalog)
        if question := next(filter(self.asks_for_a_person, teaching.questions), ""):
            raise Unteachable(
                "asks_for_a_person", f"“{question}” asks for a person, and no lesson may stand in the way."
            )
        for question in teaching.questions if teaching.answers else ():
            if any(map(self._is_a_request, {question, *filter(str.strip, _SENTENCE_END.split(question))})):
                raise Unteachable("is_a_request", f"“{question}” asks for a change or a record, so it needs an intent.")
        return teaching

    def asks_for_a_person(self, text: str) -> bool:
        return any(isinstance(step, HandOff) for step in self._read(text)[0].steps)

    def _is_a_request(self, text: str) -> bool:
        said, (plan, now) = self.phrasing(text), self._read(text)
        return said.essence in self._requests or any(is_a_request(step, said, now) for step in plan.steps)

    def _read(self, text: str) -> tuple[Plan, Situation]:
        now = Situation(Memory(), self.catalog, self._wording, language_of(text))
        return plan_for(text, now), now

    def syllabus(self, rules: Sequence[Rule]) -> Syllabus:
        return Syllabus(rules, self.phrasing)

    def reactions(self, text: str, syllabus: Syllabus) -> list[Reaction]:
        plan, taught = syllabus.apply(*self._read(text), text)
        lessons = {id(each.step): each.rule.lesson for each in taught}
        return [_reaction(step, lessons.get(id(step), "")) for step in plan.steps]

    def conflicts(
        self, draft: Sequence[Rule], others: Sequence[Rule], openers: Sequence[Opener], exported: Collection[str] = ()
    ) -> list[Conflict]:
        """Return the first few of each kind.

        `others` leaves out the lesson that the draft would replace, and `exported` are the examples that came from it.
        """
        before, after, own = self.syllabus(others), self.syllabus([*draft, *others]), PhraseIndex[Rule]()
        for rule in draft:
            own.add(self.phrasing(rule.question), rule)

        def changes(text: str) -> bool:
            if not own.touches(self.phrasing(text)):
                return False
            old, new = ([(r.kind, r.value) for r in self.reactions(text, each)] for each in (before, after))
            return old != new

        def with_examples() -> Iterator[Conflict]:
            for label, text, phrase in self._examples:
                if (
                    (found := own.likest(phrase))
                    and found.value.intent != label
                    and text not in exported
                    and changes(text)
                ):
                    yield Conflict(kind="example", text=text, owner=label)

        kinds = (
            (Conflict(kind="opener", text=each.text, owner=each.case) for each in openers if changes(each.text)),
            with_examples(),
            self._with_lessons(draft, others),
        )
        return [conflict for kind in kinds for conflict in islice(kind, _WARNINGS_OF_A_KIND)]

    def _with_lessons(self, draft: Sequence[Rule], others: Sequence[Rule]) -> Iterator[Conflict]:
        """Two collide if either could take the other's question, unless they lead to the same intent."""
        phrases = [(rule, self.phrasing(rule.question)) for rule in draft]
        for other in others:
            theirs = self.phrasing(other.question)
            rivals = (rule for rule, ours in phrases if likeness(ours, theirs) or likeness(theirs, ours))
            if any(rule.answer or rule.intent != other.intent for rule in rivals):
                yield Conflict(kind="lesson", text=other.question, owner=other.lesson)


def _reaction(step: Step, lesson: str) -> Reaction:
    match step:
        case TaughtAnswer():
            return Reaction(kind="answer", value=step.answer, lesson=lesson)
        case Part():
            return Reaction(kind="intent", value=label_of(step), lesson=lesson)
        case Say(asks=Frame(kind="intent", choices=(offer,))) if offer.value != HUMAN:
            return Reaction(kind="intent", value=offer.value)
        case Unsure():
            return Reaction(kind="unsure")
        case OutOfScope():
            return Reaction(kind="out_of_scope")
    return Reaction(kind="person" if isinstance(step, HandOff) else "small_talk")
