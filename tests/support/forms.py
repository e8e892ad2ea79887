"""An address to edit, and a way to put any form in a real conversation as though the desk had asked it."""

import json
import time

from redis import Redis

from router.store import keys

REDIRECT = "Change the address of SO-10088 to Dana Reyes, 742 Maple Street, Apt 4, Springfield, IL 62701, 217-555-0142"


def _redis(desk):
    return Redis.from_url(desk.state["environment"]["SWITCHDESK_REDIS_URL"])


def plant(desk, turn, form, age=0, **answer):
    """Gives a finished turn the form, and makes it the open question."""
    key, out, form = keys.conversation(turn["conversation_id"]), f"out:{turn['number']}", form.model_dump(mode="json")
    question = {"kind": "slot", "text": "", "form": form, "part": {"text": "", "specialist": "orders"}}
    with _redis(desk) as redis:
        stored, memory = (json.loads(each or "{}") for each in redis.hmget(key, out, "memory"))
        memory["questions"] = [question | {"asked_in": turn["number"], "at": time.time() - age}]
        redis.hset(key, mapping={out: json.dumps(stored | answer | {"form": form}), "memory": json.dumps(memory)})
    return form


def submitted(desk, conversation, number):
    """The values that a turn carries to the coordinator."""
    with _redis(desk) as redis:
        return json.loads(redis.hget(keys.conversation(conversation), f"in:{number}"))["form"]["values"]
