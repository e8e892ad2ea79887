"""The nouns that every tool source and policy shares."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from pydantic import JsonValue

from router.contract.model import ToolSpec
from router.knowledge.searches import Searches
from router.messages import Identity, Language, PermitRequest, Values


class Requester(Protocol):
    async def __call__(self, call: "Call", method: str, url: str, arguments: Values, /) -> JsonValue: ...


@dataclass(frozen=True, slots=True)
class Call:
    """What a tool knows besides its arguments. A Python handler gets it by annotating a parameter `Call`."""

    identity: Identity
    language: Language
    backend: Requester
    idempotency_key: str | None = None
    """The proposal's id. It is set only for a confirmed write."""
    switched_off: tuple[str, ...] = ()
    rechecking: bool = False
    """The preview is running again, for a confirmation. Rate limits counted it when it was proposed."""
    research: Searches | None = None
    """Where a search of documents notes what it found."""
    env: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """The process's variables over the workspace's `.env`."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    idempotent: bool = False
    """This is a write whose backend honours its key."""

    def with_headers(self, headers: Mapping[str, str], /) -> "Call":
        """Return a call whose requests carry these too. Every keyword of `request` belongs to the backend."""
        return replace(self, headers={**self.headers, **headers})

    async def request(self, method: str, url: str, /, **arguments: Any) -> Any:
        """Call the contract's `backend` just as an HTTP tool would, with the same escaping, headers and limits."""
        return await self.backend(self, method, url, arguments)


Handler = Callable[[Call, Values], Awaitable[JsonValue]]
Permits = Callable[[PermitRequest], Awaitable[bool]]


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    spec: ToolSpec
    description: str
    schema: Values
    """JSON Schema of the arguments."""
    shown: Values
    """The same, as a model is shown it."""

    @property
    def writes(self) -> bool:
        return self.spec.permission == "write"

    @property
    def parameters(self) -> Values:
        properties = self.schema["properties"]
        assert isinstance(properties, dict)
        return properties

    @property
    def required(self) -> list[JsonValue]:
        required = self.schema.get("required", [])
        assert isinstance(required, list)
        return required
