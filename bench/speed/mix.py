"""Which path each labelled first message takes through a real desk with its default routing."""

import asyncio
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp

from bench.public_messages import read_labels
from bench.speed.desks import PATHS, Desk, open_conversation, post
from bench.speed.load import WrongRun
from bench.speed.stub import MARK, Stub

SKILL, ROUTED_ONLY, NEITHER = PATHS["skill"].title, "small-model routing, then no loop", "no model call and no skill"
TAKEN = (SKILL, PATHS["agent"].title, PATHS["routed"].title, ROUTED_ONLY, NEITHER)


@dataclass(frozen=True)
class Message:
    text: str
    language: str
    label: str
    """What the stub answers if it is asked to route it."""
    fair: set[str] | None
    """The intents that are fair readings of it, if they are known."""


@dataclass(frozen=True)
class Taken:
    language: str
    path: str
    calls: int
    main_calls: int
    prompt_bytes: int
    wrong_skill: bool | None
    loop_unused: bool


def in_scope(path: Path) -> list[Message]:
    content = path.read_bytes()
    intents, labelled = read_labels(content)
    messages = []
    for number, line in enumerate(content.splitlines(), 1):
        try:
            row = json.loads(line) if line.strip() else {"route": "", "text": "", "lang": ""}
            route, text, language = row["route"], row["text"], row["lang"]
        except (ValueError, KeyError, TypeError) as error:
            raise WrongRun(f'{path}, line {number}: expected {{"text", "route", "lang"}}.') from error
        if own := [intent for intent in intents if intent.startswith(f"{route}.")]:
            fair = [intent for intent, rows in intents.items() if labelled and number in rows]
            label = next((intent for intent in fair if intent != "none"), own[0])
            messages.append(Message(text, language, label, set(fair) if labelled else None))
    if not messages:
        raise WrongRun(f"{path} has no message for a bundled specialist.")
    return messages


def judged(message: Message, seen: Counter[str], routing: dict[str, Any], reply: str) -> Taken:
    """`seen` is the stub's count of calls, and `routing` the turn's event of that name."""
    if seen["agent"]:
        path = PATHS["routed" if seen["route"] else "agent"].title
    else:
        path = ROUTED_ONLY if seen["route"] else SKILL if routing["intents"] else NEITHER
    wrong = None
    if path == SKILL and message.fair is not None:
        readings = [{f"{route}.{intent}" for route in routing["routes"]} for intent in routing["intents"]]
        wrong = not all(reading & message.fair for reading in readings)
    unused = bool(seen["agent"]) and MARK not in reply
    return Taken(message.language, path, seen["calls"], seen["agent"], seen["bytes"], wrong, unused)


async def send(desk: Desk, stub: Stub, messages: list[Message]) -> list[Taken]:
    """One at a time, so that the stub's calls are that message's. One made after the reply counts for the next."""
    taken = []
    async with aiohttp.ClientSession(desk.up.url) as http:
        for message, token in zip(messages, desk.new_customers(len(messages), 2, invoiced=True), strict=True):
            late = await asyncio.to_thread(stub.play, label=message.label)
            turn = await post(http, token, await open_conversation(http, token), {"text": message.text})
            if turn["level"] not in ("agent", None) and not turn["usage"]["model_calls"]:
                raise WrongRun(f"The desk left the agent level, which would understate its model calls: {turn}")
            async with http.get(f"/v1/turns/{turn['id']}/events", headers={"Authorization": f"Bearer {token}"}) as sent:
                lines = (await sent.text()).split("\n")
            events = [json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:")]
            routing = next(event for event in events if event["type"] == "routing")
            seen = await asyncio.to_thread(stub.play)
            seen.update(calls=late["calls"], bytes=late["bytes"])
            taken.append(judged(message, seen, routing, turn["reply"]))
    return taken
