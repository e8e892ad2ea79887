"""One task in hand: its tools, bound to its customer and its budget."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from pydantic import BaseModel

from router.contract.model import Contract
from router.language.text import clip
from router.language.wording import Wording
from router.messages import MAX_LABEL_CHARS, Draft, Progress, Task, Values
from router.models.budget import Meter
from router.tools.call import Call
from router.tools.registry import Registry

Report = Callable[[Progress], Awaitable[None]]


@dataclass
class Work:
    task: Task
    contract: Contract
    registry: Registry
    wording: Wording
    call: Call
    meter: Meter
    facts: dict[str, str] = field(default_factory=dict)
    """The entities that tools were asked about, found or not: "it" now means these."""
    output: BaseModel | None = None
    """The model's answer, when one of a given type was asked for."""

    def started(self, tool: str) -> Progress:
        label = (self.contract.tools[tool].progress or self.wording.working)[self.task.language]
        return Progress(tool=tool, status="started", label=clip(label, MAX_LABEL_CHARS))

    async def read(self, tool: str, arguments: Values) -> Values:
        return await self.registry.read(tool, self.call, self._counted(tool, arguments))

    async def draft(self, tool: str, arguments: Values) -> Draft:
        return await self.registry.draft(tool, self.call, self._counted(tool, arguments))

    def _counted(self, tool: str, arguments: Values) -> Values:
        self.meter.count_tool_call()
        arguments = self.registry.checked(tool, arguments)
        self.facts |= self.registry.facts(arguments)
        return arguments
