"""`switchdesk audit`: the latest records as a table, or all of them as a file."""

import sys
from urllib.parse import urlencode

from router.cli.api import Api, printable
from router.cli.columns import in_columns
from router.records.audit import AuditRecord
from router.records.audit_index import Page

_AUDIT = "/v1/operator/audit"
_HEADING = ("TIME (UTC)", "ACTOR", "ACTION", "TOOL", "OUTCOME", "CUSTOMER", "DETAILS")


def show(api: Api, wanted: dict[str, str], limit: int) -> None:
    page = api.request(Page, "GET", f"{_AUDIT}?{urlencode(wanted | {'limit': str(limit)})}")
    if page.behind:
        print("The index is catching up, so the latest records may be missing.", file=sys.stderr)
    if not page.records:
        print("No audit record matches.")
        return
    lines = [_HEADING, *([" ".join(printable(cell).split()) for cell in _row(record)] for record in page.records)]
    print(in_columns(lines))
    if page.next:
        print("There are older records. Raise --limit, or export them all with --csv or --jsonl.", file=sys.stderr)


def export(api: Api, wanted: dict[str, str], form: str) -> None:
    for chunk in api.download(f"{_AUDIT}/export?{urlencode(wanted | {'format': form})}"):
        sys.stdout.buffer.write(printable(chunk.decode()).encode() if sys.stdout.isatty() else chunk)


def _row(record: AuditRecord) -> tuple[str, ...]:
    tool = record.tool and f"{record.specialist}.{record.tool} {record.tool_version}"
    details = " ".join(f"{name}={value}" for name, value in record.details.items())
    return f"{record.at:%Y-%m-%d %H:%M:%S}", record.actor, record.action, tool, record.outcome, record.customer, details
