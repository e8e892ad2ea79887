"""Delivering the outbox by SMTP, away from any request.

Delivery is at least once: a mail goes out again if the shop dies between sending it and noting that it has.
"""

import asyncio
import logging
import sqlite3
import time
from email.message import EmailMessage

from router import Smtp

from .data.database import Database
from .domain import downloads

POLL_SECONDS = 0.5
RETRY_SECONDS = (1, 5, 30, 120, 600, 3600, 4 * 3600, 12 * 3600)
# While one process is sending a mail, others on the same file leave it alone for this long.
LEASE_SECONDS = 120

_DUE = """
    SELECT m.seq AS mail, m.recipient, m.attempts, i.* FROM outbox m JOIN invoices i ON i.id = m.invoice_id
    WHERE m.due_at <= ? ORDER BY m.due_at LIMIT 1
"""

log = logging.getLogger(__name__)


async def deliver_forever(database: Database, smtp: Smtp) -> None:
    while True:
        try:
            while database.reader.execute(_DUE, (time.time(),)).fetchall():
                await _deliver_next(database, smtp)
        except Exception:
            log.exception("The outbox could not be read or updated.")
        await asyncio.sleep(POLL_SECONDS)


async def _deliver_next(database: Database, smtp: Smtp) -> None:
    mail = await database.write(_lease)
    if mail is None:
        return
    failure, due_at = None, None
    try:
        await asyncio.to_thread(smtp.send_message, _compose(mail), mail["recipient"])
    except (OSError, ValueError) as error:
        failure = type(error).__name__  # the server's own words may quote the address
        log.warning("Mail %s was not sent: %s.", mail["mail"], failure)
        if mail["attempts"] < len(RETRY_SECONDS):
            due_at = time.time() + RETRY_SECONDS[mail["attempts"]]
    outcome = (failure is None, failure, due_at, mail["mail"])
    await database.write(
        lambda db: db.execute("UPDATE outbox SET sent = ?, last_error = ?, due_at = ? WHERE seq = ?", outcome).rowcount
    )


def _lease(db: sqlite3.Connection) -> sqlite3.Row | None:
    now = time.time()
    mail: sqlite3.Row | None = db.execute(_DUE, (now,)).fetchone()
    if mail is not None:
        db.execute(
            "UPDATE outbox SET attempts = attempts + 1, due_at = ? WHERE seq = ?", (now + LEASE_SECONDS, mail["mail"])
        )
    return mail


def _compose(mail: sqlite3.Row) -> EmailMessage:
    invoice_id, order_id = mail["id"], mail["order_id"]
    message = EmailMessage()
    message["To"] = mail["recipient"]
    message["Subject"] = f"Invoice / 发票 {invoice_id}"
    message.set_content(
        f"Invoice {invoice_id} for order {order_id} is attached.\n\n订单 {order_id} 的发票 {invoice_id} 见附件。\n",
        cte="base64",
    )
    message.add_attachment(downloads.render(mail), subtype="html", filename=f"{invoice_id}.html", cte="base64")
    return message
