"""Opening a contract, asking it something, and confirming what it proposes."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any, TypeVar

import anyio
from pydantic import BaseModel, ValidationError

from router.contract.loading import import_from, load_contract
from router.dialogue.catalog import Catalog, build_catalog
from router.dialogue.reducer import plan_for
from router.dialogue.state import Frame, Memory, Part, Situation, frame_for
from router.dialogue.steps import HandOff, Say
from router.embedded.proposals import Answer, Carried, LocalProposals, Proposal, Status, address
from router.errors import SetupError, causes
from router.language.text import clip, detect_language, tidy
from router.messages import (
    MAX_MESSAGE_CHARS,
    Identity,
    Language,
    Manifest,
    PermitRequest,
    Progress,
    Summary,
    Task,
)
from router.models import open_models
from router.settings import Settings, failing_safe, load_settings
from router.settings.wording import Wording
from router.specialist.specialist import Specialist
from router.tools.registry import ToolEnvironment, workspace_of

_MAX_WINDOWS = 100_000

_Output = TypeVar("_Output", bound=BaseModel)


class LocalPermits:
    """A proposal's one attempt is always granted: `LocalProposals` never asks twice."""

    def __init__(self) -> None:
        self._windows: dict[tuple[str, str], tuple[float, int]] = {}

    async def __call__(self, request: PermitRequest) -> bool:
        if (limit := request.rate_limit) is None:
            return True
        key, now = (request.tool, request.customer if limit.per == "customer" else ""), monotonic()
        closes, calls = self._windows.pop(key, (now, 0))
        if closes <= now:
            closes, calls = now + limit.seconds, 0
        self._windows[key] = (closes, calls + 1)
        if len(self._windows) > _MAX_WINDOWS:
            del self._windows[next(iter(self._windows))]
        return calls < limit.calls


class Reader:
    """The classifier is trained for the first message that needs it."""

    def __init__(self, manifest: Manifest, wording: Wording) -> None:
        self._manifest, self._wording = manifest, wording
        self._catalog: Catalog | None = None
        self._training = anyio.Lock()

    async def read(self, text: str, language: Language, before: Carried) -> Part | Summary | None:
        """Return a summary when there is nothing to run, and None unless the text is one sure request or answer."""
        catalog, frame = await self._trained(), before.frame
        memory = Memory(facts=before.facts, questions=(frame,) if frame else ())
        now = Situation(memory, catalog, self._wording, language, number=2, seen=1)
        match plan_for(text, now).steps:
            case [Part(then=()) as part]:
                return part
            case [Say(asks=Frame(kind="slot") as again)]:
                return again.resumed(asked=None)
            case [Say() as say]:
                return Summary(status="done", text=say.text[language].replace("{topics}", catalog.topics(language)))
            case [HandOff()]:
                return Summary(status="handoff")
        return frame.resumed(text=text) if frame else None

    async def _trained(self) -> Catalog:
        async with self._training:
            if self._catalog is None:
                with TemporaryDirectory() as cache:
                    self._catalog = await build_catalog([self._manifest], Path(cache))
            return self._catalog


@asynccontextmanager
async def open_specialist(
    contract: Path | str, *, tools: Sequence[Callable[..., Any]] = ()
) -> AsyncIterator["EmbeddedSpecialist"]:
    """Raises `SetupError`. A function in `tools` stands in for any `module:name` in the contract that has its name."""
    file = load_contract(contract)
    workspace, given = workspace_of(file.path), {function.__name__: function for function in tools}
    settings = _settings_in(workspace)
    unused = set(given)

    def resolve(reference: str) -> Any:
        name = reference.partition(":")[2]
        unused.discard(name)
        return given[name] if name in given else import_from(workspace, reference)

    tool_env = ToolEnvironment.of(settings, workspace, resolve, LocalPermits())
    async with open_models(settings) as models, aclosing(Specialist(file, tool_env, models)) as specialist:
        if unused:
            raise SetupError(f"{file.path} names no Python function `{min(unused)}`; add it under `tools` there")
        yield EmbeddedSpecialist(specialist, settings)


