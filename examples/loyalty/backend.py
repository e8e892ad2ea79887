"""A stand-in for a shop's loyalty service, on loopback: python3 backend.py [PORT]

Every customer starts with 1,000 points. It keeps them in memory and trusts its caller.
"""

import json
import secrets
import sys
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock


class Loyalty(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/points":
            return self.answer(404, {"code": "not_found"})
        self.answer(200, {"points": self.server.points[self.headers["X-Customer-Id"]]})

    def do_POST(self):
        if self.path != "/redemptions":
            return self.answer(404, {"code": "not_found"})
        try:
            points = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["points"]
        except (ValueError, KeyError, TypeError):
            points = None
        customer, key = self.headers["X-Customer-Id"], self.headers["Idempotency-Key"]
        if type(points) is not int or points < 1 or not key:
            return self.answer(400, {"code": "bad_request"})
        with self.server.lock:
            if (customer, key) not in self.server.vouchers:  # a repeated key gets the first answer again
                if points > self.server.points[customer]:
                    return self.answer(409, {"code": "not_enough_points"})
                self.server.points[customer] -= points
                self.server.vouchers[customer, key] = f"V-{secrets.token_hex(3).upper()}"
        self.answer(200, {"voucher": self.server.vouchers[customer, key]})

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    try:
        server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8200), Loyalty)
    except (OSError, ValueError, OverflowError) as error:
        sys.exit(f"Cannot listen: {error}. Give a free port.")
    server.points, server.vouchers, server.lock = defaultdict(lambda: 1000), {}, Lock()
    print(f"Loyalty backend at http://127.0.0.1:{server.server_port}", flush=True)
    try:
        server.serve_forever()
    except KeyboardInterrupt:
        server.server_close()
