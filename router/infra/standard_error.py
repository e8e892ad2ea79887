"""A standard error that drops what it cannot write.

On a full disk a log line would otherwise raise inside the very handler that was to keep a service going.
"""

import io
import sys
from typing import Any


class _Lossy(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def drop_unwritable_lines() -> None:
    if (real := sys.__stderr__) is not None and sys.stderr is real:
        stream = io.BufferedWriter(_Lossy(real.fileno(), "w", closefd=False))
        sys.stderr = io.TextIOWrapper(stream, real.encoding, "backslashreplace", line_buffering=True)
