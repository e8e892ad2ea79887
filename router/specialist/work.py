"""One task in hand: its tools, bound to its customer and its budget."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel

from router.contract.model import Contract, Slot
from router.errors import ToolFailure
from router.guards.masking import Masker
from router.language.text import clip
from router.levels.budget import Meter
from router.messages import MAX_LABEL_CHARS, Draft, Progress, Task, Text, Values
from router.settings.wording import Wording
from router.slots import SlotType
from router.tools.call import Call
from router.tools.registry import Reads, Registry, call_key

OnProgress = Callable[[Progress], Awaitable[None]]
_Result = TypeVar("_Result")


@dataclass
class Work:
    task: Task
    contract: Contract
    registry: Registry
    wording: Wording
    call: Call
    meter: Meter
    masker: Masker
    slot_types: Mapping[str, SlotType]
    facts: dict[str, str] = field(default_factory=dict)
    """The entities that tools were asked about, found or not: "it" now means these."""
    write_attempts: int = 0
    output: BaseModel | None = None
    """The model's answer, when one of a given type was asked for."""
    _reads: Reads = field(default_factory=dict, init=False)

    def say(self, text: Text, values: Values) -> str:
        return self.registry.say(text, values, self.task.language)

    def slot_type(self, slot: Slot) -> SlotType | None:
        return self.slot_types.get(slot.type or "")

    def started(self, tool: str) -> Progress:
        label = (self.contract.tools[tool].progress or self.wording.working)[self.task.language]
        return Progress(tool=tool, status="started", label=clip(label, MAX_LABEL_CHARS))

    def has_read(self, tool: str, arguments: Values) -> bool:
        """Whether a skill, a guard or the agent loop has made this read already. Raises `BadArguments`."""
        return bool(self._reads) and call_key(tool, self.registry.checked(tool, arguments)) in self._reads

    async def read(self, tool: str, arguments: Values) -> Values:
        if self.has_read(tool, arguments):
            result = await self.registry.read(tool, self.call, self._noted(tool, arguments), self._reads)
        else:
            arguments = self._counted(tool, arguments)
            result = await self._watched(self.registry.read(tool, self.call, arguments, self._reads))
        self.masker.learn(result)
        return result

    async def draft(self, tool: str, arguments: Values) -> Draft:
        arguments = self._counted(tool, arguments)
        self.write_attempts += 1
        return await self._watched(self.registry.draft(tool, self.call, arguments, self.masker.learn, self._reads))

    async def _watched(self, calling: Awaitable[_Result]) -> _Result:
        self.meter.health["tool_calls"] += 1
        try:
            return await calling
        except ToolFailure:
            self.meter.health["tool_failures"] += 1
            raise

    def _counted(self, tool: str, arguments: Values) -> Values:
        self.meter.count_tool_call()
        return self._noted(tool, arguments)

    def _noted(self, tool: str, arguments: Values) -> Values:
        arguments = self.registry.checked(tool, arguments)
        self.masker.learn(arguments)
        self.facts |= self.registry.facts(arguments)
        return arguments
