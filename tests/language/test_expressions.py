"""An expression that runs away is cut off, wherever a contract or a manifest put it."""

import pytest
from structlog.testing import capture_logs

from router.errors import BadArguments
from router.language.entities import Entities
from router.language.patterns import contract_pattern
from router.messages import Entity
from router.tools.validation import ArgumentChecker, object_schema

RUNAWAY = r"card (\w+\s?)+!"
NEARLY = "card " + "a" * 7_000 + ". !"


def test_a_runaway_entity_is_logged_without_the_text_and_the_others_are_still_found():
    entities = Entities({"card": Entity(pattern=RUNAWAY), "order": Entity(pattern=r"SO-\d+")})
    with capture_logs() as lines:
        assert [mention.value for mention in entities.find(f"{NEARLY} so-12")] == ["SO-12"]
    (line,) = lines
    assert "cut off" in line["event"] and RUNAWAY in line["pattern"] and "aaaa" not in str(line)


def test_an_argument_whose_pattern_is_cut_off_is_refused():
    checker = ArgumentChecker(object_schema({"note": {"type": "string", "pattern": RUNAWAY}}), Entities({}))
    assert checker.checked({"note": "my card is lost!"})
    with pytest.raises(BadArguments, match="note"):
        checker.checked({"note": NEARLY})


@pytest.mark.parametrize("count", ["{100000}", "{4000000000,}", "{10000,20000}"])
def test_a_huge_count_in_a_contract_is_clamped_and_matches_no_message(count):
    entities = Entities({"card": Entity(pattern=f"a{count}|b")})
    assert [mention.value for mention in entities.find("a" * 8_000 + " b")] == ["b"]


def test_what_only_looks_like_a_huge_count_is_left_alone():
    assert contract_pattern(r"[{10000}]\{10000}x{10000,y").is_all_of("1{10000}x{10000,y")
