import pytest

from router import may_lie_in


@pytest.mark.parametrize(
    ("address", "inside", "outside"),
    [
        ({"city": "Lyon", "country": "France"}, "fr", "ie"),
        ({"city": "Cork", "country": "ie"}, "IE", "GB"),
        ({"city": "Leeds", "zip": "ls1 4ap"}, "GB", "US"),
        ({"city": "Ottawa", "state": "ON"}, "CA", "US"),
        ({"city": "Reno", "state": "Nevada", "zip": "89501", "country": None}, "US", "CA"),
        ({"city": "成都市"}, "CN", "US"),
        ({"state": "浙江省", "city": "义乌"}, "CN", "DE"),
    ],
)
def test_an_address_shows_its_country_without_naming_it(address, inside, outside):
    assert may_lie_in(address, inside) and not may_lie_in(address, outside)


def test_an_address_that_shows_no_country_may_lie_in_any():
    assert all(may_lie_in({"city": "Springfield"}, country) for country in ("US", "IE", "CN", "HK", ""))
