import io
import threading

import pytest
from rich.console import Console

from router.cli.api import Api
from router.cli.chat import Dialogue
from router.cli.form import fill_in, read_value
from router.core.form import Form, FormField, FormOption
from tests.support.forms import REDIRECT

GOODS = (FormOption(value="sku-1", label="Mug", most=3), FormOption(value="sku-2", label="Lamp"))
ITEMS = FormField(name="items", label="Items", kind="choices", options=GOODS)
ITEM = FormField(name="item", label="Item", kind="choice", options=GOODS)
POSTCODE = FormField(name="zip", label="Postcode", value="1", error="Too short.")


@pytest.mark.parametrize(
    ("field", "line", "value"),
    [
        (ITEMS, "1 x 2, 2", ["sku-1", "sku-1", "sku-2"]),
        (ITEMS, "１×２，２", ["sku-1", "sku-1", "sku-2"]),
        (ITEMS, "lamp", ["sku-2"]),
        (ITEMS, "-", []),
        *((ITEMS, line, None) for line in ("1x4", "2 2", "0", "3", "1x0", "1 please")),
        (ITEM, "2", "sku-2"),
        (ITEM, "1 2", None),
        (POSTCODE, "-", ""),
        (POSTCODE, "9" * 501, None),
    ],
    ids=range(14),
)
def test_a_line_is_read_by_its_fields_kind(field, line, value):
    assert read_value(field, line) == value


def test_an_empty_line_keeps_a_value_and_a_bad_one_is_asked_again():
    lines, prompts, shown = ["", "9", "2"], [], []

    def ask(prompt):
        prompts.append(prompt)
        return lines.pop(0)

    values = fill_in(Form(fields=(POSTCODE, ITEMS)), "en", ask, lambda text, _: shown.append(text))
    assert values == {"items": ["sku-2"]}
    assert prompts == ["Postcode [1]: ", "Items: ", "Items: "]
    assert {"Too short.", "  1. Mug (up to 3)"} <= set(shown)


def test_edit_asks_each_field_with_its_value_as_the_default(desk, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda prompt: "62704" if prompt == "Postcode [62701]: " else "")
    api, screen = Api(desk.url, desk.token("customer-1")), io.StringIO()
    console = Console(file=screen, soft_wrap=True)
    dialogue = Dialogue(api, api.start_conversation(), console, threading.Lock(), interactive=True)
    dialogue.take(REDIRECT)
    assert "Type edit" in screen.getvalue()
    dialogue.take("edit")
    assert "Apt 4, Springfield, IL 62704" in screen.getvalue()
