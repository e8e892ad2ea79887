"""Carrying out a connector's writes: once for each key, one at a time for each order, and to the end after a crash."""

import asyncio
import hashlib
import json
import logging
from collections.abc import Awaitable, Callable
from datetime import date
from weakref import WeakValueDictionary

from pydantic import BaseModel

from ..shop.api.idempotency import Answer
from ..shop.domain.bodies import AddressBody, Body, CancelBody, ReturnBody
from ..shop.domain.language import Language
from ..shop.domain.outcomes import ReturnPreview
from ..shop.domain.refusals import Code, Refusal
from ..shop.domain.returns_policy import ReturnsPolicy
from .client import UnknownOutcome
from .connector import Connector, ShopOrder
from .write_log import Write, WriteLog

_TRANSIENT = (Code.shop_unavailable.name, Code.shop_credential.name)

log = logging.getLogger(__name__)


def number_of(order_id: str) -> str:
    return order_id.strip().removeprefix("#")


class Writer:
    def __init__(self, connector: Connector, write_log: WriteLog, policy: ReturnsPolicy) -> None:
        self._connector, self._write_log, self._policy = connector, write_log, policy
        self._locks: WeakValueDictionary[str | tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def preview_return(self, order: ShopOrder, body: ReturnBody, language: Language) -> ReturnPreview:
        preview = await self._connector.preview_return(order, body, language)
        self._policy.admit(order.delivered_on, body.reason, date.today())
        preview.instructions = preview.instructions or self._policy.instructions(language)
        return preview

    async def once(
        self,
        customer_id: str,
        key: str,
        action: str,
        order_id: str,
        body: Body,
        language: Language,
        own_order: Callable[[], Awaitable[ShopOrder]],
    ) -> Answer:
        """Give this key's first answer. `own_order` fetches the order, and refuses unless it is the caller's."""
        number, request = number_of(order_id), body.model_dump_json(exclude_none=True)
        fingerprint = hashlib.sha256(json.dumps([action, number, request]).encode()).hexdigest()
        async with self._lock((customer_id, key)), self._lock(number):
            if write := self._write_log.find(customer_id, key):
                if write.fingerprint != fingerprint:
                    raise Refusal(Code.idempotency_mismatch)
                return write.answer or await self._carry_out(write)
            order = await own_order()
            if self._write_log.unfinished(number):
                if not await self._settle(number):
                    raise Refusal(Code.shop_unavailable, "An earlier change to this order is not settled yet.")
                order = await own_order()
            write = self._write_log.begin(customer_id, key, action, number, request, fingerprint, language)
            return await self._carry_out(write, order)

    async def settle(self) -> None:
        """Finish or undo every write that was left unfinished."""
        for number in {write.order_id for write in self._write_log.unfinished()}:
            async with self._lock(number):
                await self._settle(number)

    async def _settle(self, number: str) -> bool:
        for write in self._write_log.unfinished(number):
            if not write.touched:
                self._write_log.forget(write)
                continue
            try:
                await self._carry_out(write)
            except (UnknownOutcome, Refusal) as error:
                log.warning("The %s of order %s is not settled: %s", write.action, number, error)
        return not self._write_log.unfinished(number)

    async def _carry_out(self, write: Write, order: ShopOrder | None = None) -> Answer:
        try:
            order = order or await self._connector.order(write.order_id, write.language)
            if order is None:
                raise Refusal(Code.order_not_found)
            answer = Answer(200, (await self._apply(write, order)).model_dump_json())
        except Refusal as refusal:
            problem = refusal.problem
            if write.touched:
                raise UnknownOutcome(f"The write stopped midway: {problem.detail or problem.title}") from refusal
            if problem.code in _TRANSIENT:
                self._write_log.forget(write)
                raise
            answer = Answer.refusing(refusal)
        except UnknownOutcome:
            raise
        except Exception as error:
            log.exception("The %s of order %s failed.", write.action, write.order_id)
            raise UnknownOutcome(f"The connector failed with {type(error).__name__}.") from error
        return self._write_log.finish(write, answer)

    async def _apply(self, write: Write, order: ShopOrder) -> BaseModel:
        if write.action == "cancel":
            return await self._connector.cancel(order, CancelBody.model_validate_json(write.request), write)
        if write.action == "address":
            return await self._connector.change_address(order, AddressBody.model_validate_json(write.request), write)
        body = ReturnBody.model_validate_json(write.request)
        if not write.touched:
            self._policy.admit(order.delivered_on, body.reason, date.today())
        opened = await self._connector.open_return(order, body, write)
        opened.instructions = opened.instructions or self._policy.instructions(write.language)
        return opened

    def _lock(self, name: str | tuple[str, str]) -> asyncio.Lock:
        """An order's by its number, or an idempotency key's by its customer and the key."""
        return self._locks.setdefault(name, asyncio.Lock())
