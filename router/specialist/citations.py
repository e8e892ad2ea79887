"""Answers from documents: a skill quotes the best passage, and code cites what a model's answer drew on."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from router.contract.model import Contract
from router.contract.templates import render
from router.errors import Refusal
from router.guards.injection import planted
from router.knowledge.cache import Cache, Scope
from router.knowledge.searches import Searches
from router.language.entities import without
from router.language.foreign import is_foreign
from router.language.text import clip, fold
from router.levels.descent import MODEL_LEVELS
from router.messages import MAX_SUMMARY_CHARS, Summary, Task, Values
from router.models.embedding import Embedder
from router.settings.sections import CacheSettings
from router.specialist.passage_choice import choose_passage
from router.specialist.work import Work

if TYPE_CHECKING:
    from router.models.client import Models


async def quote(work: Work, tool: str, read: Callable[[str, Values], Awaitable[Values]]) -> Summary:
    """The whole skill of an intent whose tool searches documents and which has no `reply`."""
    text, research = work.task.request or work.task.text, work.call.research
    assert research
    earlier = len(research.passages)
    try:
        await read(tool, {"query": without(fold(text), work.registry.entities.find(text)).strip() or text})
        passage = research.passages[earlier]
    except Refusal as refusal:
        refused = Summary(status="refused", text=refusal.text[work.task.language], offers_person=True)
        if not (research.models and work.task.prefer_skill) or is_foreign(fold(text), lambda _: False):
            return refused.model_copy(update={"understood": False})  # an agent loop may search in other words
        chosen = await choose_passage(text, research.near, research.models, work.masker, work.meter, work.task.deadline)
        if chosen is None:
            return refused
        passage = chosen
    return Summary(status="done", text=_cited(work, passage.text, [passage.source]))


class CitedAnswers:
    """One contract's. An edit builds a new one, and so empties its cache."""

    def __init__(self, contract: Contract, models: "Models | None", cache: CacheSettings) -> None:
        self._contract, self._models = contract, models
        self._tools = {name for name, tool in contract.tools.items() if tool.knowledge}
        self._answers = Cache[str](cache)

    def equip(self, work: Work) -> None:
        if self._tools:
            models = self._models if work.task.level in MODEL_LEVELS else None
            embedder = Embedder(models, work.masker, work.meter, work.task.deadline)
            work.call = replace(work.call, research=Searches(embedder, models=models))

    async def of(self, work: Work, run_loop: Callable[[], Awaitable[Summary | None]]) -> Summary | None:
        """The agent loop's answer with its sources, or the one that it gave to the same question before."""
        task, research, key = work.task, work.call.research, None
        if research is None or research.embedder is None:
            return await run_loop()
        intent = self._contract.intents.get(task.intent or "")
        if task.level == "single_step" and intent and intent.tool in self._tools:
            return None  # the skill's search is that one step already
        if _is_general(task) and (intent is None or intent.tool in self._tools):
            scope = Scope(task.identity.roles, task.language, (task.intent or "", *sorted(task.switched_off)))
            answer, key = await self._answers.find(scope, task.text, research.embedder)
            if answer:
                return Summary(status="done", text=answer)
        summary = await run_loop()
        if summary is None or not research.searches:
            return summary
        only_documents = research.searches == work.meter.health["tool_calls"]
        if not research.passages:
            return summary.model_copy(update={"offers_person": summary.status == "refused" and only_documents})
        if summary.status not in ("done", "needs_input"):
            return summary
        prose, text = summary.text, _cited(work, summary.text, research.sources_of(summary.text))
        shareable = only_documents and not research.echoes(task.text, prose) and work.masker.mask(prose) == prose
        if shareable and summary.status == "done":
            self._answers.put(key, text)
        return summary.model_copy(update={"text": text})


def _is_general(task: Task) -> bool:
    """Whether the model would be shown nothing of this customer but the question."""
    own = (task.earlier, task.recap, task.recalled, task.facts, task.named, task.slots, task.request)
    return not any(own) and not planted(task.text)


def _cited(work: Work, text: str, sources: list[str]) -> str:
    language = work.task.language
    line = render(work.wording.source[language], {"source": "; ".join(sources)}, language)
    return f"{clip(text, MAX_SUMMARY_CHARS - len(line) - 1)}\n{line}"
