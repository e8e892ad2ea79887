"""Countries, their regions and their postcodes, from Google's address data."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from router.language import lexicon
from router.language.text import HAS_HAN
from router.slots.postal.reading import Parts, key, pattern

_WITH_STATES = ("US", "CA", "AU")
_WRITTEN_AS_IN_CHINA = ("CN", "HK", "MO", "TW")
BRITISH_POSTCODE = r"[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}"
POSTCODE = rf"(?:{BRITISH_POSTCODE}|[a-z]\d[a-z] ?\d[a-z]\d|\d{{4}} (?-i:[A-Z]{{2}})|\d{{3,5}}-\d{{3,4}}|\d{{4,7}})"


@cache
def _rules(country: str) -> dict[str, dict[str, Any]]:
    from i18naddress import load_validation_data

    rules: dict[str, dict[str, Any]] = load_validation_data(country.lower())
    return rules


@cache
def countries() -> dict[str, str]:
    """Map each name of a country, in lower case, to its code."""
    from i18naddress import load_validation_data

    everything = load_validation_data("all")
    names = {key(rules["name"]): code for code, rules in everything.items() if len(code) == 2 and "name" in rules}
    for table in lexicon.entries("address.countries"):
        names |= {key(name): code for code, aliases in table.items() for name in aliases}
    return names


def country_code(name: str) -> str | None:
    """Return the ISO 3166 code of a country as a customer named it, in English or Chinese, or None."""
    return countries().get(key(name))


def may_lie_in(address: Mapping[str, str | None], country: str) -> bool:
    """Tell whether an address, in the fields of the `address` slot, can be in the country of this ISO 3166 code.

    Customers seldom name their country. Its postcode, state or Chinese city may still show that it is another.
    """
    named, postcode, state, city = (key(address.get(name) or "") for name in ("country", "zip", "state", "city"))
    country = country.upper()
    if named:
        return country in (named.upper(), country_code(named))
    if country not in countries().values():
        return True
    if postcode and not re.fullmatch(_rules(country)[country].get("zip", ".*"), postcode.upper()):
        return False
    if country in _WITH_STATES and state in states():
        return any(code == country for code, _ in states()[state])
    provinces, cities = chinese_regions()
    return country in _WRITTEN_AS_IN_CHINA or not (state in provinces or city in cities)


@cache
def states() -> dict[str, list[tuple[str, str]]]:
    """Map a state's name or code to each country that has such a state, and to how its postcodes begin there."""
    found: dict[str, list[tuple[str, str]]] = {}
    for country in _WITH_STATES:
        columns = (_rules(country)[country][column].split("~") for column in ("sub_keys", "sub_names", "sub_zips"))
        for code, name, start in zip(*columns, strict=True):
            for spelling in (code, name):
                found.setdefault(key(spelling), []).append((country, start))
    return found


@cache
def chinese_regions() -> tuple[dict[str, str], dict[str, str]]:
    """Return the provinces and the cities. Each maps a full or short name to the full name of its province."""
    provinces: dict[str, str] = {}
    cities: dict[str, str] = {}
    for path in _rules("CN"):
        _, *names = path.split("/")
        if not names or len(names) > 2:
            continue
        is_municipality = bool(pattern("other_city").fullmatch(names[0]))
        if len(names) == 2 and is_municipality:
            continue
        table = provinces if len(names) == 1 and not is_municipality else cities
        table[names[-1]] = names[0]
        if len(short := pattern("region_suffix").sub("", names[-1])) > 1:
            table[short] = names[0]
    return provinces, cities


def sample_postcodes(place: Parts) -> Iterator[str]:
    """Yield postcodes that fit a place, made from the examples in the data."""
    named = country_code(place.get("country", ""))
    likely = ("CN",) if HAS_HAN.search(place.get("city", "")) else _WITH_STATES
    for country in (named,) if named else likely:
        for rules in _rules(country).values():
            for example in filter(None, rules.get("zipex", "").split(",")):
                codes = (re.sub(r"\d(?=\D*$)", digit, example) for digit in "123456789")
                yield from (code for code in codes if postcode_fits(place | {"zip": code}))


def postcode_fits(parts: Parts) -> bool:
    """A postcode fits wherever the country cannot be told."""
    postcode = key(parts["zip"]).upper()
    country = country_code(parts["country"]) if parts.get("country") else None
    if not parts.get("country") and HAS_HAN.search(parts.get("city", "")):
        country = "CN"
    places = [place for place in states().get(key(parts.get("state", "")), []) if country in (None, place[0])]
    if not places and country:
        places = [(country, "")]
    return not places or any(
        re.fullmatch(_rules(code)[code].get("zip", ".*"), postcode) and re.match(start, postcode)
        for code, start in places
    )
