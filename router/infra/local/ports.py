"""Listening sockets and free ports."""

import errno
import ipaddress
import socket
from collections.abc import Iterable
from contextlib import ExitStack, suppress

from router.errors import SetupError

LOOPBACK = "127.0.0.1"
_BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} on {host} is already in use. Stop what is using it, or give another --port "
                "(0 picks a free one)."
            ) from error
        raise SetupError(f"Cannot listen on {host} port {port}: {error}. Give another --host or --port.") from error


def listen_again(host: str, remembered: int) -> socket.socket:
    """On the remembered port if it is still free, else on any."""
    with suppress(SetupError):
        return listen(host, remembered)
    return listen(host, 0)


def free_ports(names: Iterable[str], remembered: dict[str, int]) -> dict[str, int]:
    """A different loopback port for each name."""
    with ExitStack() as held:
        return {
            name: held.enter_context(listen_again(LOOPBACK, remembered.get(name, 0))).getsockname()[1] for name in names
        }


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> tuple[str, int]:
    """Where a client on this machine reaches it."""
    host, port = listener.getsockname()[:2]
    return {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host), port


def url_of(listener: socket.socket) -> str:
    host, port = address_of(listener)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
