"""A lesson as an operator writes it and as it is stored, and what keeps one from being taught. No I/O."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from router.classifier.similarity import essence_of
from router.contract.examples import placeholders
from router.dialogue import cues
from router.dialogue.catalog import Catalog
from router.language.consent import consent
from router.language.entities import Entities
from router.language.text import detect_language, fold, tidy
from router.messages import Language, Strict
from router.records.replays import PLACEHOLDER

MAX_LESSONS = 500
MAX_QUESTIONS = 10
MAX_QUESTION_CHARS = 200
MAX_ANSWER_CHARS = 1_000
"""An exported answer must fit in one passage."""
ID_PATTERN = r"^[a-z][a-z0-9-]{0,39}$"


def _in_lines(text: str) -> str:
    lines = (" ".join(line.split()) for line in tidy(text).splitlines())
    if not (kept := "\n".join(filter(None, lines))):
        raise ValueError("it is blank")
    return kept


Question = Annotated[
    str,
    StringConstraints(max_length=MAX_QUESTION_CHARS),
    AfterValidator(lambda text: _in_lines(text).replace("\n", " ")),
]
AnswerText = Annotated[str, StringConstraints(max_length=MAX_ANSWER_CHARS), AfterValidator(_in_lines)]


class Teaching(Strict):
    """What a lesson says. It has either an `intent` or `answers`."""

    questions: tuple[Question, ...] = Field(
        min_length=1, max_length=MAX_QUESTIONS, description="Ways in which customers put it, in either language."
    )
    intent: str | None = Field(None, max_length=200, description="What they mean, as `specialist.intent`.")
    answers: dict[Language, AnswerText] = Field({}, description="Plain text, for each language of the questions.")


class Lesson(Teaching):
    format: Literal[1] = 1
    id: str
    revision: str = Field(description="It changes with each edit. Give it to edit or undo the lesson.")
    by: str
    at: datetime


class Unteachable(ValueError):
    """The message says why, and `code` says it to a program."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


def language_of(question: str) -> Language:
    return detect_language(question, "en")


def checked(teaching: Teaching, catalog: Catalog) -> Teaching:
    """Return it as it is to be kept, with no record's id in its questions. Raises `Unteachable`."""
    if bool(teaching.intent) == bool(teaching.answers):
        raise Unteachable("intent_or_answer", "A lesson has either an intent or an answer.")
    if teaching.intent and teaching.intent not in catalog.intents:
        raise Unteachable("no_such_intent", f"No specialist has the intent `{teaching.intent}`.")
    for text in (*teaching.questions, *teaching.answers.values()):
        if found := PLACEHOLDER.search(text):
            raise Unteachable("masked_text", f"{found[0]} stands for something that was masked. Take it out.")
    questions = tuple(dict.fromkeys(generalised(text, catalog.entities) for text in teaching.questions))
    for question in questions:
        if len(question) > MAX_QUESTION_CHARS:
            raise Unteachable("question_too_long", f"A question has {MAX_QUESTION_CHARS} characters at most.")
        if not asks_something(question):
            raise Unteachable("asks_nothing", f"“{question}” asks nothing. A yes, a no or an id cannot be taught.")
        if teaching.answers and placeholders(question):
            raise Unteachable("about_a_record", f"“{question}” is about one record, so it needs an intent.")
    if teaching.answers and set(map(language_of, questions)) != teaching.answers.keys():
        raise Unteachable("languages_differ", "Each language needs both a question and an answer, or neither.")
    return Teaching(questions=questions, intent=teaching.intent or None, answers=teaching.answers)


def generalised(text: str, entities: Entities) -> str:
    """Put each id as example files do: "where is {order_id}"."""
    for mention in reversed(entities.find(text)):
        text = f"{text[: mention.start]}{{{mention.entity}}}{text[mention.end :]}"
    return text


def without_ids(question: str) -> str:
    for name in placeholders(question):
        question = question.replace(f"{{{name}}}", " ")
    return question


def asks_something(question: str) -> bool:
    """A yes, a no, a greeting, thanks or a bare id means what its conversation makes of it."""
    text = fold(without_ids(question))
    left = cues.residue(cues.NO.sub(" ", cues.YES.sub(" ", text)))
    has_words = any(map(str.isalpha, left)) and bool(essence_of(text))
    return has_words and consent(text.strip()) is None and not cues.is_parting(text)
