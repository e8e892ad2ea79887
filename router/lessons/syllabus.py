"""Applying lessons to what the desk has read in a message. No I/O.

Lessons come after the reader and before any model or cache, and they replace only a fresh request. So consent, an
answer to a question, a correction and a request for a person stay as they were read, and nothing remembers a lesson
once it is undone.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from router.classifier import HUMAN
from router.dialogue import cues
from router.dialogue.choices import pick
from router.dialogue.reducer import MAX_PARTS, plan_for, step_for
from router.dialogue.state import Frame, Part, Situation
from router.dialogue.steps import HandOff, OutOfScope, Plan, Report, Say, Step, TaughtAnswer, Unsure, label_of
from router.language.text import fold
from router.lessons.lesson import Lesson, Teaching, language_of
from router.lessons.likeness import NEARLY_SAME, SAME, Phrase, PhraseIndex, Phrasing
from router.messages import Strict

_LONGEST = 600  # characters; a longer message is no rewording of a lesson's question
_SENTENCE_END = re.compile(r"(?<=[?!。？！])|(?<=\.)(?=\s)")


class Rule(Strict):
    """One question of a lesson. A trace keeps those that decided its turn, which is all that a replay needs."""

    lesson: str
    question: str
    intent: str | None = None
    answer: str = ""


def rules_for(lesson_id: str, teaching: Teaching) -> list[Rule]:
    intent, answers = teaching.intent, teaching.answers
    return [
        Rule(lesson=lesson_id, question=text, intent=intent, answer=answers.get(language_of(text), ""))
        for text in teaching.questions
    ]


def rules_of(lessons: Iterable[Lesson]) -> list[Rule]:
    """The latest lesson comes first, and so wins a tie."""
    latest_first = sorted(lessons, key=lambda each: (each.at, each.id), reverse=True)
    return [rule for each in latest_first for rule in rules_for(each.id, each)]


@dataclass(frozen=True, slots=True)
class Applied:
    rule: Rule
    step: Step


class Syllabus:
    def __init__(self, rules: Iterable[Rule], phrasing: Phrasing) -> None:
        self._phrasing, self._index = phrasing, PhraseIndex[Rule]()
        for rule in rules:
            self._index.add(phrasing(rule.question), rule)

    def bears_on(self, message: Phrase) -> bool:
        return self._index.touches(message)

    def apply(self, plan: Plan, now: Situation, text: str) -> tuple[Plan, list[Applied]]:
        """Return the plan with the steps that lessons decide, and those steps with their rules."""
        if len(text) > _LONGEST or not self.bears_on(said := self._phrasing(text)):
            return plan, []
        if whole := self._for_the_message(plan, now, text, said):
            reports = (step for step in plan.steps if isinstance(step, Report))
            return replace(plan, steps=(whole.step, *reports), closes=None, keeps_language=False), [whole]
        if plan.closes:
            return plan, []
        return self._by_sentence(plan, now, text) or self._by_step(plan, now)

    def _by_sentence(self, plan: Plan, now: Situation, text: str) -> tuple[Plan, list[Applied]] | None:
        """A question with a taught answer gets it, and the rest of the message is read without that question."""
        sentences = list(filter(str.strip, _SENTENCE_END.split(text)))
        if not 1 < len(sentences) <= MAX_PARTS or not _only_asks(plan, now):
            return None
        answers = [self._answer_to(sentence.strip(), now) for sentence in sentences]
        taught = list({each.rule.answer: each for each in answers if each}.values())
        if not taught:
            return None
        left = "".join(sentence for sentence, answer in zip(sentences, answers, strict=True) if not answer).strip()
        rest = plan_for(left, now) if left else replace(plan, steps=())
        if not _only_asks(rest, now):
            return None
        rest, others = self._by_step(rest, now)
        # Beside a question, a greeting or thanks gets no reply.
        asked = [step for step in rest.steps if not isinstance(step, Say) or step.asks]
        recited = [each.step for each in taught]
        steps = (*recited, *asked) if answers[0] else (*asked, *recited)
        return replace(rest, steps=steps), [*taught, *others]

    def _answer_to(self, sentence: str, now: Situation) -> Applied | None:
        """With an "it", the sentence may be about what another one names."""
        said = self._phrasing(sentence)
        found = self._index.likest(said)
        if not (found and found.value.answer and said.question):
            return None
        if found.score != SAME and cues.PRONOUN.search(fold(sentence)):
            return None
        alone = plan_for(sentence, now)
        whole = self._for_the_message(alone, now, sentence, said)
        return whole or (self._for_a_step(alone.steps[0], alone, now) if len(alone.steps) == 1 else None)

    def _by_step(self, plan: Plan, now: Situation) -> tuple[Plan, list[Applied]]:
        applied = [self._for_a_step(step, plan, now) for step in plan.steps]
        steps = tuple(each.step if each else step for each, step in zip(applied, plan.steps, strict=True))
        return replace(plan, steps=steps), [each for each in applied if each]

    def _for_the_message(self, plan: Plan, now: Situation, text: str, said: Phrase) -> Applied | None:
        """A lesson's own words overrule the classifier, however it cut them up."""
        found = self._index.likest(said)
        if not found or found.score != SAME:
            return None
        steps = [step for step in plan.steps if not isinstance(step, Report)]
        aside = _asked_aside(steps, now, text) if said.question and plan.closes is now.asked else None
        if not steps or not (aside or (all(_is_fresh(step, now) for step in steps) and _answers_nothing(plan, text))):
            return None
        mentions = now.catalog.entities.find(text)
        named = {mention.entity: mention.value for mention in mentions}
        if len(mentions) > len(named):
            return None  # each record has a step of its own
        for step in () if aside else steps:
            named = step.named | named if isinstance(step, Part | Unsure) else named
        if found.value.answer and (named or (not aside and any(is_a_request(step, said, now) for step in steps))):
            return None
        return _applied(found.value, text, named, now, aside)

    def _for_a_step(self, step: Step, plan: Plan, now: Situation) -> Applied | None:
        """A rewording counts only where the desk has no better reading of its own."""
        read = step.asks.part if isinstance(step, Say) and step.asks else step  # "how do I …?" is explained
        if not isinstance(read, Part | Unsure | OutOfScope) or not _is_fresh(step, now):
            return None
        if (isinstance(read, Part) and read.then) or (isinstance(read, Unsure) and read.second_thought):
            return None
        said = self._phrasing(read.text)
        if not (found := self._index.likest(said)):
            return None
        score, known, rule = found
        named = {} if isinstance(read, OutOfScope) else read.named
        label = read.best if isinstance(read, Unsure) else label_of(read) if isinstance(read, Part) else ""
        card = now.catalog.intents.get(label)
        asks_just_that = score >= NEARLY_SAME and said.question
        if score != SAME and label == HUMAN:
            return None
        if isinstance(read, Part) and read.covered and known.subject - said.weights.keys():
            return None  # the desk has an answer of its own to the wider question
        if score != SAME and card:
            routed = isinstance(read, Part) or (isinstance(read, Unsure) and read.specialist is not None)
            plain = isinstance(read, Part) and read.covered and bool(card.writes or card.entities)
            may_write = card.writes and routed and not asks_just_that and (rule.answer or isinstance(read, Part))
            if plain or may_write or (rule.answer and card.entities and said.own and not known.own):
                return None
        if rule.answer:
            # An id that is only borrowed from the request beside it does not make this one about that record.
            stands_alone = score == SAME or (isinstance(read, Unsure) and not cues.PRONOUN.search(fold(read.text)))
            borrowed = stands_alone and any(
                isinstance(other, Part) and other is not step and other.named == named for other in plan.steps
            )
            if now.catalog.entities.find(read.text) or (named and not borrowed) or is_a_request(step, said, now):
                return None
        return _applied(rule, read.text, named, now, context=read.request if isinstance(read, Part) else "")


