"""The gateway's HTTP API, for one token, and the printing of what it answers."""

import getpass
import http.client
import json
import re
import secrets
import time
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit

from pydantic import BaseModel, ValidationError

from router.cli.attach import attached_settings, gateway_url, token_for
from router.core.conversation import Notice
from router.core.form import FormValue
from router.errors import SetupError
from router.gateway import shapes

Body = TypeVar("Body", bound=BaseModel)

WAIT_SECONDS = 25
_TIMEOUT_SECONDS = WAIT_SECONDS + 10
_ATTEMPTS = 5
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """What comes from the desk must not be able to drive the terminal."""
    return _CONTROL.sub("", text)


def in_columns(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


class Refused(SetupError):
    """The gateway would not take this request. The next one may fare better."""


class _Problem(BaseModel):
    detail: str


class Api:
    def __init__(self, url: str, token: str) -> None:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise SetupError(f"{url} is not a gateway's address. Write it like http://127.0.0.1:8000.")
        token = token.strip()
        if not (token.isascii() and token.isprintable()):
            raise SetupError("That is not a token. Get one with: switchdesk token CUSTOMER")
        self.url, self._token = url.rstrip("/"), token
        local = parts.hostname in ("127.0.0.1", "::1", "localhost")
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if local else None))

    def start_conversation(self) -> str:
        try:
            return self.request(shapes.Created, "POST", "/v1/conversations", attempts=1).id
        except Refused as error:
            raise SetupError(f"{self.url} would not start a conversation: {error}") from error

    def ask(self, conversation_id: str, text: str) -> shapes.Turn:
        """The finished turn."""
        return self._turn(f"/v1/conversations/{conversation_id}/turns", shapes.NewTurn.model_construct(text=text))

    def submit(self, conversation_id: str, form_id: str, values: dict[str, FormValue]) -> shapes.Turn:
        path = f"/v1/conversations/{conversation_id}/forms/{quote(form_id, safe='')}"
        return self._turn(path, shapes.NewValues.model_construct(values=values))

    def edit(self, proposal_id: str) -> shapes.Turn:
        return self._turn(f"/v1/proposals/{proposal_id}/edit")

    def _turn(self, path: str, body: BaseModel | None = None) -> shapes.Turn:
        turn = self.request(shapes.Turn, "POST", f"{path}?wait={WAIT_SECONDS}", body)
        while turn.status != "done":
            turn = self.request(shapes.Turn, "GET", f"/v1/turns/{turn.id}?wait={WAIT_SECONDS}")
        return turn

    def notices(self, conversation_id: str) -> list[Notice]:
        return self.request(shapes.Conversation, "GET", f"/v1/conversations/{conversation_id}").notices

    def download(self, path: str) -> Iterator[bytes]:
        """In pieces that end with a line."""
        request = self._authorised(path)
        try:
            with self._opener.open(request, timeout=600) as response:
                rest = b""
                while chunk := response.read(2**16):  # unlike reading lines, this raises if the answer is cut short
                    whole, newline, rest = (rest + chunk).rpartition(b"\n")
                    yield whole + newline
        except HTTPError as error:
            raise _refusal(error) from error
        except (OSError, http.client.HTTPException) as error:
            raise SetupError(f"The download from {self.url} failed, and is not whole: {error!r}") from error

    def follow_notices(self, conversation_id: str) -> Iterator[Notice]:
        """From the oldest event that is kept, until the stream ends."""
        request = self._authorised(f"/v1/conversations/{conversation_id}/events")
        with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as stream:
            for line in stream:
                whole = line.startswith(b"data: ") and line.endswith(b"\n")
                if whole and (event := json.loads(line[6:])).pop("type", None) == "notice":
                    yield Notice.model_validate(event)

    def request(
        self, shape: type[Body], method: str, path: str, body: BaseModel | None = None, attempts: int = _ATTEMPTS
    ) -> Body:
        """Attempts share one idempotency key, so a message is taken once even if the desk restarts under it."""
        headers = {"Content-Type": "application/json", "Idempotency-Key": secrets.token_hex(16)}
        sent = body.model_dump_json().encode() if body else None
        request = self._authorised(path, method, sent, headers)
        while True:
            attempts -= 1
            try:
                with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                    return shape.model_validate_json(response.read())
            except HTTPError as error:
                if error.code < 500 or not attempts:
                    raise _refusal(error) from error
            except ValidationError as error:
                raise SetupError(f"What answers at {self.url} is not a Switchdesk gateway of this release.") from error
            except (OSError, http.client.HTTPException) as error:
                if not attempts:
                    raise SetupError(
                        f"No desk is running at {self.url} ({getattr(error, 'reason', error)}). "
                        "Start one with `switchdesk up`, or give its --url."
                    ) from error
            time.sleep(1)

    def _authorised(
        self, path: str, method: str = "GET", body: bytes | None = None, headers: dict[str, str] | None = None
    ) -> urllib.request.Request:
        """The token does not follow a redirect."""
        request = urllib.request.Request(self.url + path, body, headers or {}, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        return request


def as_operator(url: str | None, token: str | None, data_dir: Path | None) -> Api:
    """Without a token, one is signed for the user who runs the command."""
    from router.gateway.auth import OPERATOR

    settings = attached_settings(None, data_dir)
    return Api(url or gateway_url(settings), token or token_for(settings, f"cli:{getpass.getuser()}", (OPERATOR,), 1))


def _refusal(error: HTTPError) -> Exception:
    try:
        detail = printable(_Problem.model_validate_json(error.read()).detail)
    except ValidationError:
        detail = f"HTTP {error.code} {error.reason}"
    if error.code == 401:
        return SetupError(f"{detail}\nGive the --data-dir of that desk, or a --token that it accepts.")
    return Refused(detail)
