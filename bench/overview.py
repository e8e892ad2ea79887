"""How long the console's figures take to read from an index of many turns, and what keeping them costs.

python -m bench.overview [--daily 33334]

One day of made-up turns goes through the index's own schema, with no stream behind it. Its tallies are then copied
to the 29 days before, since the figures read nothing else.
"""

import argparse
import asyncio
import random
import sqlite3
import tempfile
import time
from datetime import UTC, datetime

from router.records import overview, traces
from router.records.overview import tallied

HEAD = (
    '{{"format":1,"trace_id":"{n:032x}","conversation_id":"c{conversation:024x}","number":1,"customer":"one",'
    '"kind":"message","at":{at},"seconds":{seconds},"language":"en","level":"agent","outcome":"{outcome}",'
    '"text":"","routes":["{route}"]{spent}}}\n[]\n'
)
USAGE = '{"model_calls":2,"tokens":900,"cost":"0.0007"}'
SPENT = f',"usage":{USAGE},"spends":[{{"tier":"main","specialist":"orders","usage":{USAGE}}}],"loops":[["orders.get"]]'
COPY_A_DAY_BACK = """
    INSERT OR IGNORE INTO tallies SELECT measure, slot - 96, name, count, calls, tokens, nanos, example FROM tallies
    WHERE slot <= (SELECT min(slot) + 96 FROM tallies WHERE measure = 'turn')
"""


class Indexed:
    def __init__(self, path: str) -> None:
        self.connection = sqlite3.connect(path)
        self.connection.row_factory = sqlite3.Row

    async def query(self, sql, parameters=()):
        return self.connection.execute(sql, parameters).fetchall()


def rows(layout, turns, now):
    chance = random.Random(0)
    for n in range(turns):
        modelled = chance.random() < 0.2
        message = HEAD.format(
            n=n,
            conversation=n // 3,
            at=now - (1 - n / turns) * 86_400,
            seconds=chance.lognormvariate(0.5 if modelled else -4, 0.8),
            outcome=chance.choice(["answered"] * 5 + ["asked", "proposed", "done", "refused", "handoff", "failed"]),
            route=chance.choice(["orders", "invoices", "after_sales"]),
            spent=SPENT if modelled else "",
        )
        yield from ((n, *row) for row in layout.rows(message.encode()))


async def main(turns: int) -> None:
    now, layout = datetime.now(UTC), tallied(traces.LAYOUT)
    with tempfile.TemporaryDirectory() as directory:
        index = Indexed(f"{directory}/index.sqlite")
        index.connection.executescript(layout.schema)
        places = ",".join("?" * len(index.connection.execute("SELECT * FROM rows").description))
        started = time.process_time()
        with index.connection:
            index.connection.executemany(
                f"INSERT OR REPLACE INTO rows VALUES ({places})", rows(layout, turns, now.timestamp())
            )
        print(f"indexing: {(time.process_time() - started) / turns * 1e6:.0f} CPU-µs a turn")
        for _ in range(29):
            index.connection.execute(COPY_A_DAY_BACK)
        for step, count in (("hour", 24), ("day", 7), ("day", 30), ("week", 12)):
            started = time.process_time()
            found = await overview.totals(index, overview.edges(now, UTC, step, count))
            print(f"{count} {step}s, {found.whole.turns:,} turns: {(time.process_time() - started) * 1000:.0f} CPU-ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--daily", type=int, default=33_334)
    asyncio.run(main(parser.parse_args().daily))
