"""A real `switchdesk up` as a contender, set so that one question takes one path."""

import asyncio
import sqlite3
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import psutil

from agents.shop.settings import database_in
from bench.speed.customers import Question, enrol
from bench.speed.load import Load, Result, WrongRun
from bench.speed.stub import MARK, Stub
from router.bus import subjects
from tests.support.desk import RunningDesk

_CATCH_UP_SECONDS = 60


@dataclass(frozen=True)
class TurnPath:
    title: str
    settings: dict[str, str]
    kinds: set[str]
    """Of the model calls that each turn makes."""
    most_calls: int
    most_time: float
    most_cpu: float
    """The last two are ratios to the best peer."""


_NO_SKILLS = {"SWITCHDESK_SKILLS_FIRST": "false"}
PATHS = {
    "skill": TurnPath("skill", {}, set(), 0, 0.02, 0.35),
    "agent": TurnPath("agent loop, routed locally", _NO_SKILLS, {"agent"}, 1, 0.36, 0.70),
    "routed": TurnPath(
        "small-model routing, then agent loop",
        _NO_SKILLS | {"SWITCHDESK_LOCAL_ROUTING": "false"},
        {"route", "agent"},
        2,
        1.02,
        1.0,
    ),
}


def model_settings(stub: Stub) -> dict[str, str]:
    return {"OPENAI_BASE_URL": stub.url, "SWITCHDESK_MODEL": "stub"}


class Desk:
    def __init__(self, name: str, stub: Stub, scratch: Path) -> None:
        self.name, self.path = name, PATHS[name]
        settings = {"SWITCHDESK_CACHE__ENABLED": "false", "SWITCHDESK_LEVELS__AUTOMATIC": "true"}
        self.up = RunningDesk(scratch / name, env=model_settings(stub) | settings | self.path.settings)
        self._customers = 0

    def new_customers(self, count: int, orders: int, *, invoiced: bool = False) -> dict[str, list[Question]]:
        """By their tokens."""
        numbers = range(self._customers, self._customers + count)
        self._customers += count
        database = database_in(self.up.environment["SHOP_DATA_DIR"])
        return {self.up.token(name): q for name, q in enrol(database, numbers, orders, invoiced=invoiced).items()}

    def run(self, load: Load) -> Result:
        count = load.turns // load.per_conversation
        customers = self.new_customers(count, load.per_conversation, invoiced=load.two_intents)
        before = self._cpu()
        timed = asyncio.run(self._talk(customers, load))
        self._await_records({trace_id for trace_id, _ in timed})
        spent = {name: after - before[name] for name, after in self._cpu().items()}
        return Result([seconds for _, seconds in timed], spent)

    async def _talk(self, customers: dict[str, list[Question]], load: Load) -> list[tuple[str, float]]:
        timed, places = [], asyncio.Semaphore(load.at_once)

        async def converse(http: aiohttp.ClientSession, number: int, token: str) -> None:
            await asyncio.sleep(number * load.gap)
            async with places:
                turns = await open_conversation(http, token)
                for question in customers[token]:
                    started = time.perf_counter()
                    turn = await post(http, token, turns, {"text": question.text})
                    timed.append((turn["trace_id"], time.perf_counter() - started))
                    self.check(question, turn)

        async with aiohttp.ClientSession(self.up.url) as http:
            await asyncio.gather(*(converse(http, *each) for each in enumerate(customers)))
        return timed

    def check(self, question: Question, turn: dict[str, Any]) -> None:
        """A desk whose model fails answers by a skill, and rightly, so the answer alone proves nothing."""
        reply, parts = turn["reply"], len(question.answers)
        by_path = reply.count(MARK) == (parts if self.path.kinds else 0)
        calls = parts * len(self.path.kinds) <= turn["usage"]["model_calls"] <= parts * self.path.most_calls
        right = len(turn["routes"]) == parts and all(answer in reply for answer in question.answers)
        if not (by_path and calls and right and turn["level"] == "agent"):
            raise WrongRun(f"This turn was not answered rightly by the path `{self.name}`: {turn}")

    def _cpu(self) -> Counter[str]:
        """Of `up` and all below it. A process that has ended counts for its parent."""
        names = {pid: name for name, pid in self.up.state["pids"].items()}
        spent, top = Counter[str](), psutil.Process(self.up.process.pid)
        for process in (top, *top.children(recursive=True)):
            owner = next((names[each.pid] for each in (process, *process.parents()) if each.pid in names), "up")
            spent[owner] += sum(process.cpu_times()[:4])
        if uncounted := set(names.values()) - set(spent):
            raise WrongRun(f"These are not among the processes below `up`: {sorted(uncounted)}")
        return spent

    def _await_records(self, trace_ids: set[str]) -> None:
        """Until both indexes hold every turn. A search makes an index catch up now, and its CPU is counted too."""
        operator, deadline = self.up.token("bench", roles=["operator"]), time.monotonic() + _CATCH_UP_SECONDS
        for stream, search in ((subjects.TRACE_STREAM, "traces"), (subjects.AUDIT_STREAM, "audit")):
            while missing := trace_ids - self._indexed(stream):
                if time.monotonic() > deadline:
                    raise WrongRun(f"{len(missing)} turns never reached the index of {stream}.")
                time.sleep(0.55 if search == "traces" else 0.2)
                self.up.request(operator, "GET", f"/v1/operator/{search}?limit=1")

    def _indexed(self, stream: str) -> set[str]:
        path = self.up.data_dir / "index" / f"{stream.lower()}.sqlite"
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as index:
            return {trace_id for (trace_id,) in index.execute("SELECT trace_id FROM rows")}


async def post(http: aiohttp.ClientSession, token: str, path: str, body: object = None) -> Any:
    async with http.post(path, json=body, headers={"Authorization": f"Bearer {token}"}) as answer:
        if answer.status not in (200, 201):
            raise WrongRun(f"The desk answered {path} with {answer.status}: {await answer.text()}")
        return await answer.json()


async def open_conversation(http: aiohttp.ClientSession, token: str) -> str:
    """Where to post its turns."""
    return f"/v1/conversations/{(await post(http, token, '/v1/conversations'))['id']}/turns?wait=30"
