"""What a specialist says and asks when a backend's answer is very long."""

import random
import re

import pytest

from router import open_specialist
from router.contract.templates import bind, render
from router.messages import MAX_SUMMARY_BYTES, MAX_SUMMARY_CHARS, Question, Summary, Text, encode

CONTRACT = """
contract: 1
name: crates
version: 1.0.0
description: Crates.
entities: {crate_id: {pattern: 'CR-\\d+'}}
tools:
  list_crates: {version: 1.0.0, permission: read, python: "backend:list_crates"}
  scrap:
    version: 1.0.0
    permission: write
    python: backend:scrap
    preview: {python: "backend:terms"}
    confirm: "Scrap {crate_id}? {terms}"
intents:
  scrap:
    examples: [scrap my crate]
    slots:
      crate_id:
        entity: crate_id
        ask: Which crate?
        choices: {tool: list_crates, from: crates, value: id, label: "{id} {contents} sealed", words: contents}
    tool: scrap
"""


@pytest.fixture
def crates(tmp_path):
    def opened(count):
        chance = random.Random(count)

        async def list_crates():
            def name():
                return "".join(chr(chance.randrange(0x4E00, 0x9000)) for _ in range(10))

            return {"crates": [{"id": f"CR-{n}", "contents": [name() for _ in range(200)]} for n in range(count)]}

        async def scrap(crate_id: str):
            """Scrap a crate."""
            return {}

        async def terms(crate_id: str):
            return {"terms": "Small print. " * 400}

        (path := tmp_path / "crates.yaml").write_text(CONTRACT)
        return open_specialist(path, tools=[list_crates, scrap, terms])

    return opened


@pytest.mark.parametrize(("crate", "questions"), [("CR-1", 0), ("CR-77", 1)])
async def test_a_proposal_that_cannot_be_shown_is_refused_and_not_asked_about_for_ever(crates, crate, questions):
    async with crates(2) as specialist:
        answer = await specialist.ask(f"scrap {crate}", customer="a", intent="scrap")
        for _ in range(questions):
            answer = await specialist.ask(crate, customer="a", after=answer)
    assert (answer.status, answer.proposals) == ("refused", ())
    assert f"can't do that here for {crate}" in answer.text


@pytest.mark.parametrize("count", [24, 60])
async def test_a_question_about_long_rows_fits_on_the_wire(crates, count):
    async with crates(count) as specialist:
        answer = await specialist.ask("scrap my crate", customer="a", intent="scrap")
    question = Question(slot="crate_id", choices=answer._carried.frame.choices)
    summary = Summary(status="needs_input", text=answer.text, question=question)
    assert len(encode(summary)) < MAX_SUMMARY_BYTES * 0.8
    assert answer.choices[0].endswith("and 194 more sealed")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_shortened_text_accounts_for_every_row_and_item_and_keeps_its_end(language):
    chance, words = random.Random(9), {"rows": {"*": Text(en="@ {items} = {total}")}}
    for _ in range(40):
        count, size = chance.choice([1, 7, 60, 400]), chance.choice([1, 7, 200])
        rows = [{"items": ["§" + "x" * chance.randrange(60)] * size, "total": "9.50"}] * count
        text = render("{rows}\nPay {total}?", {"rows": rows, "total": "12.00"}, language, words)
        assert len(text) <= MAX_SUMMARY_CHARS and text.endswith("\nPay 12.00?")
        shown = [line for line in text.splitlines() if line.startswith("@")]
        assert len(shown) + sum(map(int, re.findall(r"^…\D+(\d+)", text, re.M))) == count
        for line in shown:
            assert line.endswith(" = 9.50")
            assert line.count("§") + sum(map(int, re.findall(r"(\d+) (?:more|项)", line))) == size


def test_a_list_that_goes_to_a_tool_is_never_shortened():
    ids = [f"IT-{n}" for n in range(2_000)]
    assert bind("ids: {ids}", {"ids": ids}) == "ids: " + ", ".join(ids)
