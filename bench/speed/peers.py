"""The peers as contenders. Each has an environment of its own, since openai-agents installs a package `agents`."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.speed.load import Load, Result, WrongRun
from bench.speed.stub import Stub

PEERS = {
    "openai-agents": ("openai-agents 0.28.0, handoffs", ["openai-agents==0.28.0"]),
    "pydantic-ai": ("pydantic-ai 2.82.0, output functions", ["pydantic-ai-slim[openai]==2.82.0"]),
    "strands": ("strands-agents 1.70.0, agents as tools", ["strands-agents[openai]==1.70.0"]),
    "langgraph": ("langgraph-supervisor 0.0.31", ["langgraph-supervisor==0.0.31", "langchain-openai==1.8.11"]),
}
_FOR_ALL = ["openai==3.76.1", "uvloop==0.24.0"]


@dataclass(frozen=True)
class Peer:
    name: str
    process: subprocess.Popen[str]

    def run(self, load: Load) -> Result:
        print(json.dumps(asdict(load)), file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise WrongRun(f"{self.name} stopped; its error is above.")
        return Result(**json.loads(answer))


def install(name: str, directory: Path) -> Path:
    """Its interpreter. An environment that already has the pinned versions is left as it is."""
    python, uv = directory / name / "bin" / "python", [sys.executable, "-m", "uv", "--quiet", "--system-certs"]
    try:
        if not python.exists():
            subprocess.run([*uv, "venv", "--python", sys.executable, directory / name], check=True)
        subprocess.run([*uv, "pip", "install", "--python", python, *PEERS[name][1], *_FOR_ALL], check=True)
    except subprocess.CalledProcessError as error:
        raise WrongRun(f"{name} could not be installed in {directory}. --no-peers runs without it.") from error
    return python


@contextmanager
def running_peer(name: str, directory: Path, stub: Stub) -> Iterator[Peer]:
    command = [install(name, directory), "-I", Path(__file__).with_name("peer_process.py"), name, stub.url]
    # With no variables, none can turn on a peer's tracing or give it a real key.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env={}) as process:
        try:
            yield Peer(name, process)
        finally:
            process.kill()
