import email.policy
import socketserver
import threading
import time

import pytest

from agents.shop import mail
from tests.shop.client import INVOICED, running_shop


class SmtpDialogue(socketserver.StreamRequestHandler):
    def say(self, line):
        self.wfile.write(line.encode() + b"\r\n")

    def handle(self):
        self.say("220 ready")
        for line in self.rfile:
            verb = line[:4].upper()
            if verb == b"RCPT" and self.server.refusals:
                self.server.refusals -= 1
                self.say(f"451 not now for {line.decode().strip()}")
                continue
            if verb == b"DATA":
                self.say("354 go on")
                raw = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.append(email.message_from_bytes(raw, policy=email.policy.default))
            self.say("221 bye" if verb == b"QUIT" else "250 ok")


@pytest.fixture
def smtp(monkeypatch):
    monkeypatch.setattr(mail, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(mail, "RETRY_SECONDS", (0, 0))
    with socketserver.TCPServer(("127.0.0.1", 0), SmtpDialogue) as server:
        server.received, server.refusals = [], 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def resend(directory, smtp, until, scheme="smtp"):
    url = f"{scheme}://127.0.0.1:{smtp.server_address[1]}?from=billing@shop.test"
    with running_shop(directory, SHOP_SMTP_URL=url) as shop:
        for _ in range(2):
            shop.post(f"/orders/{INVOICED}/invoice/resend", {"email": "accounts@example.com"}, key="once")
        for _ in range(2000):
            [entry] = shop.read("/outbox")["mails"]
            if until(entry):
                return entry
            time.sleep(0.01)
    pytest.fail(f"the mail stayed at {entry}")


def test_without_smtp_a_resent_invoice_stays_in_the_outbox(shop):
    assert shop.write(INVOICED, "invoice/resend")["email"] == "customer-1@example.com"
    [entry] = shop.read("/outbox")["mails"]
    assert (entry["to"], entry["invoice_id"], entry["sent"]) == ("customer-1@example.com", "INV-5001", False)


@pytest.mark.parametrize("refusals", [0, 2])
def test_a_resent_invoice_arrives_once_with_its_page_attached(tmp_path, smtp, refusals):
    smtp.refusals = refusals
    entry = resend(tmp_path, smtp, until=lambda entry: entry["sent"])
    assert (entry["attempts"], entry["last_error"]) == (refusals + 1, None)
    [message] = smtp.received
    assert (message["From"], message["To"]) == ("billing@shop.test", "accounts@example.com")
    assert message["Subject"] == "Invoice / 发票 INV-5001"
    [attachment] = message.iter_attachments()
    assert attachment.get_filename() == "INV-5001.html"
    assert "无线耳机" in attachment.get_content()


def test_a_failure_is_recorded_without_the_address(tmp_path, smtp, caplog):
    smtp.refusals = 100
    entry = resend(tmp_path, smtp, until=lambda entry: entry["attempts"] == 3)
    assert (entry["sent"], entry["last_error"]) == (False, "SMTPRecipientsRefused")
    assert "was not sent" in caplog.text
    assert "accounts@" not in caplog.text


def test_nothing_is_sent_in_the_clear_when_the_server_lacks_starttls(tmp_path, smtp):
    entry = resend(tmp_path, smtp, until=lambda entry: entry["last_error"], scheme="smtp+starttls")
    assert (entry["last_error"], smtp.received) == ("SMTPNotSupportedError", [])
