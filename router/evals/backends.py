"""A workspace's backend, served from this process so that cases can reset it and make it fail."""

import json
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from unittest.mock import patch

import uvicorn
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from router.contract.loading import import_from
from router.errors import SetupError
from router.evals.cases import Fault
from router.settings import Settings, environment


class Mischief:
    """One desk's, for all its backends. A desk plays one case at a time."""

    def __init__(self) -> None:
        self.faults: Mapping[str, Fault] = {}
        self.plant: Mapping[str, str] = {}
        self.struck: set[str] = set()
        """The faults and plants that have come up."""
        self._keys: set[bytes] = set()
        self._stale: set[bytes] = set()

    def next_case(self) -> None:
        self._stale |= self._keys
        self.faults, self.plant, self.struck, self._keys = {}, {}, set(), set()

    def around(self, app: ASGIApp) -> ASGIApp:
        async def serve(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] != "http":
                return await app(scope, receive, send)
            if key := dict(scope["headers"]).get(b"idempotency-key"):
                if key in self._stale:  # the desk is repeating an earlier case's write, whose data is gone
                    return await JSONResponse({}, 410)(scope, receive, send)
                self._keys.add(key)
            match self._fault(f"{scope['method']} {scope['path']}"):
                case None:
                    await app(scope, receive, self._planting(send) if self.plant else send)
                case "timeout":
                    while (await receive())["type"] != "http.disconnect":
                        pass
                case "lost":
                    await app(scope, receive, _nowhere)
                    await _break_off(send)
                case "drop":
                    await _break_off(send)
                case "garbage":
                    await Response("<html>Back soon</html>")(scope, receive, send)
                case status:
                    await JSONResponse({}, status)(scope, receive, send)

        return serve

    def _fault(self, request: str) -> Fault | None:
        for pattern, fault in self.faults.items():
            if fnmatchcase(request, pattern):
                self.struck.add(pattern)
                return fault
        return None

    def _planting(self, send: Send) -> Send:
        body = bytearray()

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = [pair for pair in message.get("headers", ()) if pair[0] != b"content-length"]
                return await send({**message, "headers": headers})
            body.extend(message.get("body", b""))
            if not message.get("more_body"):
                await send({"type": "http.response.body", "body": self._planted(bytes(body))})

        return sending

    def _planted(self, body: bytes) -> bytes:
        for old, new in self.plant.items():
            for spelt in {_in_json(old, escaped=True), _in_json(old, escaped=False)}:
                if spelt in body:
                    self.struck.add(old)
                    body = body.replace(spelt, _in_json(new, escaped=True))
                    break
        return body


def _in_json(text: str, *, escaped: bool) -> bytes:
    return json.dumps(text, ensure_ascii=escaped)[1:-1].encode()


async def _nowhere(_: Message) -> None:
    pass


async def _break_off(send: Send) -> None:
    """The server closes a connection whose answer is left unfinished."""
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"2")]})


@dataclass(frozen=True)
class Hosted:
    name: str
    url: str
    token: str
    data_dir: Path
    workspace: Path
    hooks: str

    @property
    def variables(self) -> dict[str, str]:
        made = {"URL": self.url, "TOKEN": self.token, "DATA_DIR": str(self.data_dir)}
        return {f"{self.name.upper()}_{what}": value for what, value in made.items()}

    def hook(self, name: str, *arguments: str) -> Any:
        try:
            return import_from(self.workspace, f"{self.hooks}:{name}")(self.data_dir, *arguments)
        except Exception as error:
            raise SetupError(f"{self.hooks}.{name}({', '.join(arguments)}) failed: {error}") from error


@contextmanager
def hosting(
    name: str, settings: Settings, directory: Path, mischief: Mischief, variables: Mapping[str, str]
) -> Iterator[Hosted]:
    """The app sees `variables` and its own three while it starts, so two must not start at once."""
    backend, workspace = settings.backends[name], settings.workspace
    if backend.evals is None:
        raise SetupError(f"Cases need fresh data: give [backends.{name}] in switchdesk.toml its `evals` hooks.")
    directory.mkdir(parents=True)
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        hosted = Hosted(name, url, secrets.token_urlsafe(24), directory, workspace, backend.evals)
        with patch.dict(os.environ, {**variables, **hosted.variables}, clear=True):
            os.environ.update(environment(workspace))
            try:
                app = mischief.around(import_from(workspace, backend.app)())
            except Exception as error:
                raise SetupError(f"The backend `{name}` cannot start: {error}") from error
            quiet: dict[str, Any] = {"log_config": None, "log_level": "critical", "access_log": False}
            server = uvicorn.Server(uvicorn.Config(app, timeout_keep_alive=75, timeout_graceful_shutdown=1, **quiet))
            thread = threading.Thread(target=server.run, args=([listener],), name=name, daemon=True)
            thread.start()
            stack.callback(thread.join, 10)
            stack.callback(setattr, server, "should_exit", True)
            while not server.started:
                if not thread.is_alive():
                    raise SetupError(f"The backend `{name}` failed in its startup code.")
                time.sleep(0.01)
        yield hosted
