"""How often the bundled documents give the right passage, and say so when they have none.

    python bench/knowledge.py [FILE] [--misses]

FILE has lines of `contract | heading, or - for none | question`.
It searches by words alone, and with embeddings too when SWITCHDESK_MODEL_EMBEDDING is set.
"""

import argparse
import asyncio
import time
from collections import Counter
from pathlib import Path

from router.contract.loading import load_contract
from router.errors import Refusal
from router.guards.masking import Masker
from router.knowledge.searches import Searches
from router.language.text import detect_language
from router.levels.budget import Meter
from router.messages import Budget, Identity
from router.models import open_models
from router.models.embedding import Embedder
from router.settings import load_settings
from router.tools.call import Call
from router.tools.knowledge import Library

ROOT = Path(__file__).resolve().parent.parent
COLUMNS = ("answerable", "right", "wrong passage", "not found", "unanswerable", "said so")


async def main(lines: list[str], misses: bool) -> None:
    settings, libraries, counts, seconds = load_settings(ROOT), {}, Counter(), []
    async with open_models(settings) as models:
        for name, wanted, question in (line.split(" | ") for line in lines if not line.startswith("#")):
            if name not in libraries:
                documents = load_contract(ROOT / "contracts" / f"{name}.yaml").contract.tools["search_policy"].knowledge
                libraries[name] = Library(documents, settings.wording.no_passage, settings.knowledge, settings.cache)
            language = detect_language(question, "en")
            research = Searches(Embedder(models, Masker(), Meter(Budget()), time.time() + 60))
            started = time.perf_counter()
            try:
                await libraries[name](
                    Call(Identity(customer="c"), language, None, research=research), {"query": question}
                )
                found = research.passages[0].headings[-1]
            except Refusal:
                found = "-"
            seconds.append(time.perf_counter() - started)
            if research.embedder.failed:
                raise SystemExit("The embedding endpoint failed, so the figures would be those of words alone.")
            if wanted == "-":
                counts.update([(language, "unanswerable"), *[(language, "said so")] * (found == "-")])
            else:
                outcome = "right" if found == wanted else "not found" if found == "-" else "wrong passage"
                counts.update([(language, "answerable"), (language, outcome)])
            if misses and found != wanted:
                print(f"{question}: wanted {wanted}, got {found}")
    print("language", *COLUMNS, sep=" | ")
    for language in ("en", "zh"):
        print(language, *(counts[language, column] for column in COLUMNS), sep=" | ")
    print(f"median search: {sorted(seconds)[len(seconds) // 2] * 1000:.2f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--misses", action="store_true", help="list the questions that went wrong")
    parser.add_argument("questions", nargs="?", type=Path, default=ROOT / "bench" / "knowledge_sets" / "fresh.txt")
    given = parser.parse_args()
    asyncio.run(main(given.questions.read_text("utf-8").splitlines(), given.misses))
