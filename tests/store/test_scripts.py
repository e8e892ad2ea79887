import asyncio

from redis.exceptions import ResponseError

from router.store import keys
from router.store.conversations import Conversations


async def test_a_script_that_fails_leaves_the_rest_of_its_batch_their_own_replies(database):
    conversations = Conversations(database)
    await conversations.create("first")
    await database.redis.set(keys.conversations_of("broken"), "not a sorted set")

    customers = ("a", "broken", "\ud800", "b")
    a, broken, unencodable, b = await asyncio.gather(*map(conversations.create, customers), return_exceptions=True)

    assert isinstance(broken, ResponseError)
    assert isinstance(unencodable, UnicodeEncodeError)
    assert [await conversations.owner(a), await conversations.owner(b)] == ["a", "b"]


async def test_scripts_are_loaded_again_after_redis_forgets_them(database):
    conversations = Conversations(database)
    await database.redis.script_flush()

    made = await asyncio.gather(*map(conversations.create, "ab"))

    assert [await conversations.owner(each) for each in made] == ["a", "b"]
    assert await database.redis.zcard(keys.conversations_of("a")) == 1
