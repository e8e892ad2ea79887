"""Accepting connections while the event loop is busy."""

import socket

_AT_ONCE = 32


def copies_of(listener: socket.socket) -> list[socket.socket]:
    """The listener and its duplicates, for uvicorn, which closes them.

    uvloop accepts one connection a socket in each pass of the loop. Under load a pass is long, so with one socket
    new clients would wait for seconds in the kernel's queue, where nothing can refuse them.
    """
    return [listener, *(listener.dup() for _ in range(_AT_ONCE - 1))]
