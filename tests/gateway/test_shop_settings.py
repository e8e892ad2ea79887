import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from router import gateway
from router.contract.templates import bind, render
from router.gateway.app import shared_with
from router.gateway.colours import accents, contrast
from router.gateway.pages import origin_pattern
from router.messages import Text
from router.settings import Settings
from router.settings.shop import Shop
from router.settings.wording import Wording

SHANGHAI = Shop(
    time_zone="Asia/Shanghai",
    currency="cny",
    hours=dict.fromkeys(("mon", "tue", "wed"), "13:00-18:00, 9:00-12:00") | {"sun": ["22:00-02:00"]},
)
THEME = (Path(gateway.__file__).parent / "web" / "shared" / "theme.css").read_text()


def test_hours_are_said_in_both_languages():
    assert SHANGHAI.opening_hours("en") == "Monday to Wednesday 09:00–12:00 and 13:00–18:00, Sunday 22:00–02:00 (UTC+8)"
    assert SHANGHAI.opening_hours("zh") == "周一至周三 09:00–12:00、13:00–18:00，周日 22:00–02:00（UTC+8）"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"shop": {"hours": {"mon": "9-5"}}}, "09:00-18:00"),
        ({"shop": {"hours": {"mon": 9}}}, "09:00-18:00"),
        ({"shop": {"hours": {"mon": "09:00-09:00"}}}, "no length"),
        ({"shop": {"hours": {}}}, "at least one day"),
        ({"shop": {"colour": "red; }"}}, "#17695c"),
        ({"shop": {"currency": "¥"}}, "three-letter"),
        ({"shop": {"time_zone": "Beijing"}}, "time_zone"),
        *(
            ({"shop": {"origins": [origin]}}, "write an origin")
            for origin in ("*", "null", "a.example", "https://*.example", "https://a.example/x", "https://a;b")
        ),
        ({"wording": {"greeting": {"en": "Hi {name}"}}}, "takes {topics}"),
        ({"wording": {"done": {"zh": "好 {topics}"}}}, "takes none"),
        ({"wording": {"greeting": {"en": "Hi {topics"}}}, "no partner"),
        ({"wording": {"already": {"en": "Done before."}}}, "needs {text}"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(table, cause):
    with pytest.raises(ValidationError, match=re.escape(cause)):
        Settings(**table)


def test_every_sentence_can_be_replaced_in_one_language():
    for name, own in Wording():
        assert getattr(Wording(**{name: {"en": f"Ahoy. {own.en}"}}), name) == Text(en=f"Ahoy. {own.en}", zh=own.zh)


def test_budgets_keep_the_shops_day_unless_they_have_their_own():
    assert Settings(shop=SHANGHAI).spending.time_zone.key == "Asia/Shanghai"
    assert Settings(shop=SHANGHAI, spending={"time_zone": "UTC"}).spending.time_zone.key == "UTC"


def test_an_amount_with_no_currency_takes_the_shops():
    words = {"currency": {"CNY": Text(en="¥")}, "rows": {"*": Text(en="{currency}{sum}")}}
    rows = [{"sum": "1", "currency": None}, {"sum": "2", "currency": "USD"}]
    assert render("{rows}", {"rows": rows}, "en", words, SHANGHAI) == "¥1\nUSD2"
    assert render("{rows}", {"rows": rows, "currency": "EUR"}, "en", words, SHANGHAI) == "EUR1\nUSD2"


def test_moments_are_told_in_the_shops_time_but_passed_on_as_they_came():
    late = "2026-03-01T20:30:00Z"
    values = {"at": late, "paid_on": late, "day": "2026-03-01", "odd": "2026-13-01T20:30Z"}
    said = render("{at}|{paid_on}|{day}|{odd}", values, "en", None, SHANGHAI)
    assert said == "2026-03-02 04:30|2026-03-02|2026-03-01|2026-13-01T20:30Z"
    assert bind("since {at}", values) == f"since {late}"
    assert SHANGHAI.with_local_times(f'{{"at":"{late}"}}') == '{"at":"2026-03-02T04:30:00+08:00"}'


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.binary(min_size=3, max_size=3) | st.sampled_from([b"\xff\xff\xff", b"\xff\xff\0"]), st.booleans())
def test_any_colour_is_readable_on_every_background(colour, dark):
    made = accents(f"#{colour.hex()}", dark=dark)
    behind = [re.findall(rf"--{name}: (#\w+)", THEME)[dark] for name in ("page", "panel", "raised", "bubble", "hover")]
    for other in (*behind, made["accent-soft"], made["on-accent"]):
        assert contrast(made["accent"], Shop(colour=other).colour) >= 4.5


def test_origins_match_as_a_browser_writes_them_and_no_others():
    pattern = origin_pattern(Shop(origins=["HTTPS://Shop.example:443/", "http://localhost:*"]).origins)
    own = ["https://shop.example", "http://localhost:5173", "http://localhost"]
    others = ["http://shop.example", "https://shop.example.net", "https://shopxexample", "http://localhost.example"]
    assert [origin for origin in own + others if re.fullmatch(pattern, origin)] == own
    assert shared_with((), app := object()) is app
