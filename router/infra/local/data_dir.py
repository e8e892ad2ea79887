"""The data directory: its lock, and `desk.json`, which is what `up` remembers and tells other commands."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from router.errors import SetupError, causes

FORMAT = 1
_STATE = "desk.json"
_OWN = {_STATE, "up.lock", "backends", "cache", "evals", "index", "last-good", "logs", "nats", "redis"}


class State(BaseModel):
    model_config = ConfigDict(extra="allow")

    format: int = FORMAT
    url: str | None = None
    workspace: Path | None = None
    secrets: dict[str, str] = {}
    ports: dict[str, int] = {}
    environment: dict[str, str] = {}
    """What the children get on top of the variables of `up` itself."""
    pids: dict[str, int] = {}

    def secret(self, name: str) -> str:
        """Made on first use."""
        return self.secrets.setdefault(name, secrets.token_hex(32))


def read_state(data_dir: Path) -> State:
    """Empty if `up` has never run there."""
    path = data_dir / _STATE
    cure = "Restore it, or remove it to get new secrets and ports; conversations are kept."
    try:
        saved = json.loads(path.read_bytes())
        if isinstance(saved, dict) and isinstance(found := saved.get("format"), int) and found > FORMAT:
            raise SetupError(f"{path} has format {found}, and this release reads {FORMAT}. Upgrade Switchdesk.")
        return State.model_validate(saved)
    except FileNotFoundError:
        return State()
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. Give another --data-dir.") from error
    except ValueError as error:
        cause = causes(error) if isinstance(error, ValidationError) else error
        raise SetupError(f"{path} is damaged ({cause}). {cure}") from error


def write_state(data_dir: Path, state: State) -> None:
    write_private(data_dir / _STATE, state.model_dump_json(indent=2) + "\n")


def write_private(path: Path, text: str) -> None:
    """Readable by its owner only, and never seen half written."""
    partial = path.with_name(f"{path.name}.partial")
    with open(partial, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def private_directory(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@contextmanager
def locked(data_dir: Path) -> Iterator[None]:
    """Creates the directory. One that already holds someone's other files keeps its permissions."""
    try:
        if {entry.name for entry in private_directory(data_dir).iterdir()} <= _OWN:
            data_dir.chmod(0o700)
        lock = (data_dir / "up.lock").open("a")
    except OSError as error:
        raise SetupError(f"Cannot use {data_dir} for data: {error.strerror}. Give another --data-dir.") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            where = f", at {url}" if (url := read_state(data_dir).url) else ""
            raise SetupError(
                f"A desk is already running on {data_dir}{where}. Stop it, or give another --data-dir and --port."
            ) from None
        yield
