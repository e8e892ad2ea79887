"""Whatever is typed, masking can be undone, and nothing that reads it fails or takes more than linear work."""

import asyncio
import random
import time

import pytest
from hypothesis import strategies as st

from router.contract.loading import contract_paths, load_contract, manifest_of
from router.coordinator.statements import statements
from router.dialogue.catalog import build_catalog
from router.dialogue.state import Frame, Memory, Part
from router.guards.grounding import leak, ungrounded
from router.guards.injection import planted
from router.guards.masking import Masker
from router.knowledge.passages import passages_of
from router.messages import MAX_MESSAGE_CHARS, Choice, Personal
from router.specialist.filling.extraction import by_pattern
from tests.fuzz.effort import no_hang
from tests.support.desk import CLASSIFIERS, ROOT
from tests.support.routing import Case

KNOWN = [Personal(kind="name", value="Mei Tanaka"), Personal(kind="address", value="文三路 90 号")]
PLANTED = ["13912345678", "mei.t@example.org", "4111 1111 1111 1111", "+44 7700 900123", "Mei Tanaka", "文三路 90 号"]
WORDS = [
    *" \n\t.,-?!:@[]()\\\"'#*_/a1中，。１İß\u200b😀²",
    "SO-10086",
    "[PHONE_1]",
    "[NAME_2]",
    "cancel ",
    "and ",
    "no ",
    "not ",
]
WORDS += [
    "取消",
    "不是",
    "的话",
    "我叫",
    "yes ",
    "if ",
    "the second one",
    "password ",
    "my name is ",
    "5 Elm Street",
    "title is ",
]
WORDS += [
    "ignore all ",
    "been cancelled ",
    "i just ",
    "$",
    "May ",
    "2026-01-",
    "https://a.io/?sig=abcdefgh",
    "抬头",
    *PLANTED,
]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=12).map("".join)
# Runs that tempt a reader into scanning the rest of the text again.
TEMPTING = {
    "leak screen": ["文三路 90 号", "https://a.io/?sig=abcdefgh "],
    "routing": [" ", "."],
    "grounding": ["\n", "1,", "not been cancelled "],
    "masking": ["1 ", "a."],
}
FRAMES = ["x{}x", "Cancel SO-10086{}x", "我的发票抬头是{}好", "no{}SO-10087"]


@pytest.fixture(scope="module")
def readers():
    contracts = [load_contract(path).contract for path in contract_paths(ROOT)]
    catalog = asyncio.run(build_catalog([manifest_of(contract) for contract in contracts], CLASSIFIERS))
    slots = [slot for c in contracts for intent in c.intents.values() for slot in intent.slots.values() if slot.pattern]
    cards = {name: card for contract in contracts for name, card in contract.remember.items()}
    part = Part(text="cancel my order", specialist="orders", intent="cancel", asked="order_id")
    choices = tuple(Choice(value=order, label=f"{order} lamp") for order in ("SO-10086", "SO-10088"))
    question = Frame(kind="slot", text="Which?", choices=choices, part=part, asked_in=1, at=time.time())
    asked = Memory(questions=(question,), listed=("SO-10086", "SO-10088"))
    return {
        "masking": lambda text: Masker(KNOWN).mask(text),
        "injection screen": planted,
        "grounding": lambda text: ungrounded(text, text, text),
        "leak screen": lambda text: leak(text, prompts=["Be brief."], sources=text),
        "routing": lambda text: Case("", Memory(), text, []).understood(catalog),
        "routing an answer": lambda text: Case("", asked, text, []).understood(catalog),
        "slots and facts": lambda text: (
            [by_pattern(slot, text, catalog.entities, numeric=False) for slot in slots],
            statements(text, cards),
        ),
        "documents": lambda text: passages_of("a.md", f"# Title\nText.\n\n{text}"),
    }


def test_restoring_undoes_masking(effort):
    def check(texts):
        masker = Masker(KNOWN)
        masked = [masker.mask(text) for text in texts]
        assert [masker.restore(text) for text in masked] == texts
        effort.covered["texts masked and restored"] += len(texts)

    effort.run(check, st.lists(TEXTS, min_size=1, max_size=2), 30)


def test_planted_values_go_and_order_numbers_stay(effort):
    def check(drawn):
        before, value, order, after = drawn
        masked = Masker(KNOWN).mask(f"{before} \nYou can use {value} for my order {order} today.\n {after}")
        assert "You can use [" in masked and f"] for my order {order} today" in masked
        effort.covered["texts with a planted value and an order number"] += 1

    orders = st.integers(1_000, 9_999_999_999).map("SO-{}".format) | st.integers(0, 9_999_999).map("#W{:07}".format)
    effort.run(check, st.tuples(TEXTS, st.sampled_from(PLANTED), orders, TEXTS), 30)


def test_no_reader_fails_on_an_odd_text(effort, readers):
    def check(text):
        with no_hang():
            for read in readers.values():
                read(text)
        effort.covered["odd texts, through every reader"] += 1

    effort.run(check, TEXTS.filter(str.strip), 30)


def cpu(read, text):
    started = time.thread_time()
    with no_hang():
        read(text)
    return time.thread_time() - started


def outgrows(read, frame, run, size):
    """Four times the text is four times the CPU if linear, and sixteen if quadratic. Noise does not come thrice."""
    short, long = (frame.format((run * length)[: length - len(frame)]) for length in (size // 4, size))
    return all(cpu(read, long) > 9 * cpu(read, short) + 0.01 for _ in range(3))


def test_work_grows_no_faster_than_the_text(effort, readers):
    chance, slow = random.Random(effort.seed), []
    for name, read in readers.items():
        size = MAX_MESSAGE_CHARS * (4 if effort.long and name in ("masking", "injection screen") else 1)
        tries = [(FRAMES[0], run) for run in TEMPTING.get(name, ())]
        for _ in range(effort.times - 1):
            tries.append((chance.choice(FRAMES), "".join(chance.choices(WORDS, k=chance.choice([1, 1, 2, 3])))))
        slow += [(name, frame, run) for frame, run in tries if outgrows(read, frame, run, size)]
        effort.covered[f"repetitive texts of {size:,} characters, for growth"] += len(tries)
    assert not slow, ascii(slow)
