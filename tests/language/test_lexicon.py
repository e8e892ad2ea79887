"""Words live in data files, and a workspace can change those of its trade."""

import ast
import json
import re
from pathlib import Path

import pytest

import router
from router.classifier import load_classifier
from router.classifier.parameters import Parameters
from router.errors import SetupError
from router.guards.grounding import ungrounded
from router.guards.masking import Masker
from router.language import lexicon
from router.language.consent import consent
from router.language.text import fold
from router.memory.extraction import preference_cards
from router.settings import load_settings
from router.settings.wording import TradeWords, Wording

ROOT = Path(router.__file__).parent
CHINESE = re.compile("[\u4e00-\u9fa5]")  # without the ends of the range `HAN`, which are no words
SHOP_WORDS = re.compile(
    r"\b(?:invoices?|parcels?|waybills?|shipped|refund(?:ed)?|packaging|purchase)\b|\|order\b|\border\|", re.I
)
EXCEPTIONS = (
    "knowledge/cache.py",
    "cli/doctor.py",
)


def literals(path):
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    return [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str) and n not in docstrings]


def test_python_holds_no_chinese_and_no_shop_words():
    names = [path.relative_to(ROOT).as_posix() for path in ROOT.rglob("*.py")]
    checked = [name for name in names if not name.startswith(EXCEPTIONS)]
    found = [
        (name, text)
        for name in checked
        for text in literals(ROOT / name)
        if CHINESE.search(text) or SHOP_WORDS.search(text)
    ]
    assert found == []


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_files_have_just_the_keys_that_the_settings_have(language):
    assert lexicon.section(language, "wording").keys() == Wording.model_fields.keys()
    assert lexicon.RETAIL[language].keys() == TradeWords.model_fields.keys()
    read = TradeWords(**lexicon.RETAIL[language]).model_dump(exclude_unset=True)
    kept, written = (fold(json.dumps(w, ensure_ascii=False, sort_keys=True)) for w in (read, lexicon.RETAIL[language]))
    assert kept == written


@pytest.fixture
def configure(tmp_path):
    def load(toml):
        (tmp_path / "switchdesk.toml").write_text(toml, "utf-8")
        load_settings(tmp_path)

    (tmp_path / "contracts").mkdir()
    yield load
    lexicon.use_vocabulary(lexicon.RETAIL)


def test_a_workspace_extends_the_vocabulary(configure):
    assert ungrounded("It is booked.", "{}", "") is None
    assert "13812345678" not in Masker().mask("booking number 13812345678")
    configure("""
        [vocabulary.extend.en]
        records = ["Booking"]
        states = { booked = "(?:is|was) booked" }
        intents.book = { beside = ["book it"] }
    """)
    assert ungrounded("It is booked.", "{}", "")
    assert ungrounded("It is booked.", '{"status": "booked"}', "") is None
    assert ungrounded("It was shipped.", "{}", "")
    assert "13812345678" in Masker().mask("booking number 13812345678")
    assert consent("yes, book it", "book")
    assert not consent("yes, book it", "cancel")


def test_a_workspace_replaces_a_part_of_the_vocabulary(configure):
    configure("""
        [vocabulary.replace]
        en = { records = [], preferences = { room = "Room" } }
        zh = { preferences = {} }
    """)
    assert "13812345678" not in Masker().mask("order number 13812345678")
    assert list(preference_cards()) == ["prefers_room"]
    assert consent("yes, cancel it", "cancel")


@pytest.mark.parametrize(
    ("line", "cause"),
    [('goods = [" "]', "empty"), ('states = { a = "(" }', "not a regular expression"), ("wares = []", "wares")],
)
def test_a_bad_vocabulary_is_refused_with_its_cause(configure, line, cause):
    with pytest.raises(SetupError, match=cause):
        configure(f"[vocabulary.extend.en]\n{line}")


async def test_another_vocabulary_trains_another_classifier(configure, tmp_path):
    await load_classifier({}, tmp_path)
    configure('[vocabulary.extend.en]\ngoods = ["kayak"]')
    await load_classifier({}, tmp_path)
    assert sorted("kayak" in Parameters.read(path).goods for path in tmp_path.glob("*.npz")) == [False, True]
