"""A small contract whose tools are typed functions, and a specialist on it with a scripted model."""

import asyncio
import time
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from router.errors import Refusal
from router.messages import Identity, Progress, Summary, Task
from router.models.client import Models
from router.specialist.specialist import Specialist
from router.testing import Reply, ScriptedModel
from router.tools.call import Call

CONTRACT = r"""
contract: 1
name: parcels
version: 1.0.0
description: Parcels.
instructions: Help with parcels.
tier: medium
limits: {steps: 5, repairs: 2, result_chars: 400}
entities:
  parcel_id: {pattern: 'P-\d+', spellings: {'(\d{3})': 'P-\1'}, remember: true}
tools:
  track: {version: 1.0.0, permission: read, python: "depot:track"}
  history: {version: 1.0.0, permission: read, python: "depot:history"}
  hold:
    version: 1.0.0
    permission: write
    python: depot:hold
    preview: {python: "depot:preview_hold"}
    confirm: "Hold {parcel_id} for {days} days at ¥{fee}?"
intents:
  where:
    examples: [where is my parcel]
    slots: {parcel_id: {entity: parcel_id}}
    tool: track
    reply: "The skill says: {city}."
"""
TRACK = Reply.call("track", parcel_id="P-100")
ANSWER = "P-100 is in Wuhan."


@dataclass
class Depot:
    calls: list[tuple] = field(default_factory=list)
    meeting: asyncio.Barrier | None = None
    extra: dict = field(default_factory=dict)

    async def track(self, call: Call, parcel_id: str, detail: Literal["brief", "full"] = "brief") -> dict:
        """Where a parcel is.

        Args:
            parcel_id: Like P-100.
        """
        self.calls.append(("track", call.identity.customer, parcel_id, detail))
        if self.meeting:
            await self.meeting.wait()
        if parcel_id == "P-404":
            raise Refusal("I can't find that parcel.")
        if parcel_id == "P-500":
            raise RuntimeError("password=hunter2")
        return {"parcel_id": parcel_id, "city": "Wuhan" if parcel_id == "P-100" else "Xi'an"} | self.extra

    def history(self, rows: int = 500) -> dict:
        """Past parcels."""
        self.calls.append(("history", rows))
        return {"parcels": [{"parcel_id": f"P-{n}"} for n in range(1_000, 1_000 + rows)], "count": rows}

    async def preview_hold(self, parcel_id: str, days: int) -> dict:
        if parcel_id == "P-300":
            raise Refusal("P-300 has already left.")
        await asyncio.sleep(0.05 if days == 1 else 0)
        return {"fee": Decimal("2.50") * days}

    async def hold(self, parcel_id: str, days: Annotated[int, Field(ge=1, le=7)]) -> dict:
        """Keep a parcel at the depot."""
        self.calls.append(("hold", parcel_id))
        return {}


@dataclass
class Bench:
    model: ScriptedModel
    models: Models
    depot: Depot
    specialist: Specialist
    progress: list[Progress] = field(default_factory=list)

    async def run(self, script, **changes) -> Summary:
        async def report(progress: Progress) -> None:
            self.progress.append(progress)

        self.model.play(script)
        return await self.specialist.answer(task(**changes), report)

    @property
    def told(self) -> list:
        """Every tool result that the model was given."""
        return self.model.requests[-1].results


def task(**changes) -> Task:
    ids = {"id": "t", "coordinator": "c", "trace_id": "x", "specialist": "parcels", "version": "1.0.0"}
    usual = {"text": "where is P-100", "intent": "where", "prefer_skill": False, "level": "agent", "language": "en"}
    return Task(**ids, identity=Identity(customer="customer-1"), **usual | {"deadline": time.time() + 20} | changes)


def fell_back(summary: Summary) -> bool:
    return (summary.status, summary.level, summary.text) == ("done", "rules", "The skill says: Wuhan.")
