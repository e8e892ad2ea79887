"""`switchdesk doctor`: the table of steps, what each endpoint supports, and how well each tier routes."""

import asyncio
import json
import logging
import random
import time
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated, get_args
from urllib.parse import urlsplit

import structlog
import typer
from typer import Option

from router.classifier import OUT_OF_SCOPE
from router.cli import DataDir, Workspace
from router.cli.api import in_columns
from router.cli.backend_trial import backend_problems
from router.cli.rehearsal import AMPLE_SECONDS, rehearse
from router.contract.loading import contract_paths, load_contract, manifest_of
from router.coordinator.model_router import ask_model
from router.core.mail import NotSent, Smtp
from router.dialogue.catalog import Catalog, build_catalog
from router.dialogue.reducer import step_for
from router.dialogue.steps import Unsure, routing_of
from router.errors import ModelError, SetupError
from router.guards.masking import Masker
from router.levels.budget import Meter
from router.messages import Budget, Usage
from router.models.client import BATCH, Models
from router.models.completion import Completion, Prompt
from router.models.endpoint import Endpoint, address_of
from router.models.probing import Capabilities, Probe
from router.models.providers import notes_on
from router.models.steps import chat_models, models_in_use, row_for
from router.settings import Settings, environment, load_settings, setting_warnings
from router.settings.models import ModelUse, Profile, StepRow, Tier

app = typer.Typer()

_PASS_MARK = 0.8
_SERVER_FLAGS = "vLLM needs --enable-auto-tool-choice and --tool-call-parser, and llama.cpp needs --jinja."
_WITHOUT_TOOLS = {
    "rejected": _SERVER_FLAGS,
    "ignored": _SERVER_FLAGS,
    "cut short": "It ran out of tokens: lower its thinking with reasoning_effort or extra_body.",
    "no answer": "If it is slow or thinks at length, raise model_seconds.",
}


@dataclass
class Score:
    right: int = 0
    wrong: int = 0
    unlabelled: int = 0
    failed: int = 0
    """The call gave no answer at all, or was not made because the breaker had opened."""
    why: str = ""
    """What went wrong with the first call that failed."""
    seconds: list[float] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def __str__(self) -> str:
        return (
            f"{self.right} right, {self.wrong} wrong, {self.unlabelled} with no label, {self.failed} failed; "
            f"median {median(self.seconds):.2f} s; {self.usage.tokens:,} tokens, cost {self.usage.cost:.4f}"
        ) + (f"\n    {self.why}" if self.why else "")


class _Watched(Models):
    """Routing hides why it got no label, and a model that is too slow needs another cure than one that rambles."""

    answered = False
    why = ""

    async def complete(self, prompt: Prompt, meter: Meter, deadline: float) -> Completion:
        self.answered = False
        try:
            completion = await super().complete(prompt, meter, deadline)
        except ModelError as error:
            self.why = self.why or str(error)
            raise
        if completion.finish_reason == "length":
            self.why = self.why or "an answer was cut short: raise answer_tokens, to leave room for thinking"
        self.answered = True
        return completion


@app.command()
def doctor(
    sample: Annotated[int, Option(min=0, max=1_000, help="How many messages each tier routes; 0 skips that.")] = 30,
    workspace: Workspace = None,
    data_dir: DataDir = None,
) -> None:
    if not asyncio.run(examine(load_settings(workspace, data_dir), sample)):
        raise typer.Exit(1)


