"""`switchdesk route`: what the local classifier makes of each line, as the first message of a conversation."""

import asyncio
import json
import os
import sys
from pathlib import Path

from router.classifier import OUT_OF_SCOPE
from router.contract.loading import contract_paths, load_contract, manifest_of
from router.dialogue.catalog import Catalog, build_catalog
from router.dialogue.requests import read_requests
from router.dialogue.state import Memory
from router.dialogue.steps import Unsure, routing_of
from router.errors import SetupError
from router.language.text import detect_language, tidy
from router.messages import Strict
from router.settings import Settings
from router.settings.wording import Wording


class Routing(Strict):
    routes: list[str]
    intents: list[str]
    confident: bool

    def __str__(self) -> str:
        intents = f": {', '.join(self.intents)}" if self.intents else ""
        return f"{', '.join(self.routes)}{intents}{'' if self.confident else ' (unsure)'}"


def route_lines(settings: Settings, *, as_json: bool) -> None:
    manifests = [manifest_of(load_contract(path).contract) for path in contract_paths(settings.workspace)]
    if not manifests:
        raise SetupError(f"{settings.workspace / 'contracts'} holds no contract file, so there is nowhere to route.")
    catalog = asyncio.run(build_catalog(manifests, _cache_dir(settings)))
    for line in sys.stdin.buffer:
        decision = decide(line.decode("utf-8-sig", errors="replace"), catalog, settings.wording)
        print(json.dumps(decision.model_dump()) if as_json else decision, flush=True)


def decide(line: str, catalog: Catalog, wording: Wording) -> Routing:
    text = tidy(line)
    steps = read_requests(text, Memory(), catalog, wording, detect_language(text, "en")) if text else []
    routing = routing_of(steps)
    confident = not any(isinstance(step, Unsure) for step in steps)
    return Routing.model_validate(routing | {"routes": routing["routes"] or [OUT_OF_SCOPE], "confident": confident})


def _cache_dir(settings: Settings) -> Path:
    """Routing a line must not leave a data directory behind."""
    if settings.data_dir.is_dir():
        return settings.data_dir / "cache"
    usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual) / "switchdesk"
