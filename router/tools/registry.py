"""A contract's tools, ready to call. `read` and `draft` change nothing; only `write` does."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from router.contract.checks import CUSTOMER, rule_problems
from router.contract.loading import ContractFile
from router.contract.model import Backend, Source, ToolSpec
from router.contract.templates import PLACEHOLDER, first_case, holds, render, root
from router.core.photos import PHOTOS
from router.core.tickets import TICKET
from router.errors import BackendStatus, BadArguments, Refusal, backend_status
from router.language.entities import Entities
from router.messages import MAX_FACT_CHARS, MAX_SUMMARY_CHARS, Draft, Language, Text, Values
from router.records.audit import digest
from router.settings import Settings, environment
from router.settings.sections import CacheSettings, KnowledgeSettings, ToolLimits
from router.settings.shop import Shop
from router.settings.wording import Wording
from router.tools import policies
from router.tools.call import Call, Handler, Permits, Tool
from router.tools.evidence import Evidence
from router.tools.http import HttpBackend
from router.tools.python import PythonHandler
from router.tools.validation import ArgumentChecker, object_schema, without_nulls

if TYPE_CHECKING:
    from router.tools.mcp import McpServers


@dataclass(frozen=True)
class ToolEnvironment:
    """What tools need from the process that hosts them."""

    variables: Mapping[str, str]
    resolve: Callable[[str], Any]
    """From `module:name` to the Python object."""
    permits: Permits
    wording: Wording
    knowledge: KnowledgeSettings = field(default_factory=KnowledgeSettings)
    cache: CacheSettings = field(default_factory=CacheSettings)
    shop: Shop = field(default_factory=Shop)
    playback: Callable[[str, str], Handler] | None = None
    """In a replay, what answers for a tool and an action in place of its source. Documents are still searched."""
    limits: ToolLimits = field(default_factory=ToolLimits)

    @classmethod
    def of(cls, settings: Settings, workspace: Path, resolve: Callable[[str], Any], permits: Permits) -> Self:
        return cls(
            environment(workspace),
            resolve,
            permits,
            settings.wording,
            settings.knowledge,
            settings.cache,
            settings.shop,
            limits=settings.tools,
        )


@dataclass(frozen=True, slots=True)
class _Entry:
    tool: Tool
    arguments: ArgumentChecker
    read: Handler
    """The read itself, or a write's preview."""
    write: Handler | None


Reads = dict[str, Values]
"""One task's cache of results, by `call_key`. A confirmation's recheck has none, so it sees the backend as it is."""


def call_key(name: str, arguments: Values) -> str:
    return json.dumps([name, arguments], sort_keys=True)