async def examine(settings: Settings, sample: int) -> bool:
    """Prints as it goes. False if something needs putting right."""
    for warning in setting_warnings(settings.workspace):
        print(f"Warning: {warning}")
    problems = await backend_problems(settings) + await asyncio.to_thread(mail_problems, settings)
    if not chat_models(settings):
        for problem in problems:
            print(f"Problem: {problem}")
        print(
            "No model is set, so the desk runs at `rules`. Set OPENAI_API_KEY, or OPENAI_BASE_URL and SWITCHDESK_MODEL."
        )
        return False
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))
    _print_steps(settings)
    answering = [model for model in chat_models(settings) if await _probe(model, settings, problems)]
    if settings.model_embedding:
        await _try_embedding(settings, problems)
    if sample and answering:
        await _score_tiers(settings, answering, sample, problems)
    print()
    for model in sorted(settings.models.profiles.keys() - set(models_in_use(settings))):
        print(f"Note: no step uses {model}, which has a profile.")
    for model in models_in_use(settings):
        if model not in settings.prices:
            print(f"Note: {model} has no entry in [prices], so limits on cost do not count it.")
    print("\n".join(f"Problem: {problem}" for problem in problems) or "No problems found.")
    return not problems


def mail_problems(settings: Settings) -> list[str]:
    """It connects and signs in, and sends nothing."""
    if settings.smtp_url is None:
        return []
    try:
        with Smtp(settings.smtp_url.get_secret_value()).session() as server:
            server.ehlo_or_helo_if_needed()
    except SetupError as error:
        return [str(error)]
    except (OSError, ValueError) as error:
        return [f"The mail server of SWITCHDESK_SMTP_URL cannot be used: {NotSent(error)}."]
    print("The mail server answers.")
    if settings.mail.link is None:
        print("Note: outside the demo, customers who have left are not mailed until SWITCHDESK_MAIL__LINK is set.")
    return []


def _print_steps(settings: Settings) -> None:
    lines = [("step", "tier", "model", "seconds", "retries", "price in/out", "fallback")]
    for row in (row_for(step, settings) for step in get_args(ModelUse)):
        price = f"{own.input}/{own.output}" if (own := settings.prices.get(row.model)) else "-"
        limits = f"{row.seconds:g}", str(row.retries)
        lines.append((row.step, row.tier or "-", row.model or "(off)", *limits, price, row.fallback or "-"))
    print(in_columns(lines))


async def _probe(model: str, settings: Settings, problems: list[str]) -> bool:
    """Whether the model answers at all."""
    profile = settings.models.profiles.get(model, Profile())
    address = address_of(model, profile, environment(settings.workspace))
    host = urlsplit(address.url).netloc.rpartition("@")[2]
    print(f"\n{model} at {host}, {'with a' if address.key else 'with no'} key", flush=True)
    for note in notes_on(address.url, model):
        print(f"  Note: {note}")
    rehearsal = await rehearse(model, settings)
    seconds = max(row_for(step, settings).seconds for step in get_args(ModelUse))
    async with aclosing(Endpoint(address)) as endpoint:
        try:
            found = await Probe(endpoint, model, rehearsal.profile, profile, seconds).run()
        except ModelError as error:
            print(f"  no answer: {error}")
            problems.append(f"{model} does not answer ({error}).")
            return False
    for name, value in rehearsal.learnt.items():
        print(f"  {'adapts itself':<23}{name} = {'(not sent)' if value is None else _toml(value)}")
    print(f"  {'real requests':<23}{rehearsal.passed} of {rehearsal.requests} answered")
    print(_report(model, profile, found), flush=True)
    if rehearsal.problem:
        problems.append(f"{model} {rehearsal.problem}")
    if found.unusable:
        problems.append(f"{model} rejects what the desk sends. Use the profile above.")
    elif model == row_for("agent", settings).model and profile.tools and found.results["tools"] in _WITHOUT_TOOLS:
        cure = _WITHOUT_TOOLS[found.results["tools"]]
        problems.append(f"{model} called no tool, so it cannot run the agent loop, and skills will answer. {cure}")
    return True


def _report(model: str, profile: Profile, found: Capabilities) -> str:
    lines = [f"  {'answers':<23}in {found.seconds:.2f} s"]
    lines += [f"  {name:<23}{verdict}" for name, verdict in found.results.items()]
    if found.advice:
        lines += ["", "  Its profile, for switchdesk.toml:", "", f"  [models.profiles.{_toml(model)}]"]
        fields = profile.model_dump(exclude_unset=True) | found.advice
        lines += [f"  {name} = {_toml(value)}" for name, value in fields.items() if value is not None]
    return "\n".join(lines)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)


