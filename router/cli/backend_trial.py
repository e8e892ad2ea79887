"""Trying each backend for `doctor`, whether or not a desk is running."""

import asyncio
import os
import secrets
import socket
from tempfile import TemporaryDirectory

import uvicorn

from router.contract.loading import import_from
from router.core.readiness import Unready, ask_backend
from router.settings import Settings, given_variables
from router.up.servers import LOOPBACK

_SECONDS = 30


async def backend_problems(settings: Settings) -> list[str]:
    problems = []
    variables = given_variables(settings.workspace)
    for name in settings.backends:
        try:
            if f"{name.upper()}_URL" in variables:
                unready = await ask_backend(name, variables, _SECONDS)
            else:
                unready = await _ask_a_copy(name, settings, variables)
        except Exception as error:  # the backend is the workspace's own code, and may raise anything
            problems.append(f"The backend `{name}` cannot be used: {error}")
        else:
            problems += [f"The backend `{name}` is not ready: {unready.detail}"] if unready else []
    return problems


async def _ask_a_copy(name: str, settings: Settings, variables: dict[str, str]) -> Unready | None:
    """The copy has today's `.env` and an empty data directory, so it disturbs none that `up` runs."""
    before = dict(os.environ)
    with TemporaryDirectory() as scratch, socket.create_server((LOOPBACK, 0)) as listener:
        variables = variables | {
            f"{name.upper()}_URL": f"http://{LOOPBACK}:{listener.getsockname()[1]}",
            f"{name.upper()}_TOKEN": secrets.token_hex(16),
            f"{name.upper()}_DATA_DIR": scratch,
        }
        os.environ.update(variables)
        try:
            app = import_from(settings.workspace, settings.backends[name].app)()
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
            serving = asyncio.create_task(server.serve([listener]))
            try:
                return await ask_backend(name, variables, _SECONDS)
            finally:
                server.should_exit = True
                await serving
        finally:
            for variable in variables.keys() - before.keys():
                del os.environ[variable]
            os.environ.update(before)
