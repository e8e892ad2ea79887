"""A service's log. Its processes append to the file themselves; the supervisor only looks in now and then."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 10 * 2**20
_BROKEN = b'"the contract is broken'
_LAST_LINES = 12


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

    def last_words(self) -> str:
        """The end of what the latest process wrote outside its JSON lines: an error message or a traceback."""
        lines = self._since(self._run_began).decode(errors="replace").splitlines()
        plain = [line for line in lines if line.strip() and not line.startswith('{"')]
        return "\n".join(plain[-_LAST_LINES:])

    def trim(self) -> None:
        """Moves a full log to `.log.1`. Writers keep their descriptor, so a line written meanwhile can be lost."""
        if self._size() > MAX_BYTES:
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
