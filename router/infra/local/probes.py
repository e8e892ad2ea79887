"""Waiting until a process that was just started answers."""

import asyncio
from contextlib import closing, suppress

_AGAIN_SECONDS = 0.05
_ANSWER_SECONDS = 5


async def until_answer(address: tuple[str, int], question: str, answer: str) -> None:
    """Asks on a new connection each time, for as long as it takes."""
    while True:
        with suppress(OSError, EOFError, asyncio.LimitOverrunError):
            async with asyncio.timeout(_ANSWER_SECONDS):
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
