"""The two servers that `up` runs on loopback. Their passwords go in files, where `ps` does not show them."""

import asyncio
import os
import shutil
import sys
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import anyio

from router.errors import SetupError
from router.up.data_dir import private_directory, write_private

LOOPBACK = "127.0.0.1"
_AGAIN_SECONDS = 0.05
_ANSWER_SECONDS = 5
_OFF_PATH = ("/usr/sbin",)  # Debian puts nats-server there, off an ordinary user's PATH


async def until_answer(address: tuple[str, int], question: str, answer: str) -> None:
    """Asks on a new connection each time, for as long as it takes."""
    while True:
        with suppress(OSError, EOFError, asyncio.LimitOverrunError), anyio.move_on_after(_ANSWER_SECONDS):
            reader, writer = await asyncio.open_connection(*address)
            with closing(writer):
                writer.write(question.encode())
                await reader.readuntil(answer.encode())
                return
        await asyncio.sleep(_AGAIN_SECONDS)


async def until_http(address: tuple[str, int], path: str, status: int | None = None) -> None:
    """With no `status`, any answer will do."""
    host = f"[{address[0]}]" if ":" in address[0] else address[0]
    request = f"GET {path} HTTP/1.1\r\nHost: {host}:{address[1]}\r\nConnection: close\r\n\r\n"
    await until_answer(address, request, f"HTTP/1.1 {status or ''}")


@dataclass(frozen=True)
class Server:
    """Every text is a template over `{host}`, `{port}` and `{password}`."""

    name: str
    variable: str
    url: str
    brew_formula: str
    flags: tuple[str, ...]
    config: str
    question: str
    answer: str


# By default NATS allows itself three quarters of the disk that is free, and refuses to load a stream whose limit is
# more than that. So it is given no bound of its own, and `plan.py` fits the traces' limit to the disk.
NATS = Server(
    name="nats",
    variable="SWITCHDESK_NATS_URL",
    url="nats://switchdesk:{password}@{host}:{port}",
    brew_formula="nats-server",
    flags=("--config",),
    config="""\
listen: "{host}:{port}"
authorization {{ user: switchdesk, password: "{password}" }}
jetstream {{ store_dir: ".", max_file_store: 1024TB }}
""",
    question="",
    answer="INFO",
)

REDIS = Server(
    name="redis",
    variable="SWITCHDESK_REDIS_URL",
    url="redis://:{password}@{host}:{port}/0",
    brew_formula="redis",
    flags=(),
    config="""\
bind {host}
port {port}
requirepass {password}
dir .
appendonly yes
appendfsync always
save ""
""",
    question="AUTH {password}\r\nPING\r\nQUIT\r\n",
    answer="+PONG",
)


@dataclass(frozen=True)
class LocalServer:
    kind: Server
    directory: Path
    port: int
    password: str

    @property
    def url(self) -> str:
        return self._filled(self.kind.url)

    def configure(self) -> list[str]:
        """Writes its configuration, and gives the command that runs it from `directory`."""
        config = private_directory(self.directory) / f"{self.kind.name}.conf"
        write_private(config, self._filled(self.kind.config))
        return [_find_program(self.kind), *self.kind.flags, str(config)]

    async def until_ready(self) -> None:
        await until_answer((LOOPBACK, self.port), self._filled(self.kind.question), self.kind.answer)

    def _filled(self, template: str) -> str:
        return template.format(host=LOOPBACK, port=self.port, password=self.password)


def _find_program(server: Server) -> str:
    program = f"{server.name}-server"
    if found := shutil.which(program, path=os.pathsep.join([*os.get_exec_path(), *_OFF_PATH])):
        return str(Path(found).absolute())
    install = f"brew install {server.brew_formula}" if sys.platform == "darwin" else f"sudo apt-get install {program}"
    raise SetupError(
        f"{program} is not installed. Install it with `{install}`, or set {server.variable} to a server you run."
    )
