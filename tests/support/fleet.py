"""Small specialists on a backend that can be slowed or held, and replicas of them started by hand."""

import json
import subprocess
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.desk import RunningDesk, eventually

_CONTRACT = """\
contract: 1
name: {name}
version: {version}
traffic: {traffic}
description: The {name}.
tools:
  get_hours:
    version: 1.0.0
    description: The opening hours.
    permission: read
    timeout: 60
    http: {{method: GET, url: "${{SITE_URL}}/{name}/hours"}}
    returns: [answer]
  get_price:
    version: 1.0.0
    description: The price.
    permission: read
    rate_limit: {{calls: 4, seconds: 3600}}
    http: {{method: GET, url: "${{SITE_URL}}/{name}/price"}}
    returns: [answer]
  book:
    version: {book_version}
    description: Book a visit.
    permission: write
    idempotent: {idempotent}
    http: {{method: POST, url: "${{SITE_URL}}/{name}/bookings"}}
    returns: [answer]
    confirm: Book the {name}?
intents:
  hours:
    examples: [when does the {name} open, {name} opening hours, is the {name} open today, {name} closing time]
    tool: get_hours
    reply: "{name} {version} opens"
  price:
    examples: [what does the {name} charge, {name} prices, how much is the {name}, {name} price list]
    tool: get_price
    reply: "{name} {version} charges"
  book:
    examples: [book the {name}, reserve a {name} visit, make a {name} booking, book me into the {name}]
    tool: book
    reply: "{name} {version} booked"
"""


class Site(ThreadingHTTPServer):
    """It does not honour Idempotency-Key, so `writes` shows every write that was repeated."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.delays = defaultdict(float)
        self.paths, self.writes, self.gates = [], [], {}

    @contextmanager
    def holding(self, path):
        """Requests for it that arrive in the block are answered after it. Yields a way to count them."""
        gate = self.gates[path] = threading.Event()
        before = self.paths.count(path)
        try:
            yield lambda: self.paths.count(path) - before
        finally:
            self.gates.pop(path, None)
            gate.set()

    def handle_error(self, *_):
        """A replica was killed while it waited."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self):
        gate = self.server.gates.get(self.path)
        self.server.paths.append(self.path)
        if gate:
            gate.wait()
        time.sleep(self.server.delays[self.path])
        body = b'{"answer": "yes"}'
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.writes.append(self.headers["Idempotency-Key"])
        self.do_GET()

    def log_message(self, *_):
        pass


class Fleet:
    """`up` serves the bakery. The garage's files are outside contracts/, so nothing restarts its replicas."""

    def __init__(self, directory, slots, flags=()):
        self.directory, self.site, self.replicas = directory, Site(), []
        (directory / "contracts").mkdir()
        self.write("contracts/bakery.yaml", "bakery")
        env = {"SITE_URL": f"http://127.0.0.1:{self.site.server_port}", "SWITCHDESK_SLOTS": str(slots)}
        self.desk = RunningDesk(directory / "data", directory, env, flags=flags)

    def __enter__(self):
        with ExitStack() as stack:
            stack.enter_context(self.site)
            threading.Thread(target=self.site.serve_forever, daemon=True).start()
            stack.callback(self.site.shutdown)
            stack.enter_context(self.desk)
            stack.callback(self.kill_replicas)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def write(self, file, name, version="1.0.0", traffic="null", book_version="1.0.0", idempotent="false"):
        keys = {"version": version, "traffic": traffic, "book_version": book_version, "idempotent": idempotent}
        path, text = self.directory / file, _CONTRACT.format(name=name, **keys)
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
        return path

    def garage(self, version, **keys):
        """One more replica. It has connected when this returns."""
        path = self.write(f"garage-{version}.yaml", "garage", version, **keys)
        log = self.directory / f"replica-{len(self.replicas)}.log"
        with log.open("w") as output:
            replica = subprocess.Popen(self._command("serve", str(path)), env=self.desk.env, stderr=output)
        self.replicas.append(replica)
        eventually(lambda: '"serving"' in log.read_text() or replica.poll() is not None)
        assert replica.poll() is None, log.read_text()
        return replica

    def kill_replicas(self):
        for replica in self.replicas:
            replica.kill()
            replica.wait()

    def ask(self, name):
        """In a new conversation."""
        return self.desk.customer().say(f"when does the {name} open")["reply"]

    def await_garage(self, version):
        eventually(lambda: self.ask("garage") == f"garage {version} opens")

    def status(self, *flags):
        return subprocess.check_output(self._command("status", *flags), env=self.desk.env, text=True)

    def versions(self, name):
        specialists = json.loads(self.status("--json"))["specialists"]
        return {v["version"]: v for s in specialists if s["name"] == name for v in s["versions"]}

    def _command(self, *words):
        return [*self.desk.command, *words, "--data-dir", str(self.desk.data_dir)]


class Visitors:
    """Customers who keep asking the garage for its hours, booking it and confirming, while the block runs."""

    def __init__(self, fleet, count):
        self._desk, self._done = fleet.desk, threading.Event()
        self._threads = [threading.Thread(target=self._visit, args=(f"visitor-{n}",)) for n in range(count)]
        self.replies, self.failures, self.confirmed, self.seconds = [], [], [], []

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        for thread in self._threads:
            thread.join()

    def bookings(self):
        """By the version that made them."""
        return Counter(reply.split()[1] for reply in list(self.replies) if reply.endswith(" booked"))

    def _visit(self, name):
        while not self._done.is_set():
            customer = self._desk.customer(name)
            try:
                self._turn(" opens", customer.say, "when does the garage open")
                (proposal,) = self._turn("Book the garage?", customer.say, "book the garage")["proposals"]
                self.confirmed.append(proposal["id"])
                self._turn(" booked", customer.confirm, proposal)
            except Exception as error:
                self.failures.append(repr(error))
            customer.http.close()

    def _turn(self, expected, send, what):
        started = time.monotonic()
        turn = send(what)
        self.seconds.append(time.monotonic() - started)
        self.replies.append(turn["reply"])
        assert expected in turn["reply"], turn["reply"]
        return turn


def replace_one_by_one(fleet, old, version, settled, **keys):
    """A rolling upgrade: start a new replica, wait for `settled`, send an old one SIGTERM, and so on."""
    new = []
    for replica in old:
        new.append(fleet.garage(version, **keys))
        settled()
        replica.terminate()
        assert replica.wait(60) == 0
    return new
