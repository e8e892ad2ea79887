"""`switchdesk unsure`: the messages to review, as a file that a contract can load as examples."""

import csv
import io
import sys
from collections.abc import Sequence

from router.cli.api import Api, printable
from router.contract.examples import as_cell
from router.gateway.routes.records import UnsureMessages
from router.store.feedback import UnsureMessage


def export(api: Api, limit: int, *, as_jsonl: bool) -> None:
    doubts = api.request(UnsureMessages, "GET", f"/v1/operator/unsure?limit={limit}").messages
    doubts = [doubt.model_copy(update={"text": printable(doubt.text)}) for doubt in doubts]
    content = "".join(f"{doubt.model_dump_json()}\n" for doubt in doubts) if as_jsonl else as_csv(doubts)
    sys.stdout.buffer.write(content.encode())


def as_csv(doubts: Sequence[UnsureMessage]) -> str:
    """Excel needs the byte order mark to read Chinese. Quotes keep a text whole where `;` divides cells."""
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_ALL)
    writer.writerow(UnsureMessage.model_fields)
    writer.writerows(map(as_cell, doubt.model_dump(mode="json").values()) for doubt in doubts)
    return f"\ufeff{table.getvalue()}"
