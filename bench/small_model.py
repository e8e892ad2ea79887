"""Compares a desk with no model and one whose only working model is the small tier: right, asked and wrong.

    OPENAI_BASE_URL=http://127.0.0.1:8180/v1 python -m bench.small_model MODEL {messages,conversations} [FILE]

`messages` are the natural English ones of bench/first_replies.py, read in this process. A passage that the model
picks for a search that found nothing is counted apart, since no label says which passage is right. `conversations`
are the English rows of conversation_sets/faults.jsonl, played at a real desk whose agent loop always fails.
"""

import argparse
import asyncio
import json
import os
import socket
import tempfile
import time
from collections import Counter
from pathlib import Path

from bench.conversations import SETS, play, rows_of
from bench.first_replies import ROOT, libraries_of
from bench.public_messages import DEFAULT_FILE, NaturalMessage, natural_messages
from bench.routing import as_labelled, train
from router.classifier import HUMAN, OUT_OF_SCOPE
from router.contract.loading import contract_paths, load_contract, manifest_of
from router.coordinator.model_router import SecondReader
from router.dialogue.catalog import Catalog
from router.dialogue.reducer import steps_for
from router.dialogue.second_reading import after_atypical, after_unsure, doubt_about
from router.dialogue.state import Part
from router.dialogue.steps import Step, Unsure, routing_of
from router.errors import Refusal
from router.guards.masking import Masker
from router.knowledge.searches import Searches
from router.language.text import detect_language
from router.levels.budget import Meter
from router.messages import Identity
from router.models import open_models
from router.settings import Settings, load_settings
from router.specialist.passage_choice import choose_passage
from router.tools.call import Call
from router.tools.knowledge import Library
from tests.support.desk import RunningDesk

_SECONDS = 300
_PATIENT = {"SWITCHDESK_MODEL_SECONDS": "60", "SWITCHDESK_TURN_SECONDS": "200", "SWITCHDESK_MODEL_RETRIES": "0"}


async def read_again(step: Step, reader: SecondReader) -> Step:
    if isinstance(step, Unsure):
        return after_unsure(step, await reader.read(step), reader.catalog)
    if isinstance(step, Part) and step.atypical:
        return after_atypical(step, await reader.read(doubt_about(step)), reader.catalog)
    return step


async def verdict(
    text: str, steps: list[Step], fair: set[str], libraries: dict[str, Library], reader: SecondReader | None
) -> str:
    if any(isinstance(step, Unsure) or (isinstance(step, Part) and not step.intent) for step in steps):
        return "asked"  # with no agent loop, a request for more ends in a menu
    labels = set()
    for routing in (routing_of([step]) for step in steps):
        routes, intents = routing["routes"], routing["intents"]
        labels |= {f"{route}.{intent}" for route, intent in zip(routes, intents, strict=False)}
        labels |= {route for route in routes if route in (HUMAN, OUT_OF_SCOPE)}
    if not {*map(as_labelled, labels or [OUT_OF_SCOPE])} <= fair:
        return "wrong intent"
    for label in labels & libraries.keys():
        search = Searches()
        try:
            await libraries[label](Call(Identity(customer="c"), "en", None, research=search), {"query": text})
        except Refusal:
            if reader and search.near:
                spending = reader.models, reader.masker, reader.meter, reader.deadline
                if passage := await choose_passage(text, search.near, *spending):
                    print(f"picked {passage.source!r} for {text!r}")
                    return "passage picked"
            return "no answer"
    return "right"


async def messages(
    rows: list[NaturalMessage], catalog: Catalog, libraries: dict[str, Library], settings: Settings
) -> None:
    without, with_it, spent = Counter[str](), Counter[str](), Counter[str]()
    async with open_models(settings) as models:
        for row in rows:
            text, fair, meter = row.text, row.fair, Meter(settings.budget)
            reader = SecondReader(catalog, models, Masker(), meter, time.time() + _SECONDS)
            steps = steps_for(text, catalog, settings.wording)
            before = await verdict(text, steps, fair, libraries, None)
            after = await verdict(text, [await read_again(step, reader) for step in steps], fair, libraries, reader)
            without[before], with_it[after] = without[before] + 1, with_it[after] + 1
            spent.update(calls=meter.usage.model_calls, failures=meter.health["model_failures"])
            if meter.usage.model_calls:
                print(f"{row.number}: {before} -> {after}", flush=True)
    print("no model", dict(without), "\nsmall model", dict(with_it), dict(spent))


def conversations(model: str) -> None:
    rows = [row for row in rows_of(SETS / "faults.jsonl") if detect_language(" ".join(row["turns"]), "en") == "en"]
    with tempfile.TemporaryDirectory() as directory, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        profiles = {"absent": {"base_url": f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"}}
        small = _PATIENT | {
            "OPENAI_BASE_URL": os.environ["OPENAI_BASE_URL"],
            "SWITCHDESK_MODEL": "absent",
            "SWITCHDESK_MODEL_SMALL": model,
            "SWITCHDESK_MODELS": json.dumps({"profiles": profiles}),
        }
        for name, env in (("no model", {}), ("small model", small)):
            with RunningDesk(Path(directory) / name.replace(" ", "-"), env=env) as desk:
                verdicts, tokens = Counter[str](), 0
                for row in rows:
                    judged, last = play(desk, row)
                    verdicts[judged] += 1
                    tokens += bool(last["usage"]["tokens"])
                    if judged.startswith("wrong"):
                        print(f"{judged}: {' > '.join(row['turns'])!r} -> {last['reply']!r}", flush=True)
                print(name, dict(verdicts), f"({tokens} ended in a turn that used the model)", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("rows", choices=("messages", "conversations"))
    parser.add_argument("file", nargs="?", type=Path, default=DEFAULT_FILE)
    arguments = parser.parse_args()
    if "OPENAI_BASE_URL" not in os.environ:
        raise SystemExit("Set OPENAI_BASE_URL to the endpoint that serves the model.")
    if arguments.rows == "conversations":
        conversations(arguments.model)
        return
    english = [message for message in natural_messages(arguments.file) if message.language == "en"]
    os.environ.update(_PATIENT, SWITCHDESK_MODEL=arguments.model)
    settings, contracts = load_settings(ROOT), [load_contract(path).contract for path in contract_paths(ROOT)]
    catalog, libraries = train([*map(manifest_of, contracts)]), libraries_of(contracts, settings)
    asyncio.run(messages(english, catalog, libraries, settings))


if __name__ == "__main__":
    main()
