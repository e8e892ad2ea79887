"""How a service shows `up` that its event loop still turns: a byte down a pipe, which needs no disk and no server."""

import os
from contextlib import suppress

PULSE_VARIABLE = "UP_PULSE_DESCRIPTOR"
PULSE_SECONDS = 1


class Pulse:
    """It does nothing in a process that `up` did not start."""

    def __init__(self) -> None:
        given = os.environ.pop(PULSE_VARIABLE, None)
        self._descriptor = int(given) if given else None
        if self._descriptor is not None:
            os.set_inheritable(self._descriptor, False)
            os.set_blocking(self._descriptor, False)

    async def beat(self) -> None:
        if self._descriptor is not None:
            with suppress(OSError):
                os.write(self._descriptor, b".")
