"""The data directory: its lock, `desk.json`, which is what `up` remembers, and the services' log files."""

import fcntl
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from router.errors import SetupError, causes

FORMAT = 1
_STATE = "desk.json"
_OWN = {_STATE, "up.lock", "backends", "cache", "evals", "index", "last-good", "logs", "nats", "redis"}
MAX_LOG_BYTES = 10 * 2**20
_BROKEN = b'"the contract is broken'
_LAST_LINES = 12


class DeskFile(BaseModel):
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


def read_state(data_dir: Path) -> DeskFile:
    """Empty if `up` has never run there."""
    path = data_dir / _STATE
    cure = "Restore it, or remove it to get new secrets and ports; conversations are kept."
    try:
        saved = json.loads(path.read_bytes())
        if isinstance(saved, dict) and isinstance(found := saved.get("format"), int) and found > FORMAT:
            raise SetupError(f"{path} has format {found}, and this release reads {FORMAT}. Upgrade Switchdesk.")
        return DeskFile.model_validate(saved)
    except FileNotFoundError:
        return DeskFile()
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. Give another --data-dir.") from error
    except ValueError as error:
        cause = causes(error) if isinstance(error, ValidationError) else error
        raise SetupError(f"{path} is damaged ({cause}). {cure}") from error


def write_state(data_dir: Path, state: DeskFile) -> None:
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


class LogFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._read = self._run_began = self._size()

    def begin_run(self) -> None:
        self._run_began = self._size()

    def contract_problems(self) -> list[str]:
        """Those logged since the last call."""
        if (size := self._size()) == self._read:
            return []
        start = self._read if size > self._read else 0
        whole_lines, newline, _ = self._since(start).rpartition(b"\n")
        self._read = start + len(whole_lines) + len(newline)
        problems = []
        for line in whole_lines.splitlines() if _BROKEN in whole_lines else ():
            with suppress(ValueError, KeyError, TypeError):
                if _BROKEN in line:
                    problems.append(str(json.loads(line)["problem"]))
        return problems

    def error_output(self) -> str:
        """The end of what the latest process wrote outside its JSON lines: an error message or a traceback."""
        lines = self._since(self._run_began).decode(errors="replace").splitlines()
        plain = [line for line in lines if line.strip() and not line.startswith('{"')]
        return "\n".join(plain[-_LAST_LINES:])

    def trim(self) -> None:
        """Moves a full log to `.log.1`. Writers keep their descriptor, so a line written meanwhile can be lost."""
        if self._size() > MAX_LOG_BYTES:
            with suppress(OSError):  # on a full disk, making room matters more than the copy
                shutil.copyfile(self.path, self.path.with_name(f"{self.path.name}.1"))
            os.truncate(self.path, 0)
            self._read = self._run_began = 0

    def _size(self) -> int:
        try:
            return self.path.stat().st_size
        except FileNotFoundError:
            return 0

    def _since(self, offset: int) -> bytes:
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            file.seek(offset)
            return file.read()
        return b""
