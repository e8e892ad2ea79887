"""A replay must stand where the turn stood, or it reports departures that no change of code caused."""

import asyncio
import re

import pytest

from router.contract.loading import contract_paths, load_contract, manifest_of
from router.dialogue.catalog import build_catalog
from router.replay.running import replay
from router.settings import Settings
from tests.support.desk import CLASSIFIERS, ROOT
from tests.support.traces import trace_of

DAY = re.compile(r"\d{4}-\d\d-\d\d")


@pytest.fixture(scope="module")
def again():
    files = [load_contract(path) for path in contract_paths(ROOT)]
    catalog = asyncio.run(build_catalog([manifest_of(file.contract) for file in files], CLASSIFIERS))
    return lambda trace, **settings: asyncio.run(replay(trace, Settings(workspace=ROOT, **settings), files, catalog))


def test_a_replay_tells_the_time_in_the_shops_zone(desk, again):
    trace = trace_of(desk, desk.customer().say("Where is SO-10087?"))
    spans = [span.model_copy(update={"output": DAY.sub("2026-03-01T20:30:00Z", span.output)}) for span in trace.spans]
    evening = trace.model_copy(update={"spans": tuple(spans)})

    assert "2026-03-01" in again(evening).reply
    assert "2026-03-02" in again(evening, shop={"time_zone": "Asia/Shanghai"}).reply


def test_a_stop_on_writes_holds_in_a_replay(desk, again):
    customer, stopped = desk.customer(), Settings().wording.writes_stopped.en
    replies = [customer.say("Cancel SO-10086") for _ in range(Settings().write_burst.attempts + 2)]
    trace = trace_of(desk, replies[-1])
    customer.http.delete(f"/v1/conversations/{trace.head.conversation_id}").raise_for_status()  # and so its ticket
    assert [turn["reply"] for turn in replies[-2:]] == [stopped, stopped]

    result = again(trace)
    assert (result.reply, result.departures) == (stopped, ())
