"""One customer with one order, over the HTTP API."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import aiohttp

from bench.load import stage
from router.testing import ThrowawayDesk

T = TypeVar("T")


@dataclass(frozen=True)
class Answer:
    status: int
    """0 if the connection failed."""
    body: dict[str, Any]
    seconds: float
    retry_after: int = 0


class Customer:
    def __init__(self, desk: ThrowawayDesk, http: aiohttp.ClientSession, number: int) -> None:
        self._http, self.number = http, number
        self._headers = {"Authorization": f"Bearer {desk.token(stage.customer_id(number))}"}
        self.order, self.tracking = stage.order_id(number), stage.tracking_number(number)
        self.conversation = ""

    async def request(self, method: str, path: str, body: object = None) -> Answer:
        began = time.perf_counter()
        try:
            async with self._http.request(method, path, json=body, headers=self._headers) as response:
                said = await response.json(content_type=None) or {}
        except (aiohttp.ClientError, TimeoutError) as error:
            return Answer(0, {"error": repr(error)}, time.perf_counter() - began)
        return Answer(response.status, said, time.perf_counter() - began, int(response.headers.get("Retry-After", 0)))

    async def begin(self) -> None:
        answer = await self.request("POST", "/v1/conversations")
        if answer.status != 201:
            raise RuntimeError(f"a conversation could not be started: {answer}")
        self.conversation = answer.body["id"]

    async def say(self, text: str = "Where is my order {order}?") -> Answer:
        path = f"/v1/conversations/{self.conversation}/turns?wait=60"
        return await self.request("POST", path, {"text": text.format(order=self.order)})

    async def follow(self) -> aiohttp.ClientResponse:
        return await self._http.get(f"/v1/conversations/{self.conversation}/events", headers=self._headers)

    def was_told(self, answer: Answer, *, by_the_model: bool = False) -> bool:
        """Their own tracking number: an apology, or a skill standing in for the model, does not count."""
        wanted = f"{stage.BY_THE_MODEL} {self.tracking}" if by_the_model else self.tracking
        return answer.status == 200 and wanted in answer.body["reply"]


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[object]], at_once: int = 32) -> None:
    waiting = iter(items)

    async def worker() -> None:
        for item in waiting:
            await work(item)

    async with asyncio.TaskGroup() as group:
        for _ in range(at_once):
            group.create_task(worker())


async def in_conversations(desk: ThrowawayDesk, http: aiohttp.ClientSession, count: int) -> list[Customer]:
    customers = [Customer(desk, http, number) for number in range(count)]
    await for_each(customers, Customer.begin)
    return customers
