"""A whole desk that leaves nothing behind, for tests, replays, evals and benchmarks."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import jwt
from dotenv import dotenv_values

from router.errors import SetupError
from router.settings import find_workspace
from router.up.data_dir import read_state

_START_SECONDS = 120
_ANSWER_SECONDS = 120
_OUTSIDE = ("nats_url", "redis_url", "jwks_url")
_STANDARD_CLAIMS = {  # its tokens are its own, whatever the workspace's sign-in calls these
    "SWITCHDESK_JWT_AUDIENCE_CLAIM": "aud",
    "SWITCHDESK_JWT_CUSTOMER_CLAIM": "sub",
    "SWITCHDESK_JWT_ROLES_CLAIM": "roles",
}
_SAVED_ADDRESSES = (
    "OPENAI_",
    "SWITCHDESK_MODEL",
    "SWITCHDESK_WEBHOOK",
    "SWITCHDESK_SMTP_URL",
    "SWITCHDESK_GUESTS",
    "SWITCHDESK_MEMORY__STORE",
    *(f"SWITCHDESK_{key.upper()}" for key in _OUTSIDE),
)


class ThrowawayDesk:
    """`switchdesk up` on a free port and a temporary data directory, for the length of a `with` block.

    It has its own NATS, Redis and `[backends]`, and no model, whatever this process's variables or the workspace's
    `.env` say: only `env` points it elsewhere. Any other address in a contract is called as it stands.
    A `data_dir` that is given is kept.
    """

    def __init__(
        self,
        workspace: Path | None = None,
        env: Mapping[str, str] | None = None,
        *,
        flags: Sequence[str] = (),
        data_dir: Path | None = None,
    ) -> None:
        self.workspace = find_workspace(workspace)
        self.env = _isolated(self.workspace) | dict(env or {})
        self.command = [sys.executable, "-P", "-m", "router.cli"]
        self.flags = [*flags, "--workspace", str(self.workspace)]
        self.url = ""
        self.process: subprocess.Popen[bytes] | None = None
        self._data_dir = data_dir and data_dir.resolve()
        self._temporary = data_dir is None
        self._running = ExitStack()

    @property
    def data_dir(self) -> Path:
        if self._data_dir is None:
            raise RuntimeError("a ThrowawayDesk has a data directory only inside its `with` block")
        return self._data_dir

    @property
    def environment(self) -> dict[str, str]:
        """What `up` made for its services, such as each backend's `NAME_URL`, `NAME_TOKEN` and `NAME_DATA_DIR`."""
        return read_state(self.data_dir).environment

    @property
    def console(self) -> Path:
        """The file that holds what `up` has printed."""
        return self.data_dir.with_name(f"{self.data_dir.name}.console")

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._temporary:
                self._data_dir = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="switchdesk-"))) / "data"
            self.start()
            stack.callback(self.stop)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def start(self, port: int = 0) -> None:
        """Returns when a turn can be served. After `stop`, it starts again on the same data."""
        self.data_dir.mkdir(parents=True, exist_ok=True)
        with self.console.open("w") as console:
            self.process = subprocess.Popen(
                [*self.command, "up", "--port", str(port), "--data-dir", str(self.data_dir), *self.flags],
                cwd=self.data_dir.parent,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=subprocess.STDOUT,
            )
        try:
            self.url = self._address(self.process)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(60)

    def token(self, customer: str, **claims: object) -> str:
        """Good for an hour. `roles=["operator"]` adds a claim, and None leaves one out."""
        made = self.environment
        standard = {
            "sub": customer,
            "iss": made["SWITCHDESK_JWT_ISSUER"],
            "aud": made["SWITCHDESK_JWT_AUDIENCE"],
            "exp": int(time.time()) + 3600,
        }
        kept = {name: value for name, value in (standard | claims).items() if value is not None}
        return jwt.encode(kept, made["SWITCHDESK_JWT_SECRET"])

    def request(self, token: str, method: str, path: str, body: object = None) -> Any:
        """The API's JSON answer. Raises `SetupError` if there is none, or it is an error."""
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=_ANSWER_SECONDS)) as connection:
            try:
                connection.request(method, path, None if body is None else json.dumps(body), headers)
                response = connection.getresponse()
                answer = response.read().decode()
            except (OSError, http.client.HTTPException) as error:
                raise SetupError(f"The desk did not answer {method} {path}: {error}") from error
        if response.status >= 400:
            raise SetupError(f"The desk answered {method} {path} with {response.status}: {answer}")
        return json.loads(answer)

    def _address(self, process: subprocess.Popen[bytes]) -> str:
        deadline = time.monotonic() + _START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if found := re.search(r"Chat at (http://[^\s/]+)\S*\n", self.console.read_text("utf-8", "replace")):
                return found[1]
            time.sleep(0.05)
        what = f"was not ready in {_START_SECONDS} seconds" if process.returncode is None else "exited"
        raise SetupError(f"`switchdesk up` {what}:\n{self.console.read_text('utf-8', 'replace')}")


def _isolated(workspace: Path) -> dict[str, str]:
    path = workspace / "switchdesk.toml"
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
        saved = dotenv_values(workspace / ".env", encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise SetupError(f"{path} (or .env beside it) cannot be read: {error}") from error
    if key := next((key for key in _OUTSIDE if key in settings), None):
        raise SetupError(f"A throwaway desk would use the {key} of {path}. Move it to SWITCHDESK_{key.upper()}.")
    backends = tuple(f"{name.upper()}_" for name in settings.get("backends", ()))
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("SWITCHDESK_", "OPENAI_", *backends))}
    # A variable that is empty counts as unset, and hides its namesake in `.env`.
    return kept | _STANDARD_CLAIMS | {name: "" for name in saved if name.startswith((*_SAVED_ADDRESSES, *backends))}
