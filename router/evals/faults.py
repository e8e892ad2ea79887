"""What stands between a desk and a backend during a run, and misbehaves as a case asks."""

import json
from collections.abc import Mapping
from fnmatch import fnmatchcase

from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from router.contract.cases import Fault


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
