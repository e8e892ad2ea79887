from types import SimpleNamespace

import pytest

from router.coordinator.turn import _restraints
from router.settings import Settings
from router.store.levels import Admission, Grant


@pytest.mark.parametrize(
    ("admission", "settings", "noted"),
    [
        (Admission(), {}, {}),
        (Admission(), {"read_only": True}, {"read_only": True}),
        (Admission(automatic="rules"), {}, {"descended": "rules"}),
        (Admission(automatic="rules"), {"levels": {"automatic": False}}, {}),
        (Admission(pinned="human", automatic="rules"), {}, {"pinned": "human"}),
        (Admission(grant=Grant(spent="day")), {}, {"budget_spent": "day"}),
    ],
)
def test_a_trace_names_only_what_held_the_desk_back(admission, settings, noted):
    lease = SimpleNamespace(admission=admission, inbound=SimpleNamespace(for_staff=False))
    desk = SimpleNamespace(settings=Settings(**settings), switches=frozenset())
    assert _restraints(SimpleNamespace(lease=lease, desk=desk)) == noted
