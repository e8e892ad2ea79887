"""Keeping a replay off the network. It catches a Python skill's own client, and is no sandbox."""

import sys

_WAYS_OUT = frozenset(
    ("socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo", "subprocess.Popen", "os.system")
)


def seal() -> None:
    """It lasts as long as the process."""

    def refuse(event: str, _: tuple[object, ...]) -> None:
        if event in _WAYS_OUT:
            raise PermissionError(f"a replay may not use {event}")

    sys.addaudithook(refuse)
