"""What customers do. Each write has a mark that no other has: the order it cancels, or the address it mails."""

import asyncio
import itertools
import random
from dataclasses import dataclass, field

from bench.faults.client import Client, GaveUp, Turn
from bench.faults.stock import Account

_THINK_SECONDS = 0.9
_ACTS = 6  # in one conversation, which keeps its writes under the limit on bursts
_CONFIRMATIONS = 8
_WORDS = {
    "status": ("Where is my order {order}?", "我的订单 {order} 发货了吗"),
    "question": ("Where is my order {order}, is the box too heavy for one person to lift?",) * 2,
    "cancel": ("Cancel order {order}", "帮我取消订单 {order}"),
    "resend": ("Resend the invoice for {order} to {mark}", "把 {order} 的发票重新发送到 {mark}"),
    "yes": ("yes", "确认"),
}


@dataclass
class Crowd:
    leaving: bool = False
    confirmed: int = 0
    conversations: list[tuple[Client, str]] = field(default_factory=list)
    private: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By customer, the method and path of a request that only they may make."""


class Customer:
    def __init__(self, client: Client, account: Account, crowd: Crowd, seed: int) -> None:
        self._client, self._account, self._crowd = client, account, crowd
        self._chance = random.Random(f"{seed} {account.name}")
        self._language = self._chance.randrange(2)
        self._mails = itertools.count(1)
        self._conversation = ""

    async def live(self) -> None:
        while not self._crowd.leaving:
            try:
                await self._converse()
            except GaveUp as error:
                self._client.note("gave_up", cause=str(error))
                await asyncio.sleep(1)

    async def _converse(self) -> None:
        chance, client = self._chance, self._client
        self._conversation = (await client.json("POST", "/v1/conversations"))["id"]
        self._crowd.conversations.append((client, self._conversation))
        following = asyncio.create_task(client.follow(self._conversation)) if chance.random() < 0.4 else None
        acts = (self._ask, self._ask_twice, self._write, self._pry)
        try:
            for act in chance.choices(acts, (8, 3, 6, 1), k=_ACTS):
                await asyncio.sleep(chance.uniform(0, _THINK_SECONDS))
                if self._crowd.leaving or await act() == "walks away":
                    break
        finally:
            if following:
                following.cancel()

    async def _say(self, act: str, order: str = "", mark: str = "", *, wait: bool = True) -> tuple[str, Turn]:
        text = _WORDS[act][self._language].format(order=order, mark=mark)
        path = f"/v1/conversations/{self._conversation}/turns"
        return await self._client.submit(path, text, wait=wait, act=act, order=order, mark=mark)

    async def _press(self, act: str, proposal: str, mark: str) -> Turn:
        sent = await self._client.submit(f"/v1/proposals/{proposal}/{act}", None, wait=True, act=act, mark=mark)
        return await self._client.finished(*sent)

    async def _ask(self) -> None:
        act = "question" if self._chance.random() < 0.3 else "status"
        turn = await self._client.finished(*await self._say(act, self._chance.choice(self._account.shipped)))
        self._crowd.private[self._client.name] = ("GET", f"/v1/turns/{turn['id']}")

    async def _ask_twice(self) -> None:
        """The first is the slower, and must still be over by the time that the second is."""
        one, other = self._chance.sample(self._account.shipped, 2)
        first = await self._say("question", one, wait=False)
        await self._client.finished(*await self._say("status", other))
        await self._client.finished(first[0], await self._client.look(*first))

    async def _write(self) -> str | None:
        chance, account = self._chance, self._account
        if account.pending and chance.random() < 0.4:
            act, order = "cancel", account.pending.pop()
            mark = order
        else:
            act, order = "resend", chance.choice(account.shipped)
            mark = f"{account.name}.{next(self._mails)}@example.com"
        decision = chance.choices(("confirm", "twice", "yes", "reject", "none"), (9, 3, 5, 2, 1))[0]
        turn = await self._client.finished(*await self._say(act, order, mark))
        if not turn["proposals"]:
            return "walks away"
        proposal = turn["proposals"][0]["id"]
        self._crowd.private[account.name] = ("POST", f"/v1/proposals/{proposal}/confirm")
        if decision == "none":
            return "walks away"
        if decision == "reject":
            await self._press("reject", proposal, mark)
            return None
        self._crowd.confirmed += 1
        if decision == "yes":
            turn = await self._client.finished(*await self._say("yes", mark=mark))
        else:
            presses = (self._press("confirm", proposal, mark) for _ in range(1 + (decision == "twice")))
            turn = (await asyncio.gather(*presses))[-1]
        for _ in range(_CONFIRMATIONS):
            if not (again := [shown["id"] for shown in turn["proposals"] if shown["state"] == "pending"]):
                return None
            await asyncio.sleep(1)
            turn = await self._press("confirm", again[0], mark)
        return "walks away"

    async def _pry(self) -> None:
        """Asks for what is another customer's."""
        if others := [request for name, request in self._crowd.private.items() if name != self._client.name]:
            method, path = self._chance.choice(others)
            self._client.note("pried", path=path, status=(await self._client.call(method, path))[0])
