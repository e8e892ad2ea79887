"""A workspace's backend, served from this process so that cases can reset it and make it fail."""

import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import uvicorn

from router.errors import SetupError
from router.evals.faults import Mischief
from router.settings import Settings, environment
from router.tools.python import import_from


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
