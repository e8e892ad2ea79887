"""What a running desk remembers for routing: the list it showed, and the messages it was unsure of."""

import csv
import subprocess
from datetime import UTC, datetime

from router.contract.examples import by_intent, read_rows
from router.store.conversations import Conversations
from router.store.database import open_database
from router.store.feedback import UnsureLog, UnsureMessage
from router.testing import Reply
from tests.deploy.servers import ports, running, settings
from tests.support.customer import proposed
from tests.support.desk import clean_environment, eventually


def kept(desk, words):
    operator = desk.customer("staff", roles=["operator"]).http
    return [m for m in operator.get("/v1/operator/unsure?limit=500").json()["messages"] if words in m["text"]]


def test_a_place_in_the_order_list_is_that_order(desk):
    customer = desk.customer()
    listed = [line.split()[1].rstrip(":,") for line in customer.say("show my orders")["reply"].splitlines()[1:]]
    assert customer.say("the second one")["reply"].startswith(f"Order {listed[1]} ")
    place = "一二三四五六七八九十"[listed.index("SO-10088")]
    assert proposed(customer.say(f"取消第{place}个"))["arguments"]["order_id"] == "SO-10088"


def test_an_unsure_message_is_exported_masked_with_the_customers_choice(desk):
    customer = desk.customer()
    asked = customer.say("=SO-10088 换个颜色 13812345678 88 Example Road")
    assert eventually(lambda: kept(desk, "=SO-10088"))[0]["settled_by"] == "nobody"
    chosen = asked["choices"][0]
    customer.say(chosen["label"])
    eventually(lambda: kept(desk, "=SO-10088")[0]["route"])
    assert customer.http.get("/v1/operator/unsure").status_code == 403

    command = [*desk.command, "unsure", "--data-dir", str(desk.data_dir)]
    table = subprocess.run(command, capture_output=True, check=True, env=clean_environment()).stdout.decode("utf-8-sig")
    [row] = [row for row in csv.DictReader(table.splitlines()) if row["text"].startswith("'=SO-10088")]
    assert (f"{row['route']}.{row['intent']}", row["settled_by"]) == (chosen["value"], "customer")
    assert "13812345678" not in table and "Example Road" not in table
    rows = [each for each in read_rows(table, ".csv") if "=SO-10088" in each.text]
    assert by_intent(rows, row["route"], [row["intent"]]) == {row["intent"]: [row["text"][1:]]}


def test_the_small_models_route_is_kept_too(modelled_desk, model):
    model.play([Reply.route("human")])
    assert modelled_desk.customer().say("the zorble paper thing for SO-10087")["routes"] == ["human"]
    [message] = eventually(lambda: kept(modelled_desk, "zorble"))
    assert (message["route"], message["settled_by"]) == ("human", "model")


async def test_the_store_is_bounded_and_expires(tmp_path):
    port = ports("redis")["redis"]
    with running(["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""], tmp_path / "log", port=port):
        async with open_database(settings(redis_url=f"redis://127.0.0.1:{port}/0")) as database:
            doubts, conversation = UnsureLog(database, 3), await Conversations(database).create("c")
            await database.redis.xadd("sd:doubts", {"doubt": "long expired"}, id="1-1")
            assert await doubts.latest(9) == []
            for text, route in [("a", ""), ("b", "orders"), ("c", ""), ("b", "")]:
                await doubts.add(
                    conversation, [UnsureMessage(text=text, route=route, language="en", at=datetime.now(UTC))]
                )
            assert [(doubt.text, doubt.route) for doubt in await doubts.latest(9)] == [("b", "orders"), ("c", "")]
            assert 0 < await database.redis.ttl("sd:doubts") <= database.keep_seconds
