"""How new conversations are shared between live versions."""

from collections import Counter

import pytest

from router.bus.discovery import choose_version, shares
from router.contract.loading import load_contract, manifest_of
from tests.contract.loyalty import LOYALTY

MANIFEST = manifest_of(load_contract(LOYALTY).contract)


def versions(*traffic):
    """The newest first."""
    return [MANIFEST.model_copy(update={"version": f"1.{9 - n}.0", "traffic": t}) for n, t in enumerate(traffic)]


@pytest.mark.parametrize(
    ("traffic", "percents"),
    [
        ((None, None), (100, 0)),
        ((10, None), (10, 90)),
        ((None, 30), (70, 30)),
        ((0, None), (0, 100)),
        ((10, 60), (10, 90)),
        ((80, 80), (80, 20)),
        ((5, 20, None), (5, 20, 75)),
        ((0,), (100,)),
    ],
)
def test_conversations_follow_the_shares_that_status_shows(traffic, percents):
    live = versions(*traffic)
    assert tuple(shares(live)[manifest.version] for manifest in live) == percents
    drawn = Counter(choose_version(live, f"conversation-{n}", None).version for n in range(4_000))
    assert [drawn[manifest.version] / 40 for manifest in live] == pytest.approx(percents, abs=2.5)


def test_a_conversation_keeps_its_version_while_that_is_live():
    live = versions(100, 0)
    assert choose_version(live, "conversation", "1.8.0").version == "1.8.0"
    assert choose_version(live, "conversation", "1.0.0").version == "1.9.0"
