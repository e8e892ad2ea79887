import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.parse import quote

import pytest
from typer.testing import CliRunner

from agents.shop.commands import app
from agents.shop.data import importing
from agents.shop.data.database import connect
from agents.shop.data.dataset import DataSet
from tests.shop.small_data import DELIVERED, OTHERS, PENDING, saved, small_data
from tests.support.desk import clean_environment

TEXT = json.dumps(small_data(), ensure_ascii=False)


def run(shop, *arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), env={"SHOP_DATA_DIR": str(shop.database.parent)})


def customers(path):
    with closing(sqlite3.connect(path)) as db:
        return [row[0] for row in db.execute("SELECT id FROM customers ORDER BY id")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_running_shop_serves_what_was_imported(shop, tmp_path, encoding):
    file = tmp_path / "db.json"
    file.write_text(json.dumps(small_data(), ensure_ascii=False, indent=1), encoding, newline="\r\n")
    assert "2 customers, 3 orders and 1 products" in run(shop, "import", file).output
    order = shop.read(f"/orders/{quote(DELIVERED)}", customer="a")
    assert (order["total"], order["currency"], order["payment_label"]) == ("19.99", "USD", "Visa card ending 0042")
    assert (order["items"][0]["name"], order["tracking"]["number"]) == ("水壶 Kettle", "555000111")
    assert shop.read(f"/orders/{quote(OTHERS)}", customer="b")["status"] == "shipped"
    assert customers(shop.database) == ["a", "b"]
    assert customers(shop.database.with_name("replaced.sqlite")) == ["customer-1", "customer-2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not usable JSON"),
        (TEXT[:-20], "line 1 column"),
        ("[" * 100_000, "not usable JSON"),
        ("{}", "products: Field required"),
        (TEXT.replace(OTHERS, PENDING), f"'{PENDING}' is given twice"),
        (TEXT.replace("24.1", "24.105"), "variants.large.price: Value error, an amount has at most two decimals"),
        (TEXT.replace("24.1", "NaN"), "variants.large.price"),
        (TEXT.replace("24.1", "1e400"), "variants.large.price"),
        (TEXT.replace("50.0", "-1"), "gift.balance"),
        (TEXT.replace("Salem", r"\ud800"), "surrogates"),
        (TEXT.replace("processed", "lost"), f"orders.{OTHERS}.status"),
        (TEXT.replace('"user_id": "b"', '"user_id": "c"'), "there is no user c"),
        (TEXT.replace('"user_id": "b"', '"user_id": "a"'), "a has no payment method paypal"),
        (TEXT.replace('"item_id": "small"', '"item_id": "tiny"'), "no product has the item tiny"),
        (TEXT.replace('"amount": 19.99', '"amount": 9.99'), "its items cost 19.99, but 9.99 was paid"),
        (None, "cannot be read: No such file"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_explained_and_changes_nothing(shop, tmp_path, text, cause):
    before, file = shop.records(), tmp_path / "db.json"
    if text is not None:
        file.write_text(text, "utf-8")
    done = run(shop, "import", file)
    assert done.exit_code == 1 and f"{file}: " in done.output and cause in done.output
    assert shop.records() == before


def test_an_import_that_fails_at_its_last_order_changes_nothing(shop):
    before, data = shop.records(), DataSet.model_validate(small_data())
    data.orders[OTHERS].user_id = "nobody"
    with closing(connect(shop.database)) as db, pytest.raises(sqlite3.IntegrityError):
        importing.load(db, data)
    assert shop.records() == before


def switchdesk(directory, *arguments, **env):
    command = [sys.executable, "-X", "importtime", "-m", "router.cli", *map(str, arguments)]
    return subprocess.run(command, cwd=directory, env=clean_environment() | env, capture_output=True, text=True)


def test_the_commands_use_the_database_that_up_will_and_never_guess_at_another_shop(tmp_path):
    database = tmp_path / "data/backends/shop/shop.sqlite"
    switchdesk(tmp_path, "shop", "import", saved(tmp_path / "db.json", small_data()), "--data-dir", "data")
    assert customers(database) == ["a", "b"]
    refused = switchdesk(tmp_path, "shop", "reset", "--data-dir", "data", SHOP_URL="https://shop.example")
    assert refused.returncode == 1 and "set its SHOP_DATA_DIR" in refused.stderr
    assert customers(database) == ["a", "b"]
    assert switchdesk(tmp_path, "shop", "--data-dir=data", "reset").returncode == 0
    assert customers(database) == ["customer-1", "customer-2"]


def test_help_lists_any_backends_commands_without_importing_them(tmp_path):
    (tmp_path / "contracts").mkdir()
    (tmp_path / "switchdesk.toml").write_text('[backends.depot]\napp = "depot:app"\ncommands = "depot:commands"\n')
    shown = switchdesk(tmp_path, "--help")
    assert "`depot`" in shown.stdout and "`shop`" not in shown.stdout and "pydantic" not in shown.stderr
    broken = switchdesk(tmp_path / "contracts", "depot", "--workspace", tmp_path)
    assert "backends.depot.commands in switchdesk.toml: cannot import depot:commands" in broken.stderr