class Registry:
    """Raises `ContractError` when a handler, variable or schema is wrong."""

    def __init__(self, file: ContractFile, tool_env: ToolEnvironment) -> None:
        self._file = file
        self._contract = file.contract
        self._tool_env = tool_env
        self.shop = tool_env.shop
        self.entities = Entities(file.contract.entities)
        with self._blaming("backend"):
            backend = Backend() if tool_env.playback else file.contract.backend
            self.backend = HttpBackend(backend, tool_env.variables)
        self._mcp: McpServers | None = None
        self._entries = {name: self._build(name, spec) for name, spec in file.contract.tools.items()}
        self.tools = {name: entry.tool for name, entry in self._entries.items()}

    async def close(self) -> None:
        await self.backend.close()
        if self._mcp:
            await self._mcp.close()

    def checked(self, name: str, arguments: Values) -> Values:
        if name not in self._entries:
            raise BadArguments(f"there is no tool `{name[:64]}`; use one of: {', '.join(self._entries)}")
        return self._entries[name].arguments.checked(arguments)

    def facts(self, values: Values) -> dict[str, str]:
        remembered = self.entities.remembered
        return {
            k: v for k, v in values.items() if k in remembered and isinstance(v, str) and 0 < len(v) <= MAX_FACT_CHARS
        }

    def say(self, text: Text, values: Values, language: Language) -> str:
        """Fill in one of the contract's texts, with its `words` and the shop's currency and time zone."""
        return render(text[language], values, language, self._contract.words, self.shop)

    async def read(self, name: str, call: Call, arguments: Values, reads: Reads | None = None) -> Values:
        """For a write tool, this is its preview. Previews, searches of documents and errors are never cached."""
        arguments = self.checked(name, arguments)
        tool, key = self.tools[name], call_key(name, arguments)
        if reads and key in reads:
            return deepcopy(reads[key])  # a Python skill may change what it is given
        await self._admit(tool, call, arguments, reads)
        result = await self._read_or_preview(name, call, arguments)
        if reads is not None and not (tool.writes or tool.spec.knowledge):
            reads[key] = deepcopy(result)
        return result

    async def _admit(self, tool: Tool, call: Call, arguments: Values, reads: Reads | None) -> Values:
        """Judge the arguments and call the guard. Return the guard's result under its name."""
        self._forbid(tool, arguments, final=not tool.writes)
        if not (guard := tool.spec.guard):
            return {}
        shared = {k: v for k, v in arguments.items() if k in self.tools[guard].parameters}
        if shared or not tool.parameters.keys() & self.tools[guard].parameters:
            return {guard: await self.read(guard, call, shared, reads)}
        return {guard: None}  # none of its arguments was given

    async def _read_or_preview(self, name: str, call: Call, arguments: Values) -> Values:
        result = await self._entries[name].read(call, arguments)
        assert isinstance(result, dict)
        return result

    async def draft(
        self,
        name: str,
        call: Call,
        arguments: Values,
        on_preview: Callable[[Values], None] | None = None,
        reads: Reads | None = None,
    ) -> Draft:
        arguments = self.checked(name, arguments)
        tool = self.tools[name]
        guarded, instead = await self._admit(tool, call, arguments, reads), None
        try:
            preview = await self._read_or_preview(name, call, arguments)
        except (Refusal, BackendStatus) as error:
            if (instead := _ticket_for(tool.spec, error)) is None:
                raise
            preview = {}
        ticket = tool.spec.ticket is True or instead is not None
        if on_preview:
            on_preview(preview)
        values = dict.fromkeys(tool.parameters) | arguments | preview
        self._forbid(tool, values, final=instead is None)
        case = instead or first_case(tool.spec.confirm, guarded | values) or tool.spec.confirm[-1]
        approval = None if ticket else tool.spec.approval
        text = self.say(case, guarded | values, call.language)
        if asking := first_case(tool.spec.photos, guarded | values):
            text += "\n" + self.say(asking, guarded | values, call.language)
        marks: Values = {TICKET: ticket} if tool.spec.ticket else {}
        if tool.spec.photos:
            marks[PHOTOS] = asking is not None
        if len(text) > MAX_SUMMARY_CHARS:  # what is confirmed must be shown whole
            raise BadArguments(
                "the arguments are too long", max(arguments, key=lambda k: len(str(arguments[k])), default=None)
            )
        return Draft(
            tool=name,
            tool_version=tool.spec.version,
            arguments=arguments,
            text=text,
            preview_digest=digest(preview),
            idempotent=tool.spec.idempotent or ticket,
            needs_approval=approval is not None and holds(approval, values, unsure=True),
            facts=self.facts(arguments),
            slots=marks,
        )

    async def write(self, name: str, call: Call, arguments: Values) -> Values:
        arguments = self.checked(name, arguments)
        write = self._entries[name].write
        assert write is not None and call.idempotency_key is not None
        result = await write(replace(call, idempotent=self.tools[name].spec.idempotent), arguments)
        assert isinstance(result, dict)
        return result

    def _forbid(self, tool: Tool, values: Values, *, final: bool) -> None:
        """Before a write's preview, only the rules that need nothing but the arguments are judged."""
        for case in tool.spec.forbid:
            tested = {root(path) for path in case.when}
            if not final and not tested.union(map(root, PLACEHOLDER.findall(case.en + case.zh))) <= values.keys():
                continue
            given = all(values.get(name) is not None for name in tested & tool.parameters.keys())
            if holds(case.when, values, unsure=given):
                known = dict.fromkeys(tool.parameters) | values
                raise Refusal(self.say(case, known, "en"), self.say(case, known, "zh"))

    def _build(self, name: str, spec: ToolSpec) -> _Entry:
        tool_env, contract = self._tool_env, self._contract
        spec = spec.model_copy(update={"timeout": min(spec.timeout, tool_env.limits.max_seconds)})
        with self._blaming("tools", name):
            function = PythonHandler(tool_env.resolve(spec.python)) if spec.python else None
            schema = function.schema if function and not spec.parameters else object_schema(spec.parameters)
            description = spec.description or (function.description if function else "")
            tool = Tool(name, spec, description, schema, without_nulls(schema))
            if CUSTOMER in tool.parameters:
                raise ValueError("identity comes from the token: take a `Call`, not a `customer` parameter")
            arguments = ArgumentChecker(schema, self.entities)
        if function and (problems := list(rule_problems(spec, tool.parameters))):
            raise self._file.error([(("tools", name, *place), why) for place, why in problems])

        def reaching(source: Source, *place: str) -> Handler:
            refusing = policies.refusing(tool, contract.errors | spec.errors, tool_env.wording)
            if tool_env.playback and not source.knowledge:
                return refusing(tool_env.playback(name, "preview" if place else "write" if tool.writes else "read"))
            with self._blaming("tools", name, *place):
                handler = self._handler(source, tool)
            writing = tool.writes and not place
            return _wrapped(
                handler,
                refusing,
                Evidence(contract, name, spec) if writing else policies.checked_result(contract, tool, source.returns),
                policies.circuit_breaker(tool_env.limits.breaker_failures),
                policies.timed(tool),
            )

        # The order of policies, outermost first. A confirmed write skips the gate: it has passed it
        # already, and a retry must be able to learn what became of the first attempt.
        gate = (
            policies.verified(contract, tool, tool_env.wording),
            policies.allowed(tool, tool_env.wording),
            policies.rate_limited(tool, tool_env.permits, tool_env.wording),
        )
        if not tool.writes:
            return _Entry(tool, arguments, _wrapped(reaching(spec), policies.traced(tool, "read"), *gate), None)
        preview = reaching(spec.preview, "preview") if spec.preview else _no_preview
        write = None if spec.ticket is True else _wrapped(reaching(spec), policies.traced(tool, "write"))
        return _Entry(tool, arguments, _wrapped(preview, policies.traced(tool, "preview"), *gate), write)

    def _handler(self, source: Source, tool: Tool) -> Handler:
        if source.http:
            return self.backend.handler(source.http, tool.parameters, tool.spec.max_bytes)
        if source.mcp:
            return self._mcp_servers().handler(source.mcp, tool.spec)
        if source.knowledge:
            from router.tools.knowledge import Library

            tool_env = self._tool_env
            return Library(source.knowledge, tool_env.wording.no_passage, tool_env.knowledge, tool_env.cache)
        assert source.python
        return PythonHandler(self._tool_env.resolve(source.python))

    def _mcp_servers(self) -> "McpServers":
        try:
            from router.tools.mcp import McpServers
        except ImportError as error:
            raise ValueError(f"MCP tools need the extra: pip install 'switchdesk[mcp]' ({error})") from error
        self._mcp = self._mcp or McpServers(self._contract, self._tool_env.variables, workspace_of(self._file.path))
        return self._mcp

    @contextmanager
    def _blaming(self, *place: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, NameError) as error:
            raise self._file.error([(place, str(error))]) from error


def workspace_of(contract: Path) -> Path:
    """The directory that holds its `contracts/`, or else the file's own."""
    directory = contract.absolute().parent
    return directory.parent if directory.name == "contracts" else directory


def _ticket_for(spec: ToolSpec, error: Refusal | BackendStatus) -> Text | None:
    """If a preview's error means that only staff can do this, return the text that proposes asking them."""
    if isinstance(spec.ticket, dict) and (answer := backend_status(error)):
        return spec.ticket.get(answer.code or "")
    return None


def _wrapped(handler: Handler, *outermost_first: policies.Policy) -> Handler:
    for policy in reversed(outermost_first):
        handler = policy(handler)
    return handler


async def _no_preview(call: Call, arguments: Values) -> Values:
    return {}