async def _try_embedding(settings: Settings, problems: list[str]) -> None:
    print(f"\n{settings.model_embedding}", flush=True)
    async with aclosing(Models(settings)) as models:
        try:
            texts = [f"hello 你好 {number}" for number in range(BATCH)]
            vector, *_ = await models.embed(texts, Masker(), Meter(Budget()), time.time() + AMPLE_SECONDS)
            size = models.profiles[settings.model_embedding or ""].embedding_batch
            print(f"  embeds in {len(vector)} dimensions, {size} texts a request")
        except ModelError as error:
            why = str(error)
            with suppress(ModelError):
                await models.embed(texts[:1], Masker(), Meter(Budget()), time.time() + AMPLE_SECONDS)
                why += "; one text alone is embedded, so lower embedding_batch in its profile"
            print(f"  no answer: {why}")
            problems.append(f"{settings.model_embedding} gives no embeddings ({why}).")


async def _score_tiers(settings: Settings, answering: list[str], size: int, problems: list[str]) -> None:
    manifests = [manifest_of(load_contract(path).contract) for path in contract_paths(settings.workspace)]
    if not manifests:
        problems.append(f"{settings.workspace / 'contracts'} holds no contract file, so there is nowhere to route.")
        return
    with TemporaryDirectory() as scratch:
        cache = settings.data_dir / "cache"
        catalog = await build_catalog(manifests, cache if cache.is_dir() else Path(scratch))
    sample, scores = _sample(catalog, size), dict[str, Score]()
    print(f"\nRouting {len(sample)} of the contracts' examples to their intents", flush=True)
    for tier in get_args(Tier):
        if (model := settings.model_for(tier) or "") in answering:
            scores[model] = scores.get(model) or await _score(_routing_on(tier, settings), catalog, sample)
            print(f"  {tier:<8}{model}: {scores[model]}", flush=True)
    router = row_for("route", settings).model
    if router in scores and (share := scores[router].right / len(sample)) < _PASS_MARK:
        problems.append(f"{router} takes the route step and got {share:.0%} right, where {_PASS_MARK:.0%} passes.")


def _sample(catalog: Catalog, size: int) -> list[tuple[str, str]]:
    """The same each time, and even across intents. It leaves out the examples that the routing prompt shows."""
    pools = {label: set(card.examples) - {catalog.title(label, "en")} for label, card in catalog.intents.items()}
    pools[OUT_OF_SCOPE] = {text for own in catalog.versions.values() for text in own[0].out_of_scope}
    chance = random.Random(0)
    shuffled = [[(t, label) for t in chance.sample(sorted(texts), len(texts))] for label, texts in pools.items()]
    chance.shuffle(shuffled)
    return list(islice(filter(None, chain.from_iterable(zip_longest(*shuffled))), size))


def _routing_on(tier: Tier, settings: Settings) -> Settings:
    """With no fallback, so that the score is this tier's own."""
    row = settings.models.steps.get("route", StepRow()).model_copy(update={"tier": tier, "fallback": None})
    return settings.model_copy(update={"models": settings.models.model_copy(update={"steps": {"route": row}})})


async def _score(settings: Settings, catalog: Catalog, sample: list[tuple[str, str]]) -> Score:
    score = Score()
    async with aclosing(_Watched(settings)) as models:
        for text, label in sample:
            asked, meter, started = Unsure(text, (), {}), Meter(settings.budget), time.time()
            step = await ask_model(asked, None, catalog, models, Masker(), meter, started + AMPLE_SECONDS)
            score.seconds.append(time.time() - started)
            score.usage += meter.usage
            if step is asked and not models.answered:
                score.failed += 1
            elif step is asked:
                score.unlabelled += 1
            elif routing_of([step]) == routing_of([step_for(label, text, {})]):
                score.right += 1
            else:
                score.wrong += 1
        score.why = models.why
    return score