def _only_asks(plan: Plan, now: Situation) -> bool:
    return not plan.closes and all(isinstance(step, HandOff) or _is_fresh(step, now) for step in plan.steps)


def _applied(
    rule: Rule, text: str, named: dict[str, str], now: Situation, aside: Frame | None = None, context: str = ""
) -> Applied | None:
    if rule.answer:
        return Applied(rule, TaughtAnswer(rule.answer, aside))
    if aside or rule.intent is None or rule.intent not in now.catalog.intents:
        return None
    return Applied(rule, step_for(rule.intent, text, named, context=context))


def _is_fresh(step: Step, now: Situation) -> bool:
    """Whether the step rests on the message alone, and on nothing that the conversation has open.

    A handoff never counts, so that no lesson keeps a customer from a person.
    """
    match step:
        case Part():
            return not (step.asked or step.picked or step.corrects or step.earlier or step.slots)
        case Say(asks=None):
            return not (now.memory.open or now.asked or now.unsettled)
        case Say(asks=Frame(kind=kind)):
            return kind == "intent"
    return isinstance(step, Unsure | OutOfScope)


def _answers_nothing(plan: Plan, text: str) -> bool:
    """Asking again after a menu is no choice from it."""
    if plan.closes is None:
        return True
    picked = pick(text, plan.closes.choices, many=False)
    return plan.closes.kind == "intent" and not (picked and picked.bare)


def _asked_aside(steps: Sequence[Step], now: Situation, text: str) -> Frame | None:
    """Return the open question, if a question of the customer's own cannot be its answer."""
    match steps, now.asked:
        case [Say(text=said)], Frame(kind="slot") as frame if said is now.wording.why_asked:
            return frame
        case [Part(picked=())], Frame(kind="slot", free=False, choices=(_, *_)) as frame:
            return None if pick(text, frame.choices, many=frame.many) else frame
    return None


def is_a_request(step: Step, said: Phrase, now: Situation) -> bool:
    """Whether it plainly asks for a change or for the customer's records, so that no taught answer may take it.

    A question with a word that the examples lack, as in "Will my order come in plain packaging?", asks something else.
    """
    if not isinstance(step, Part) or not step.covered or not (card := now.catalog.intents.get(label_of(step))):
        return False
    if not now.memory.facts.keys().isdisjoint(card.entities):
        return True
    if not (card.writes or card.entities):
        return said.own and not said.question
    return not (said.question and said.rare) or (card.writes and (said.own or said.favour))
