"""A loopback server between the connector and Medusa. It records their exchanges, replays them, or breaks them."""

import json
import re
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

from agents.connectors import medusa
from agents.connectors.medusa.records import ORDER_FIELDS

_SOURCE = "".join(path.read_text("utf-8") for path in Path(medusa.__file__).parent.glob("*.py"))
_NAMED = set(re.findall(r"\w+", _SOURCE)) - {"item", "summary", "subtotal", "order_preview"}
_WRITE_ID = re.compile(r"\b[0-9a-f]{32}\b")


def pruned(value):
    """Drop every field that the connector's source does not name, which is most of an answer."""
    if isinstance(value, dict):
        return {key: pruned(each) for key, each in value.items() if key in _NAMED}
    return [pruned(each) for each in value] if isinstance(value, list) else value


class Wire:
    """With `upstream` it forwards and fills `exchanges`. Without, it expects just those requests, in that order.

    `before` may give an answer in Medusa's place. `after` runs once Medusa has answered, and may return True to
    lose that answer. Both take the method and the path.
    """

    def __init__(self, upstream=None, exchanges=()):
        self.upstream, self.exchanges, self.unexpected = upstream, list(exchanges), []
        self.before = self.after = lambda method, path: None
        self._write_ids = []
        wire = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                path = self.path.partition("?")[0]
                status, answer = wire.before(self.command, path) or wire._exchange(self, body)
                if wire.after(self.command, path):
                    return
                content = json.dumps(answer).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_DELETE = answer

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _exchange(self, handler, body):
        target = unquote(handler.path).replace(ORDER_FIELDS, "ORDER_FIELDS")
        asked = self._with_names(f"{handler.command} {target} {body}".strip())
        if self.upstream is None:
            if not self.exchanges or self.exchanges[0][0] != asked:
                self.unexpected.append(asked)
                return 400, {"message": "This request was not recorded here."}
            _, status, answer = self.exchanges.pop(0)
            text = re.sub(r"WRITE-(\d+)", lambda found: self._write_ids[int(found[1])], json.dumps(answer))
            return status, json.loads(text)
        headers = {"Authorization": handler.headers["Authorization"], "Content-Type": "application/json"}
        url = self.upstream + handler.path
        try:
            reply = urllib.request.urlopen(
                urllib.request.Request(url, body.encode() or None, headers, method=handler.command), timeout=120
            )
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            status, answer = reply.status, json.load(reply)
        self.exchanges.append([asked, status, json.loads(self._with_names(json.dumps(pruned(answer))))])
        return status, answer

    def _with_names(self, text):
        """A write's id is new on every run, so a recording holds its place in the run instead."""

        def name(found):
            if found[0] not in self._write_ids:
                self._write_ids.append(found[0])
            return f"WRITE-{self._write_ids.index(found[0])}"

        return _WRITE_ID.sub(name, text)
