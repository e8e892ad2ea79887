import asyncio
import shutil
from contextlib import suppress

import pytest
from nats.js import api

from router.bus.connection import BUS_ERRORS, open_bus
from router.records.index import Index, IndexUnavailable, Layout
from tests.deploy.servers import ports, running, settings

LAYOUT = Layout("WORDS", "CREATE TABLE rows (sequence INTEGER PRIMARY KEY, word TEXT);", lambda m: [(m.decode(),)])
STREAM = api.StreamConfig(name="WORDS", subjects=["word"], allow_direct=True)


async def words(index):
    return "".join(row["word"] for row in await index.query("SELECT word FROM rows ORDER BY sequence"))


async def publish(bus, *messages):
    async with asyncio.timeout(30):
        while True:
            with suppress(*BUS_ERRORS):
                await bus.jetstream.add_stream(STREAM)
                break
    for message in messages:
        await bus.jetstream.publish("word", message)


async def test_it_follows_the_stream_whatever_becomes_of_its_file_or_of_nats(tmp_path):
    port, file = ports("nats")["nats"], tmp_path / "index" / "words.sqlite"
    command = ["nats-server", "-js", "-a", "127.0.0.1", "-p", port, "-sd", tmp_path / "nats"]
    with running(command, tmp_path / "log", port=port) as first:
        async with open_bus(settings(nats_url=f"nats://127.0.0.1:{port}"), "test") as bus:
            index = Index(bus, LAYOUT, file.parent)
            await publish(bus, b"a", b"\xff", b"b", b"c")
            await bus.jetstream.delete_msg("WORDS", 4)
            assert await words(index) == "ab" and not index.behind

            shutil.rmtree(file.parent)
            assert await words(index) == "ab"
            for kept in (0, 4_100):  # no database at all, and one whose pages are damaged
                file.write_bytes(file.read_bytes()[:kept].ljust(file.stat().st_size, b"?"))
                assert await words(index) == "ab"
            with pytest.raises(IndexUnavailable, match="can write to"):
                await words(Index(bus, LAYOUT, file / "beneath a file"))

            first.terminate()
            first.wait()
            with running(command, tmp_path / "log", port=port):
                await publish(bus, b"d")
                assert await words(index) == "abd"
                await bus.jetstream.purge_stream("WORDS", seq=2)
                assert await words(index) == "bd"
                await bus.jetstream.delete_stream("WORDS")
                assert await words(index) == "bd" and index.behind
                await publish(bus, *[b"e"] * 20)
                assert await words(index) == "e" * 20
