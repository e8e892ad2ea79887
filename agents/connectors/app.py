"""The ASGI application that serves the reference shop's API in front of a connector."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from fastapi import FastAPI, Request, Response

from ..shop.api.access import RequireCredential, problem_response
from ..shop.api.errors import ERRORS, answer_error
from ..shop.domain.refusals import Problem
from ..shop.domain.returns_policy import ReturnsPolicy
from ..shop.settings import SettingsError, required
from . import routes
from .client import UnknownOutcome
from .connector import Connector
from .write_log import WriteLog
from .writing import Writer

SETTLE_EVERY_SECONDS = 60


def build_app(connector: Connector, environment: Mapping[str, str]) -> FastAPI:
    """It reads SHOP_TOKEN, SHOP_DATA_DIR and the return policy's variables."""
    token = required(environment, "SHOP_TOKEN", "the credential that the desk presents to the connector")
    data_dir = required(environment, "SHOP_DATA_DIR", "the directory that holds connector.sqlite")
    try:
        policy = ReturnsPolicy.from_environment(environment)
    except ValueError as error:
        raise SettingsError(str(error)) from None
    write_log = WriteLog(Path(data_dir) / "connector.sqlite")
    writer = Writer(connector, write_log, policy)

    async def keep_settling() -> None:
        while True:
            await writer.settle()
            await asyncio.sleep(SETTLE_EVERY_SECONDS)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        settling = asyncio.create_task(keep_settling())
        with closing(write_log):
            try:
                yield
            finally:
                settling.cancel()
                with suppress(asyncio.CancelledError):
                    await settling
                await connector.close()

    app = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        exception_handlers={**dict.fromkeys(ERRORS, answer_error), UnknownOutcome: _answer_unknown},
    )
    app.state.shop = routes.Shop(connector, writer, policy)
    app.add_middleware(RequireCredential, token=token)
    app.include_router(routes.router)
    return app


async def _answer_unknown(_: Request, error: Exception) -> Response:
    title = "The write may or may not have been made. Repeat it with the same Idempotency-Key."
    return problem_response(Problem(title=title, status=502, code="outcome_unknown", detail=str(error)))
