"""The processes under test, all on loopback, and the means to kill, freeze and restart each."""

import asyncio
import os
import secrets
import signal
import sys
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jwt

from bench.faults.workspace import lay_out
from router.up.data_dir import LogFile
from router.up.plan import free_ports
from router.up.processes import Child, Program
from router.up.servers import LOOPBACK, NATS, REDIS, LocalServer, until_answer, until_http

SPECIALISTS = ("orders", "invoices")
NODES = ("nats-1", "nats-2", "nats-3")
START_SECONDS = 90

_NOT_INHERITED = ("SWITCHDESK_", "OPENAI_", "OTEL_", "SHOP_", "PYTHONDONTWRITEBYTECODE")
# A lower level or a spent budget would stop the very writes that are under test.
_UNGOVERNED = {"SWITCHDESK_LEVELS__AUTOMATIC": "false"} | {
    f"SWITCHDESK_SPENDING__{scope}__{unit}": "1000000000"
    for scope in ("CONVERSATION", "CUSTOMER", "DAY")
    for unit in ("TOKENS", "COST")
}


class FleetError(Exception):
    """A process did not start, or died with nobody's help."""


@dataclass(frozen=True)
class Command(Program):
    """A service as it is deployed: a new interpreter with variables of its own, and no fork of this process."""

    environment: Mapping[str, str]

    async def start(self, output: int, group: int) -> asyncio.subprocess.Process:
        return await asyncio.create_subprocess_exec(
            *self.arguments, stdout=output, stderr=output, env=self.environment, cwd=self.directory, process_group=group
        )


@dataclass
class Process:
    child: Child
    command: Program
    ready: Callable[[], Awaitable[None]]
    life: asyncio.Task[int] | None = None

    async def start(self) -> None:
        self.life = life = asyncio.create_task(self.child.run(self.command))
        ready = asyncio.ensure_future(self.ready())
        try:
            await asyncio.wait([life, ready], timeout=START_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if not ready.done():
                raise FleetError(f"{self.child.name} did not become ready. {self.child.log.error_output()}")
        finally:
            ready.cancel()

    async def kill(self) -> None:
        if life := self.life:
            self.life = None
            while not life.done():
                self.child.signal(signal.SIGKILL)
                await asyncio.wait([life], timeout=0.1)


class Fleet:
    """Replicas of each service, the shop, Redis as `up` runs it, and three NATS servers."""

    def __init__(self, directory: Path, model: Mapping[str, str], replicas: int) -> None:
        self.directory, self._replicas = directory, replicas
        self.gateways = self._named("gateway")
        self.ports = free_ports([*self.gateways, *NODES, *(f"{n}-route" for n in NODES), "redis", "shop", "proxy"], {})
        self.processes: dict[str, Process] = {}
        self._secret = secrets.token_hex(32)
        (directory / "logs").mkdir(parents=True)

        redis = LocalServer(REDIS, directory / "redis", self.ports["redis"], self._secret)
        self._add("redis", Program(redis.configure(), redis.directory), redis.until_ready)
        self.redis_url, self.nats_urls = redis.url, [self._add_node(name) for name in NODES]
        self.shop_token = self._secret
        self._environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)},
            **model,
            **_UNGOVERNED,
            "SWITCHDESK_NATS_URL": ",".join(self.nats_urls),
            "SWITCHDESK_NATS_REPLICAS": str(len(NODES)),
            "SWITCHDESK_REDIS_URL": redis.url,
            "SWITCHDESK_JWT_SECRET": self._secret,
            "SHOP_URL": self.url("proxy"),
            "SHOP_TOKEN": self.shop_token,
            "SHOP_DATA_DIR": str(directory / "shop"),
        }
        self._add_services()

    def url(self, name: str) -> str:
        return f"http://{LOOPBACK}:{self.ports[name]}"

    def token(self, customer: str, *roles: str) -> str:
        claims = {"sub": customer, "iss": "switchdesk", "aud": "switchdesk", "exp": int(time.time()) + 86_400}
        return jwt.encode(claims | {"roles": roles}, self._secret)

    async def start(self) -> None:
        """Further coordinators come last, and so find the classifier trained."""
        servers, further = ("redis", *NODES), self._named("coordinator")[1:]
        await self.restart(*servers)
        await self.restart(*(name for name in self.processes if name not in (*servers, *further)))
        await self.restart(*further)

    async def restart(self, *names: str) -> None:
        await asyncio.gather(*(self.processes[name].start() for name in names))

    async def kill(self, *names: str) -> None:
        await asyncio.gather(*(self.processes[name].kill() for name in names))

    def check_alive(self) -> None:
        for name, process in self.processes.items():
            if process.life and process.life.done():
                raise FleetError(f"{name} exited by itself. {process.child.log.error_output()}")

    def _add(self, name: str, command: Program, ready: Callable[[], Awaitable[None]]) -> None:
        self.processes[name] = Process(Child(name, LogFile(self._log(name)), lambda *_: None), command, ready)

    def _add_node(self, name: str) -> str:
        node = LocalServer(NATS, self.directory / name, self.ports[name], self._secret)
        routes = {each: f"nats://{LOOPBACK}:{self.ports[f'{each}-route']}" for each in NODES}
        others = ",".join(route for each, route in routes.items() if each != name)
        flags = ["--name", name, "--cluster_name", "faults", "--cluster", routes[name], "--routes", others]
        command = Program([*node.configure(), *flags], node.directory)
        self._add(name, command, partial(until_answer, (LOOPBACK, node.port), "", "INFO"))
        return node.url

    def _add_services(self) -> None:
        lay_out(workspace := self.directory / "workspace")

        def serve(name: str, data: str, *flags: str) -> Command:
            places = ("--workspace", str(workspace), "--data-dir", str(self.directory / data))
            service = name.partition("-")[0]
            port = ("--port", str(self.ports[name])) if name in self.ports else ()
            arguments = [sys.executable, "-P", "-m", "router.cli", "serve", service, *port, *flags, *places]
            return Command(arguments, self.directory, self._environment)

        def answers(name: str, path: str) -> Callable[[], Awaitable[None]]:
            return partial(until_http, (LOOPBACK, self.ports[name]), path, 200)

        self._add("shop", serve("shop", "shop"), answers("shop", "/healthz"))
        for name in self.gateways:
            self._add(name, serve(name, name), answers(name, "/readyz"))
        expected = [f"--expect={name}" for name in SPECIALISTS]
        for name in self._named("coordinator"):
            self._add(name, serve(name, "coordinators", *expected), partial(self._until_logged, name, b'"routing"'))
        for name in self._named(*SPECIALISTS):
            self._add(name, serve(name, name), partial(self._until_logged, name, b'"serving"'))

    def _named(self, *services: str) -> list[str]:
        return [f"{service}-{replica + 1}" for service in services for replica in range(self._replicas)]

    def _log(self, name: str) -> Path:
        return self.directory / "logs" / f"{name}.log"

    async def _until_logged(self, name: str, event: bytes) -> None:
        with self._log(name).open("rb") as log:
            log.seek(0, os.SEEK_END)
            written = b""
            while event not in written:
                await asyncio.sleep(0.05)
                written += log.read()
