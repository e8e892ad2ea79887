"""A desk with many customers, its stub model, and what its processes use."""

import json
import re
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import aiohttp
import psutil

from agents.shop.data.database import connect, insert, transaction
from agents.shop.settings import database_in
from router.testing import ModelRequest, Reply, ThrowawayDesk
from router.up.data_dir import read_state

BY_THE_MODEL = "The carrier has it as"
THROUGH_THE_LOOP = {"SWITCHDESK_SKILLS_FIRST": "false", "SWITCHDESK_CACHE__ENABLED": "false"}


def customer_id(number: int) -> str:
    return f"load-{number}"


def order_id(number: int) -> str:
    return f"SO-{1_000_000 + number}"


def tracking_number(number: int) -> str:
    return f"SF{2_000_000_000 + number}"


def stub_answer(request: ModelRequest, seconds: float) -> Reply:
    """It looks up the order that was named, and repeats what the tool said."""
    if request.routing:
        reply = Reply.route("orders.status")
    elif request.step != "agent":
        reply = Reply.json()
    elif not request.results:
        reply = Reply.call("get_order", order_id=re.findall(r"SO-\d+", request.text)[-1])
    else:
        found = request.results[-1]
        reply = Reply(f"{BY_THE_MODEL} {found['tracking_number']}." if isinstance(found, dict) else "I cannot tell.")
    return reply.after(seconds)


def stock(desk: ThrowawayDesk, orders: range, customers: int) -> None:
    """Copies of the demo's shipped order. Order n is customer n's, and past `customers` they go round again."""
    path = database_in(desk.environment["SHOP_DATA_DIR"])
    with closing(connect(path)) as db, transaction(db):

        def first(table: str, where: str) -> dict[str, object]:
            row = dict(db.execute(f"SELECT * FROM {table} WHERE {where}").fetchone())
            return {column: value for column, value in row.items() if column != "seq"}

        person, card = first("customers", "id = 'customer-2'"), first("payment_methods", "customer_id = 'customer-2'")
        order = first("orders", "id = 'SO-20001'")
        unit, payment = (first(table, "order_id = 'SO-20001'") for table in ("units", "ledger"))
        for number in orders:
            owner, own = {"customer_id": customer_id(number % customers)}, {"order_id": order_id(number)}
            if number < customers:
                insert(db, "customers", **person | {"id": customer_id(number)})
                insert(db, "payment_methods", **card | owner)
            insert(db, "orders", **order | owner | {"id": order_id(number), "tracking_number": tracking_number(number)})
            insert(db, "units", **unit | own)
            insert(db, "ledger", **payment | owner | own)


@asynccontextmanager
async def stocked_desk(
    customers: int, env: Mapping[str, str], workspace: Path | None = None
) -> AsyncIterator[tuple[ThrowawayDesk, aiohttp.ClientSession]]:
    """Every setting is at its default but for `env`."""
    with ThrowawayDesk(workspace, env) as desk:
        stock(desk, range(customers), customers)
        patience = aiohttp.ClientTimeout(total=None, sock_connect=60, sock_read=90)
        async with aiohttp.ClientSession(desk.url, connector=aiohttp.TCPConnector(limit=0), timeout=patience) as http:
            try:
                yield desk, http
            finally:
                for complaint, count in _complaints(desk).most_common(10):
                    print(f"  logged {count:,} times by {complaint}", flush=True)


def _complaints(desk: ThrowawayDesk) -> Counter[str]:
    """The warnings and errors in the logs, which go with the desk."""
    found = Counter[str]()
    for path in (desk.data_dir / "logs").glob("*.log"):
        for line in path.read_text("utf-8", "replace").splitlines():
            if re.search(r'"level": ?"(warning|error)"', line):
                with suppress(ValueError):
                    entry = json.loads(line)
                    found[f"{path.stem}: {entry.get('event')} {entry.get('cause', '')}"[:200]] += 1
    return found


def processes(desk: ThrowawayDesk) -> dict[str, psutil.Process]:
    assert desk.process is not None
    pids = read_state(desk.data_dir).pids | {"supervisor": desk.process.pid}
    return {name: psutil.Process(pid) for name, pid in sorted(pids.items())}


def megabytes(desk: ThrowawayDesk) -> dict[str, float]:
    return {name: process.memory_info().rss / 1e6 for name, process in processes(desk).items()}


def cpu_seconds(desk: ThrowawayDesk) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes(desk).values())
