"""Example files as spreadsheets save them."""

import random
from datetime import UTC, datetime

import pytest

from router.cli.records import as_csv
from router.contract.examples import read_rows
from router.contract.loading import load_contract, named_files
from router.errors import ContractError
from router.store.feedback import UnsureMessage

CONTRACT = """contract: 1
name: gifts
version: 1.0.0
description: Gift wrapping.
more_examples: [{file}]
intents:
  wrap: {{examples: [wrap it], reply: {{en: Yes., zh: 好。}}}}
  card: {{examples: {card}, reply: {{en: Yes., zh: 好。}}}}
"""


def load(folder, file, content, card="[add a card]"):
    (folder / file).write_bytes(content if isinstance(content, bytes) else content.encode())
    (folder / "gifts.yaml").write_text(CONTRACT.format(file=file, card=card), encoding="utf-8")
    return load_contract(folder / "gifts.yaml")


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("a.csv", 'text,intent\n"paper, please",wrap\n包一下,wrap\n'),
        ("a.CSV", '\ufeffIntent;Text;\r\nWrap ;paper, please;\r\n;;\r\ngifts.wrap;"包一下";\r\n'),
        ("a.csv", 'sep=,\rReviewed in May,\r\rtext,intent\r"paper,\nplease",wrap\r包一下,wrap'),
        ("a.csv", 'text,category\n"paper, please",wrap\n包一下,wrap\n'.encode("utf-16")),
        ("a.csv", '文本,标签\r\n"paper, please",wrap\r\n包一下,wrap\r\n'.encode("gbk")),
        ("a.csv", 'text,category,intent\n"paper, please",GIFTS,wrap\n包一下,GIFTS,wrap\n'),
        ("a.txt", "text\tintent\npaper, please\twrap\n包一下\twrap\n"),
        ("a.json", '[\n {"text": "paper, please",\n  "intent": "wrap"},\n {"text": "包一下", "intent": "wrap"}\n]\n'),
        ("a.tsv", "文本\t意图\tnote\npaper, please\twrap\n包一下\twrap\tok\n"),
        ("a.jsonl", '\ufeff{"text": "paper, please", "intent": "wrap"}\r\n\r\n{"text": "包一下", "label": "wrap"}'),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, file, content):
    loaded = load(tmp_path, file, content)
    assert loaded.contract.intents["wrap"].examples == ["wrap it", "paper, please", "包一下"]
    assert tmp_path / file in set(loaded.files) & set(named_files(loaded.path))


def test_each_row_goes_to_its_own_intent_and_unreviewed_ones_nowhere(tmp_path):
    rows = "text,route,intent\na,gifts,card\nb,orders,cancel\nc,out_of_scope,\nd,gifts,\ne,,\nf,human,\n"
    contract = load(tmp_path, "a.csv", rows, card="a.csv").contract
    assert set(contract.intents["card"].examples) == {"a"}
    assert (contract.intents["wrap"].examples, contract.out_of_scope) == (["wrap it"], ["c"])


@pytest.mark.parametrize("text", ["👍👍！！？？", "运费 ¥5", "too big ½ × 2"])
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, text):
    assert load(tmp_path, "a.csv", f"text,intent\n{text},wrap").contract.intents["wrap"].examples[1:] == [text]


def test_a_json_array_of_strings_is_one_example_each():
    assert [row.text for row in read_rows('[\n "red, not blue",\n "包一下"\n]', ".txt")] == ["red, not blue", "包一下"]


def test_a_single_column_keeps_its_commas():
    assert [row.text for row in read_rows('text\nred, not blue\n"a ""big"" one"', ".csv")] == [
        "red, not blue",
        'a "big" one',
    ]


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("a.csv", "paper,wrap\n", "a header row with a column named `text`"),
        ("a.csv", "text,intent\nok,wrap\npaper,warp\n", "line 3 names the intent `warp`"),
        ("a.csv", "text,intent\npaper, please,wrap\n", "line 2 has more cells"),
        ("a.csv", 'text,intent\n"paper,wrap\nmore,wrap\n', "line 2 has a quotation mark"),
        ("a.csv", f"text,intent\n{'x' * 501},wrap\n", "line 2 is longer than 500"),
        ("a.csv", "text\npaper\n", "an `intent` beside each `text`"),
        ("a.csv", b"text,intent\n\x00\x01\x02,wrap\n", "CSV UTF-8"),
        ("a.csv", "text,what\npaper,wrap\n", "line 2 has `wrap` in the column `what`"),
        ("a.yml", "nlu:\n- intent: wrap\n", "Rasa"),
        ("a.md", "## intent:wrap\n- paper\n", "Rasa"),
        ("a.json", '{"rasa_nlu_data": {}}', "Rasa"),
        ("a.json", '[{"text": "a", "intent": "wrap"},\n{"text": "b", "intent": "warp"}]', "line 2 names the intent"),
        ("a.json", '[{"text": "a", "intent": "wrap"},', "line 1 is not JSON"),
        ("a.xlsx", b"PK\x03\x04", "save the sheet as CSV"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "line 2 is not JSON"),
        ("a.jsonl", '{"text": ["a"]}', "line 1 needs a `text`"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, file, content, cause):
    with pytest.raises(ContractError, match=rf"gifts.yaml:5: .*{cause}"):
        load(tmp_path, file, content)


def test_an_export_holds_no_formula_and_loads_back_as_it_was():
    chance = random.Random(4)
    texts = [" ".join("".join(chance.choices("=+-@＝'\",; a退", k=6)).split()) or "a" for _ in range(500)]
    table = as_csv([UnsureMessage(text=text, language="en", at=datetime.now(UTC)) for text in texts])
    assert not any(line.startswith(('"=', '"+', '"-', '"@', '"＝')) for line in table.splitlines())
    assert [row.text for row in read_rows(table.removeprefix("\ufeff"), ".csv")] == texts
