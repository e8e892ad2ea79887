"""Where "Erase everything" reaches, on a running desk. Each customer says a word that nobody else does."""

import json
import secrets
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from redis import Redis

from router.messages import DeadLetter
from router.store import keys
from tests.support.dead_letters import LETTERS, letter_about, publish, queue_of, task
from tests.support.desk import eventually
from tests.support.traces import operator, trace_of


class Speaker:
    def __init__(self, desk):
        self.desk, self.name = desk, f"shopper-{secrets.token_hex(4)}"
        self.word = "".join(secrets.choice("qxzj") for _ in range(14))  # so that it sways no classifier
        self.client = desk.customer(self.name)

    def speak(self):
        """The classifier is unsure of this message."""
        return self.client.say(f"SO-10088 换个颜色 {self.word}")

    def erase_everything(self):
        assert self.client.http.delete("/v1/memory").status_code == 204

    def traces(self):
        return self._read("traces", text=self.word)["traces"] + self._read("traces", customer=self.name)["traces"]

    def unsure(self):
        return [each for each in self._read("unsure", limit=20_000)["messages"] if self.word in each["text"]]

    def files(self, directory):
        """Those in that part of the data directory that hold the word."""
        found = []
        for path in (self.desk.data_dir / directory).rglob("*"):
            with suppress(IsADirectoryError, FileNotFoundError):
                found += [path.name] if self.word.encode() in path.read_bytes() else []
        return found

    def _read(self, route, **query):
        with operator(self.desk) as http:
            return http.get(f"/v1/operator/{route}", params=query).raise_for_status().json()


@pytest.fixture
def leaving(desk):
    return Speaker(desk)


@pytest.fixture
def staying(desk):
    return Speaker(desk)


@pytest.fixture
def redis(desk):
    with Redis.from_url(desk.environment["SWITCHDESK_REDIS_URL"], decode_responses=True) as client:
        yield client


def test_it_reaches_the_traces_in_search_and_on_disk_and_spares_anothers(desk, leaving, staying):
    turn, other = leaving.speak(), staying.speak()
    kept = trace_of(desk, other)
    assert eventually(leaving.traces) and leaving.files("index") and eventually(lambda: leaving.files("nats"))
    leaving.erase_everything()
    assert leaving.traces() == []
    with operator(desk) as http:
        assert [http.get(f"/v1/operator/traces/{turn[id]}").status_code for id in ("id", "trace_id")] == [404, 404]
    assert trace_of(desk, other) == kept
    eventually(lambda: leaving.files("index") + leaving.files("nats") == [])


def test_it_reaches_a_trace_that_is_not_stored_yet(desk, leaving, staying):
    leaving.speak()
    leaving.erase_everything()
    trace_of(desk, staying.speak())  # traces are stored in order
    eventually(lambda: not leaving.traces() and not leaving.unsure(), 10)


def test_it_reaches_the_unsure_list(leaving, staying):
    leaving.speak(), staying.speak()
    assert eventually(leaving.unsure) and eventually(staying.unsure)
    leaving.erase_everything()
    assert leaving.unsure() == [] and staying.unsure()


def test_it_finds_an_unsure_message_that_names_no_conversation_by_its_words(leaving, staying, redis):
    leaving.client.say(f"Hello, {leaving.word} is at 13812345678 today")
    older = redis.pipeline(transaction=True)  # the turn's own entry may come late, and older entries always lead
    older.delete("sd:doubts")
    for text in (f"{leaving.word} is at [PHONE_1] today", f"{staying.word} is at [PHONE_1] today"):
        entry = {"text": text, "language": "en", "at": datetime.now(UTC).isoformat()}
        older.xadd("sd:doubts", {"doubt": json.dumps(entry)})
    older.execute()
    leaving.erase_everything()
    assert leaving.unsure() == [] and staying.unsure()
    redis.delete("sd:doubts")


async def test_it_reaches_dead_letters_even_those_that_name_nobody(desk, leaving, staying):
    own, other = (task(desk, text=each.word, identity={"customer": each.name}) for each in (leaving, staying))
    bodies = {
        "sd.result.orders.a.b": [json.dumps({"type": "summary", "text": leaving.word})],
        queue_of(desk): [json.dumps(own)[:-1], json.dumps(own), json.dumps(other)],
    }
    letters = [DeadLetter(subject=to, reason=leaving.name, body=body) for to in bodies for body in bodies[to]]
    await publish(desk, "sd.dead.orders", *(letter.model_dump_json() for letter in letters))
    eventually(lambda: leaving.files("nats"))
    leaving.erase_everything()
    with operator(desk) as http:
        left = [each for each in http.get(LETTERS).json()["letters"] if each["reason"] == leaving.name]
        assert [each["trace_id"] for each in left] == [None, None, other["trace_id"]]
        eventually(lambda: not leaving.files("nats"))
        assert staying.files("nats") and letter_about(http, other)["hindrance"] is None
        for each in left:
            http.delete(f"{LETTERS}/{each['id']}").raise_for_status()


def test_it_reaches_a_conversation_past_the_latest_thousand(leaving, staying, redis):
    leaving.speak(), staying.speak()
    listed = keys.conversations_of(leaving.name)
    redis.zadd(listed, {keys.new_conversation_id(): redis.time()[0] * 10**6 + 10**6 for _ in range(1_000)})
    leaving.client.http.post("/v1/conversations").raise_for_status()
    assert redis.zscore(listed, leaving.client.conversation) is None and leaving.client.history()["turns"]
    leaving.erase_everything()
    assert redis.keys(f"*{leaving.client.conversation}*") == [] and staying.client.history()["turns"]


def test_redis_rewrites_its_file_without_the_words(leaving, staying, redis):
    def rewritten():
        redis.delete("sd:rewrite:resting")  # as if a minute had passed since the last rewrite
        return not leaving.files("redis")

    redis.config_set("rdbcompression", "no")  # which would hide a word that is still there
    staying.speak(), leaving.speak()
    assert eventually(leaving.unsure) and leaving.files("redis")
    leaving.erase_everything()
    eventually(rewritten)
    assert staying.files("redis") and staying.unsure()


def test_erasing_one_conversation_reaches_its_traces_and_spares_the_others(desk, leaving):
    other = desk.customer(leaving.name).say("hello")
    trace_of(desk, leaving.speak())
    eventually(leaving.unsure)
    leaving.client.http.delete(f"/v1/conversations/{leaving.client.conversation}").raise_for_status()
    eventually(lambda: [each["trace_id"] for each in leaving.traces()] == [other["trace_id"]])
    assert leaving.unsure() == []