class EmbeddedSpecialist:
    """Made by `open_specialist`. It authenticates nobody, and what it keeps is lost when it is closed."""

    def __init__(self, specialist: Specialist, settings: Settings) -> None:
        self._specialist, self._settings, self._contract = specialist, settings, specialist.contract
        self._reader = Reader(specialist.manifest, settings.wording)
        self._proposals = LocalProposals(specialist, settings)
        self._has_model = settings.model_for("main") is not None

    async def ask(
        self,
        text: str,
        *,
        customer: str,
        roles: Sequence[str] = (),
        intent: str | None = None,
        after: Answer[Any] | None = None,
        output: type[_Output] | None = None,
    ) -> Answer[_Output]:
        """Only reads: a write comes back as a proposal. If `after` asked a question, `text` answers it."""
        identity, text = Identity.model_validate({"customer": customer, "roles": roles}), tidy(text)
        before = after._carried if after else Carried(customer, "en")
        if not 0 < len(text) <= MAX_MESSAGE_CHARS:
            raise ValueError(f"a message must have from 1 to {MAX_MESSAGE_CHARS:,} characters")
        if before.customer != customer:
            raise ValueError("`after` is an answer to another customer")
        if intent is not None and intent not in self._contract.intents:
            raise ValueError(f"there is no intent `{intent}`; use one of: {', '.join(self._contract.intents)}")
        if output and not self._has_model:
            raise SetupError("An `output` type is filled in by a model. Set OPENAI_API_KEY, or SWITCHDESK_MODEL.")

        language = detect_language(text, before.language)
        named = {mention.entity: mention.value for mention in reversed(self._specialist.registry.entities.find(text))}
        part = Part(text=text, specialist=self._contract.name, intent=intent, named=named)
        if intent is None and (before.frame or output is None):
            meant = await self._reader.read(text, language, before)
            if isinstance(meant, Summary):
                return self._answer(meant, part, identity, Carried(customer, language, before.facts))
            part = meant or part
            language = before.language if part.earlier else language

        work = self._specialist.work_on(self._task(part, identity, language, before.facts))
        summary = await self._specialist.run_task(work, _ignore_progress, output)
        typed = work.output if output and isinstance(work.output, output) and summary.status == "done" else None
        return self._answer(summary, part, identity, Carried(customer, language, before.facts | summary.facts), typed)

    async def confirm(self, proposal_id: str, *, customer: str, approved: bool = False) -> Answer[None]:
        """Make a proposed write, once. Raises `LookupError` unless the proposal is this customer's."""
        return await self._proposals.confirm(proposal_id, customer, approved=approved)

    def _task(self, part: Part, identity: Identity, language: Language, facts: dict[str, str]) -> Task:
        settings = self._settings
        writes = tuple(name for name, tool in self._specialist.registry.tools.items() if tool.writes)
        return Task(
            **address(self._specialist, identity, language, settings.turn_seconds),
            **part.model_dump(include={"text", "intent", "named", "request", "slots", "asked", "picked", "earlier"}),
            prefer_skill=part.prefers_skill(skills_first=settings.skills_first),
            level="agent" if self._has_model else "rules",
            budget=settings.budget,
            facts=facts,
            switched_off=writes if settings.read_only else (),
        )

    def _answer(
        self, summary: Summary, part: Part, identity: Identity, carried: Carried, output: _Output | None = None
    ) -> Answer[_Output]:
        wording, language = self._settings.wording, carried.language
        status: Status = summary.status
        text, question = summary.text, summary.question
        if status == "failed" and not summary.understood:
            status, text = "unclear", wording.not_understood[language].replace("{request}", clip(part.text, 80))
        elif status == "failed":
            text = wording.failed[language]
        elif question:
            carried = replace(carried, frame=frame_for(part, summary).model_copy(update={"asked_in": 1}))
        proposals: tuple[Proposal, ...] = ()
        if summary.drafts:
            offer = self._proposals.offer(text, summary.drafts, identity, carried)
            status, text, proposals = offer.status if status == "proposed" else status, offer.text, offer.proposals
        choices = tuple(choice.label for choice in question.choices) if question else ()
        return Answer(status, text, carried, choices, proposals, output, summary.usage)


def _settings_in(directory: Path) -> Settings:
    try:
        return load_settings(directory) if (directory / "contracts").is_dir() else failing_safe(Settings(), directory)
    except ValidationError as error:
        raise SetupError(f"Bad SWITCHDESK_* variable: {causes(error)}") from error


async def _ignore_progress(progress: Progress) -> None:
    pass
