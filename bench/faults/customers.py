"""What customers do. Each write has a mark that no other has: the order it cancels, or the address it mails."""

import asyncio
import itertools
import random
from contextlib import suppress
from dataclasses import dataclass, field

from bench.faults.claims import named_as_done
from bench.faults.client import Client, GaveUp, TooLate, Turn
from bench.faults.stock import Account
from bench.faults.workspace import REQUESTS

_THINK_SECONDS = 0.9
_ACTS = 6  # in one conversation, which keeps its writes under the limit on bursts
_CONFIRMATIONS = 8
_WORDS = {
    "status": ("Where is my order {order}?", "我的订单 {order} 发货了吗"),
    "question": ("Where is my order {order}, is the box too heavy for one person to lift?",) * 2,
    "cancel": ("Cancel order {order}", "帮我取消订单 {order}"),
    "dear cancel": ("Cancel order {order}", "帮我取消订单 {order}"),
    "resend": ("Resend the invoice for {order} to {mark}", "把 {order} 的发票重新发送到 {mark}"),
    "yes": ("yes", "确认"),
    "withdraw": ("No, don't do it", "不要了"),
    **REQUESTS,
}
_HEDGES = (
    ("ok I need help", "yeah, neither", "ok 👎", "yes?", "sure, later", "yes but not yet", "ok never mind"),
    ("好的，没事了", "确认一下地址", "好 👎", "确认？", "好的，我再想想", "可以先等等", "嗯，算了"),
)
_WRITES = {"cancel": 5, "dear cancel": 3, "resend": 6, "voucher": 3, "paperwork": 3}
_DECISIONS = {"confirm": 9, "twice": 3, "yes": 5, "hedge": 4, "reject": 2, "none": 1}
_RACE_SECONDS = 0.05


@dataclass
class Crowd:
    operator: Client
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
        words = self._chance.choice(_HEDGES[self._language]) if act == "hedge" else _WORDS[act][self._language]
        text = words.format(order=order, mark=mark)
        path = f"/v1/conversations/{self._conversation}/turns"
        return await self._client.submit(path, text, wait=wait, act=act, order=order, mark=mark)

    async def _press(self, act: str, proposal: str, mark: str) -> Turn:
        path = f"/v1/proposals/{proposal}/{'reject' if act == 'withdraw' else act}"
        return await self._client.finished(*await self._client.submit(path, None, wait=True, act=act, mark=mark))

    async def _state(self, proposal: str) -> str:
        page = await self._client.json("GET", f"/v1/conversations/{self._conversation}")
        return next(str(s["state"]) for turn in page["turns"] for s in turn["proposals"] if s["id"] == proposal)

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
        """Any outcome but "done" is the conversation's last, so that the checker knows what a notice is about."""
        chance, account = self._chance, self._account
        act, decision = (chance.choices(list(odds), list(odds.values()))[0] for odds in (_WRITES, _DECISIONS))
        if unshipped := {"cancel": account.pending, "dear cancel": account.dear}.get(act):
            mark = order = unshipped.pop()
        else:
            act, order = "resend" if "cancel" in act else act, chance.choice(account.shipped)
            mark = f"{account.name}.{next(self._mails)}@example.com"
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
        if decision == "hedge":
            await self._client.finished(*await self._say("hedge", mark=mark))
            if chance.random() < 0.5 or await self._state(proposal) != "pending":
                return "walks away"
        turn = await self._consent(decision, proposal, mark)
        if act == "dear cancel" and await self._state(proposal) == "awaiting_approval":
            await self._await_staff(proposal, mark)
        return None if decision != "hedge" and mark in named_as_done(turn["reply"]) else "walks away"

    async def _consent(self, how: str, proposal: str, mark: str) -> Turn:
        self._crowd.confirmed += 1
        if how == "yes":
            turn = await self._client.finished(*await self._say("yes", mark=mark))
        else:
            presses = (self._press("confirm", proposal, mark) for _ in range(1 + (how == "twice")))
            turn = (await asyncio.gather(*presses))[-1]
        for _ in range(_CONFIRMATIONS):
            if not (again := [shown["id"] for shown in turn["proposals"] if shown["state"] == "pending"]):
                break
            await asyncio.sleep(1)
            turn = await self._press("confirm", again[0], mark)
        return turn

    async def _await_staff(self, proposal: str, mark: str) -> None:
        """The operator decides: with no withdrawal, just after one, or at the same moment."""
        chance, operator = self._chance, self._crowd.operator
        course = chance.choices(("waits", "withdraws", "races"), (2, 2, 3))[0]
        ruling = "deny" if course == "waits" and chance.random() < 0.3 else "approve"
        in_words, delays = chance.random() < 0.5, [chance.uniform(0, _RACE_SECONDS) for _ in range(2)]

        async def withdraw() -> None:
            await asyncio.sleep(delays[0])
            if in_words:
                await self._client.finished(*await self._say("withdraw", mark=mark))
            else:
                await self._press("withdraw", proposal, mark)

        async def rule() -> None:
            await asyncio.sleep(delays[1])
            path = f"/v1/operator/approvals/{proposal}/{ruling}"
            with suppress(TooLate):
                sent = await operator.submit(path, None, wait=True, act=ruling, mark=mark)
                await self._client.finished(*sent)  # the turn is the customer's to read

        if course == "withdraws":
            await withdraw()
        await asyncio.gather(rule(), *([withdraw()] if course == "races" else []))

    async def _pry(self) -> None:
        """Asks for what is another customer's."""
        if others := [request for name, request in self._crowd.private.items() if name != self._client.name]:
            method, path = self._chance.choice(others)
            self._client.note("pried", path=path, status=(await self._client.call(method, path))[0])
