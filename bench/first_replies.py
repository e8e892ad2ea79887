"""What the desk first replies to natural public messages with no model: right, asked or wrong.

    python bench/first_replies.py [FILE] [--misses odd|even]

FILE is the one that bench/routing.py reads, and only its ABCD, HINT3 and JDDC rows count. A reply is right if it
takes up an intent that bench/routing_intents.json allows and, where that intent searches the policy, a passage is
found. A menu counts as asked. Everything else is wrong, and so is a search that finds nothing.
"""

import argparse
import asyncio
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from router.classifier import HUMAN, OUT_OF_SCOPE
from router.cli.workspace import decide
from router.contract.loading import contract_paths, load_contract, manifest_of
from router.contract.model import Contract
from router.dialogue.catalog import Catalog
from router.errors import Refusal
from router.language.text import detect_language
from router.messages import Identity
from router.settings import Settings, load_settings
from router.tools.call import Call
from router.tools.knowledge import Library

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT))

from bench.public_messages import DEFAULT_FILE, natural_messages  # noqa: E402
from bench.routing import as_labelled, groups, share, table, train  # noqa: E402

VERDICTS = ("right", "asked", "wrong intent", "no answer")


@dataclass(frozen=True)
class Reply:
    number: int
    language: str
    text: str
    verdict: str
    reading: str
    offered: bool
    """A fair reading is among the classifier's best three."""


def libraries_of(contracts: list[Contract], settings: Settings) -> dict[str, Library]:
    """Return the documents that each intent searches, by its label."""
    return {
        f"{contract.name}.{name}": Library(documents, settings.wording.no_passage, settings.knowledge, settings.cache)
        for contract in contracts
        for name, intent in contract.intents.items()
        if intent.tool and (documents := contract.tools[intent.tool].knowledge)
    }


def passage_for(text: str, library: Library) -> str | None:
    call = Call(Identity(customer="c"), detect_language(text, "en"), None)
    try:
        return asyncio.run(library(call, {"query": text}))["passages"][0]["source"]
    except Refusal:
        return None


def judge(
    text: str, fair: set[str], catalog: Catalog, libraries: dict[str, Library], settings: Settings
) -> tuple[str, str]:
    """Return the verdict, and what the desk took the message for."""
    decision = decide(text, catalog, settings.wording)
    labels = [route for route in decision.routes if route in (HUMAN, OUT_OF_SCOPE)]
    pairs = (f"{route}.{intent}" for route in decision.routes for intent in decision.intents)
    labels += [label for label in pairs if label in catalog.intents]
    reading = ", ".join(labels or decision.routes)
    if not decision.confident:
        return "asked", reading
    if not labels or not fair.issuperset(map(as_labelled, labels)):
        return "wrong intent", reading
    sources = [passage_for(text, libraries[label]) for label in labels if label in libraries]
    return "no answer" if None in sources else "right", " ".join([reading, *filter(None, sources)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, default=DEFAULT_FILE)
    parser.add_argument("--misses", choices=("odd", "even"), help="list the rows of this half that are not right")
    arguments = parser.parse_args()
    messages = natural_messages(arguments.file)
    settings, contracts = load_settings(ROOT), [load_contract(path).contract for path in contract_paths(ROOT)]
    catalog, libraries = train([*map(manifest_of, contracts)]), libraries_of(contracts, settings)
    replies = []
    for message in messages:
        offered = not message.fair.isdisjoint(map(as_labelled, catalog.guess(message.text).ranked[:3]))
        judged = judge(message.text, message.fair, catalog, libraries, settings)
        replies.append(Reply(message.number, message.language, message.text, *judged, offered))

    def figures(name: str, own: list[Reply]) -> list[object]:
        counts = Counter(reply.verdict for reply in own)
        menus = share(reply.offered for reply in own if reply.verdict == "asked")
        return [name, len(own), *(f"{counts[verdict] / len(own):.1%}" for verdict in VERDICTS), menus]

    table(["", "messages", *VERDICTS, "asked, with a fair reading"], [figures(*g) for g in groups(replies).items()])
    for reply in replies:
        if reply.verdict != "right" and arguments.misses == ("even", "odd")[reply.number % 2]:
            print(reply.number, reply.verdict, reply.reading, reply.text, sep=" | ")


if __name__ == "__main__":
    main()
