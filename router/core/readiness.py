"""Asking a backend whether it can do its work, by its optional route `/readyz`."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Unready:
    title: str
    """Fit for anyone to read."""
    detail: str
    """For the operator: it may name addresses, and quote the system behind the backend."""


async def ask_backend(name: str, variables: Mapping[str, str], seconds: float) -> Unready | None:
    """What a 503 with a problem document says. Any other answer is no complaint, and no answer is an OSError."""
    import aiohttp

    url, token = variables[f"{name.upper()}_URL"].rstrip("/"), variables.get(f"{name.upper()}_TOKEN")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        async with (
            aiohttp.ClientSession(headers=headers, timeout=aiohttp.ClientTimeout(total=seconds)) as session,
            session.get(f"{url}/readyz", allow_redirects=False) as answer,
        ):
            if answer.status != 503 or answer.content_type != "application/problem+json":
                return None
            problem = await answer.json(content_type=None)
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise OSError(f"it gave no readable answer ({type(error).__name__})") from error
    fields = problem if isinstance(problem, dict) else {}
    title = str(fields.get("title") or "It gave no cause.")[:200]
    return Unready(title, str(fields.get("detail") or title)[:500])
