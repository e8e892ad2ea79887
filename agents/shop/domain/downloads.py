"""An invoice as one printable page in both languages, and the signed link to it.

Whoever holds a link can read that invoice until the link expires.
"""

import base64
import hmac
import json
import sqlite3
import time
from dataclasses import dataclass, field
from html import escape
from urllib.parse import quote

from .views import money

LIFETIME_HOURS = 24
_STYLE = """
body { font: 15px/1.5 system-ui, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif; color: #1c2024;
       background: #fff; max-width: 44rem; margin: 3rem auto; padding: 0 1.25rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; margin: 0; padding-bottom: .75rem; border-bottom: 2px solid }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .4rem 2rem; margin: 1.5rem 0 }
dd { margin: 0 }
dt, thead, small, footer { color: #59616b }
small { display: block; font-size: .9em }
table { width: 100%; border-collapse: collapse }
th, td { text-align: left; padding: .55rem 0; border-bottom: 1px solid #d9dde2; vertical-align: top }
tr > :last-child { text-align: right; white-space: nowrap; padding-left: 1rem; font-variant-numeric: tabular-nums }
tfoot { font-weight: bold }
footer { margin-top: 2rem; font-size: .85rem }
.void { color: #b3261e; border: 2px solid; padding: .5rem; text-align: center; font-weight: bold }
@media print { body { margin: 0; max-width: none } }
"""
_TITLE_TYPES = {"personal": "Personal / 个人", "company": "Company / 企业"}
_VAT_TYPES = {"ordinary": "Ordinary VAT / 增值税普通发票", "special": "Special VAT / 增值税专用发票"}

GONE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Link expired / 链接已失效</title>
<p>This link has expired or is incomplete. Ask customer service for a new one.</p>
<p lang="zh">链接已失效或不完整，请联系客服重新获取。</p></html>
"""


@dataclass(frozen=True)
class Links:
    base_url: str
    key: bytes = field(repr=False)

    def to(self, invoice_id: str) -> str:
        # Expiry is counted in whole hours, which keeps the link short and the same from one read to the next.
        last_hour = f"{_hour() + LIFETIME_HOURS:x}"
        return f"{self.base_url}/d/{quote(invoice_id, safe='')}/{last_hour}-{self._sign(invoice_id, last_hour)}"

    def admit(self, invoice_id: str, ticket: str) -> bool:
        last_hour, _, signature = ticket.partition("-")
        genuine = hmac.compare_digest(signature.encode(), self._sign(invoice_id, last_hour).encode())
        return genuine and _hour() <= int(last_hour, 16)

    def _sign(self, invoice_id: str, last_hour: str) -> str:
        digest = hmac.digest(self.key, f"{invoice_id}/{last_hour}".encode(), "sha256")
        return base64.b32encode(digest).decode().lower()[:20]


def _hour() -> int:
    return int(time.time()) // 3600


def render(invoice: sqlite3.Row) -> str:
    facts = {
        "Issued / 开票日期": invoice["issued_on"],
        "Order / 订单号": invoice["order_id"],
        "Kind / 发票类型": _VAT_TYPES[invoice["vat_type"]],
        "Title type / 抬头类型": _TITLE_TYPES[invoice["title_type"]],
        "Title / 发票抬头": invoice["title"],
        "Tax id / 税号": invoice["tax_id"],
    }
    details = "".join(f"<dt>{label}</dt><dd>{escape(value)}</dd>" for label, value in facts.items() if value)
    lines = "".join(_line(*line) for line in json.loads(invoice["lines"]))
    stamp = '<p class="void">VOID / 已作废</p>' if invoice["status"] == "void" else ""
    heading, currency = f"Invoice / 发票 {escape(invoice['id'])}", escape(invoice["currency"])
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{heading}</title>
<style>{_STYLE}</style>
</head>
<body>
<h1>{heading}</h1>{stamp}
<dl>{details}</dl>
<table>
<thead><tr><th>Item / 商品</th><th>Amount / 金额 ({currency})</th></tr></thead>
<tbody>{lines}</tbody>
<tfoot><tr><td>Total / 合计</td><td>{money(invoice["amount"])}</td></tr></tfoot>
</table>
<footer>Not registered with a tax authority. <span lang="zh">本单据未在税务机关登记。</span></footer>
</body>
</html>
"""


def _line(english: str, chinese: str, price: int) -> str:
    translated = chinese.replace("（", " (").replace("）", ")") != english
    second = f'<small lang="zh">{escape(chinese)}</small>' if translated else ""
    return f"<tr><td>{escape(english)}{second}</td><td>{money(price)}</td></tr>"
