"""What the desk has yet to learn, gathered from the unsure log, the traces and the ratings.

Nothing is stored for it, so a message is masked as it is there, and goes when it is erased or expires there.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from router.language.text import shortened
from router.lessons.lesson import MAX_QUESTION_CHARS, Lesson, asks_something, generalised
from router.lessons.likeness import PhraseIndex
from router.lessons.syllabus import rules_of
from router.lessons.trial import Classroom
from router.records import traces
from router.records.index import LISTED, Index
from router.records.replays import PLACEHOLDER, parsed
from router.store.feedback import UnsureLog

Cause = Literal["unsure", "out_of_scope", "no_passage", "rated_down"]

_LATEST = 2_000  # of each source
_READ_WHOLE = 50
_VARIANTS = 10
_MISSED = f"""
    SELECT head FROM rows WHERE {traces.NOT_ERASED} AND (
        trace_id IN {LISTED} OR outcome = 'out_of_scope'
        OR (outcome = 'refused' AND EXISTS (SELECT 1 FROM json_each(head, '$.tools') WHERE value IN {LISTED}))
    ) ORDER BY at DESC LIMIT {_LATEST}
"""


@dataclass(frozen=True, slots=True)
class Miss:
    text: str
    cause: Cause
    conversation_id: str
    at: datetime
    intent: str = ""
    trace_id: str = ""


class Variant(BaseModel):
    text: str = Field(description="As it was kept, masked.")
    question: str = Field(description="As it can be taught, without what was masked.")
    masked: bool = Field(description="Something in it was masked.")


class Gap(BaseModel):
    """Messages that are alike."""

    variants: list[Variant] = Field(description="The commonest ten.")
    conversations: int
    causes: list[Cause]
    last_at: datetime
    intent: str = Field(description="Where the customer or a model most often took it, if anywhere.")
    trace_id: str = Field(description="The latest, if one is known.")


async def unsure_misses(log: UnsureLog) -> list[Miss]:
    return [
        Miss(each.text, "unsure", conversation_id, each.at, each.intent and f"{each.route}.{each.intent}", trace_id)
        for conversation_id, trace_id, each in await log.with_conversations(_LATEST)
    ]


async def traced_misses(index: Index, rated_down: Collection[str], searches: Collection[str]) -> list[Miss]:
    """`searches` are the tools that search documents, as `specialist.tool`."""
    rows = await index.query(_MISSED, [json.dumps(list(rated_down)), json.dumps(list(searches))])
    misses, to_read = [], _READ_WHOLE
    for head in (traces.Head.model_validate_json(row["head"]) for row in rows):
        if head.kind != "message" or not (text := head.text):
            continue
        if text.endswith("…") and (to_read := to_read - 1) >= 0 and (trace := await traces.find(index, head.trace_id)):
            text = (parsed(trace.spans[0].input) or {}).get("text", text)
        holds: dict[Cause, bool] = {
            "rated_down": head.trace_id in rated_down,
            "out_of_scope": head.outcome == "out_of_scope",
            "no_passage": head.outcome == "refused" and bool(head.tools) and set(head.tools).issubset(searches),
        }
        at = datetime.fromtimestamp(head.at, UTC)
        misses += [Miss(text, cause, head.conversation_id, at, "", head.trace_id) for cause in holds if holds[cause]]
    return misses


def gaps_in(
    misses: Iterable[Miss], classroom: Classroom, lessons: Sequence[Lesson], exported: Mapping[str, datetime]
) -> list[Gap]:
    """The most frequent is first. What a lesson now decides is left out, unless it was rated down since.

    So is what came before the export of a question like it, since that lesson may have been undone.
    """
    in_files = PhraseIndex[datetime]()
    for text, at in exported.items():
        in_files.add(classroom.phrasing(text), at)
    syllabus, taught_at = classroom.syllabus(rules_of(lessons)), {each.id: each.at for each in lessons}
    by_question: dict[str, list[Miss]] = {}
    for miss in misses:
        by_question.setdefault(_as_question(miss.text, classroom), []).append(miss)
    groups, leaders = list[list[tuple[str, Miss]]](), PhraseIndex[list[tuple[str, Miss]]]()
    for question, own in sorted(by_question.items(), key=lambda item: (-len(item[1]), len(item[0]))):
        if not asks_something(question):
            continue
        phrase = classroom.phrasing(question)
        reactions = classroom.reactions(_said(own[0]), syllabus) if syllabus.bears_on(phrase) else []
        if lesson := next((each.lesson for each in reactions if each.lesson), None):
            own = [miss for miss in own if miss.cause == "rated_down" and miss.at > taught_at[lesson]]
        elif filed := in_files.likest(phrase):
            own = [miss for miss in own if miss.at > filed.value]
        if not own:
            continue
        if found := leaders.likest(phrase):
            group = found.value
        else:
            groups.append(group := [])
            leaders.add(phrase, group)
        group += [(question, miss) for miss in own]
    return sorted(map(_gap, groups), key=lambda gap: (gap.conversations, gap.last_at), reverse=True)


def _as_question(text: str, classroom: Classroom) -> str:
    bare = " ".join(PLACEHOLDER.sub(" ", generalised(text, classroom.catalog.entities)).split())
    return shortened(bare, MAX_QUESTION_CHARS).strip(" ,，…")


def _said(miss: Miss) -> str:
    return PLACEHOLDER.sub(" ", miss.text).strip()


def _gap(group: Sequence[tuple[str, Miss]]) -> Gap:
    misses = sorted((miss for _, miss in group), key=lambda miss: miss.at, reverse=True)
    texts = {question: miss.text for question, miss in group}
    intents = Counter(miss.intent for miss in misses if miss.intent).most_common(1)
    return Gap(
        variants=[
            Variant(text=text, question=question, masked=PLACEHOLDER.search(text) is not None)
            for question, text in list(texts.items())[:_VARIANTS]
        ],
        conversations=len({miss.conversation_id for miss in misses}),
        causes=sorted({miss.cause for miss in misses}),
        last_at=misses[0].at,
        intent=intents[0][0] if intents else "",
        trace_id=next((miss.trace_id for miss in misses if miss.trace_id), ""),
    )
