import sqlite3
from contextlib import closing

import pytest

from agents.shop.data.database import VERSION, DatabaseFileError
from agents.shop.settings import SettingsError
from tests.shop.client import PENDING, running_shop


def failure(kind, directory, **variables):
    with pytest.raises(kind) as caught, running_shop(directory, **variables):
        pass
    return str(caught.value)


def test_records_keys_and_links_outlive_a_restart(tmp_path):
    with running_shop(tmp_path) as shop:
        first = shop.post(f"/orders/{PENDING}/cancel", {}, key="k")
        url, records = shop.read("/invoices/INV-5001")["download_url"], shop.records()
    with running_shop(tmp_path) as shop:
        assert shop.post(f"/orders/{PENDING}/cancel", {}, key="k").json() == first.json()
        assert shop.http.get(url).status_code == 200
        assert shop.records() == records


@pytest.mark.parametrize(("version", "cause"), [(VERSION + 1, "newer release"), (0, "some other program's")])
def test_a_database_of_another_format_is_refused_and_left_untouched(tmp_path, version, cause):
    path = tmp_path / "shop.sqlite"
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"CREATE TABLE things (id); PRAGMA user_version = {version}")
    before = path.read_bytes()
    assert cause in failure(DatabaseFileError, tmp_path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "shop.sqlite").write_text("not a database, but long enough to be read as one")
    assert "shop.sqlite cannot be opened" in failure(DatabaseFileError, tmp_path)


def test_links_use_the_public_address(tmp_path):
    with running_shop(tmp_path, SHOP_PUBLIC_URL="https://shop.test/") as shop:
        assert shop.read("/invoices/INV-5001")["download_url"].startswith("https://shop.test/d/INV-5001/")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SHOP_TOKEN", " "),
        ("SHOP_DATA_DIR", ""),
        ("SHOP_URL", "shop.test"),
        ("SHOP_SMTP_URL", "imap://user:hunter2@mail.test"),
        ("SHOP_SMTP_URL", "smtp://user:hunter2@mail.test"),
        ("SHOP_SMTP_URL", "smtps://user:hunter2"),
    ],
)
def test_a_bad_setting_is_named_and_no_password_is_repeated(tmp_path, name, value):
    message = failure(SettingsError, tmp_path, **{name: value})
    assert name in message
    assert "hunter2" not in message
