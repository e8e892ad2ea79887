from html.parser import HTMLParser

import pytest

from agents.shop.domain import downloads
from tests.shop.client import COMPANY, DELIVERED, INVOICED, PENDING


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def heading(invoice):
    return invoice["title_type"], invoice["title"], invoice["tax_id"], invoice["vat_type"]


def test_a_personal_invoice_is_made_out_to_the_customer_for_the_total(shop):
    assert shop.get(f"/orders/{DELIVERED}/invoice").json()["code"] == "no_invoice"
    done = shop.write(DELIVERED, "invoice", title_type="personal")
    invoice = shop.read(f"/orders/{DELIVERED}/invoice")
    assert (invoice["id"], invoice["amount"]) == (done["invoice_id"], "297.00")
    assert heading(invoice) == ("personal", "Demo Customer 1", None, "ordinary")


def test_a_tax_id_is_tidied_however_it_was_typed(shop):
    done = shop.write(DELIVERED, "invoice", **COMPANY | {"tax_id": "９１３１0000 ma1f-l0000x", "vat_type": "special"})
    assert heading(done) == ("company", COMPANY["title"], COMPANY["tax_id"], "special")


@pytest.mark.parametrize(
    ("order", "action", "body", "code"),
    [
        (DELIVERED, "invoice", COMPANY | {"title": " "}, "title_required"),
        (DELIVERED, "invoice", COMPANY | {"tax_id": None}, "tax_id_required"),
        (DELIVERED, "invoice", COMPANY | {"tax_id": "1" * 14}, "invalid_tax_id"),
        (DELIVERED, "invoice", COMPANY | {"tax_id": "1" * 21}, "invalid_tax_id"),
        (DELIVERED, "invoice", {"title_type": "personal", "vat_type": "special"}, "special_vat_needs_company"),
        (INVOICED, "invoice", COMPANY, "invoice_exists"),
        (DELIVERED, "invoice/reissue", COMPANY, "no_invoice"),
        (INVOICED, "invoice/reissue", {}, "nothing_to_change"),
        (INVOICED, "invoice/reissue", {"title_type": "company", "title": "Example Ltd"}, "tax_id_required"),
        (DELIVERED, "invoice/resend", {}, "no_invoice"),
        (INVOICED, "invoice/resend", {"email": "nobody"}, "invalid_email"),
        (INVOICED, "invoice/resend", {"email": "a@example.com\r\nBcc: b@example.com"}, "invalid_email"),
    ],
)
def test_an_impossible_request_is_refused(shop, order, action, body, code):
    assert shop.refusal(order, action, **body) == code


def test_reissuing_voids_the_old_invoice_and_leaves_it_unedited(shop):
    old = shop.read("/invoices/INV-5001")
    done = shop.write(INVOICED, "invoice/reissue", **COMPANY)
    assert (done["old_invoice_id"], done["invoice_id"]) == ("INV-5001", "INV-5002")
    voided = shop.read("/invoices/INV-5001")
    assert (voided["status"], heading(voided)) == ("void", heading(old))
    assert [invoice["id"] for invoice in shop.read("/invoices")["invoices"]] == ["INV-5002"]
    assert "VOID" in shop.http.get(old["download_url"]).text
    assert "VOID" not in shop.http.get(done["download_url"]).text


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"title": "Renamed Ltd"}, ("company", "Renamed Ltd", COMPANY["tax_id"], "special")),
        ({"tax_id": "1" * 15}, ("company", COMPANY["title"], "1" * 15, "special")),
        ({"title_type": "personal"}, ("personal", "Demo Customer 1", None, "ordinary")),
    ],
)
def test_reissuing_keeps_what_was_not_mentioned_and_still_applies(shop, change, expected):
    shop.write(DELIVERED, "invoice", **COMPANY, vat_type="special")
    assert heading(shop.write(DELIVERED, "invoice/reissue", **change)) == expected


def test_cancelling_an_order_voids_its_invoice_for_good(shop):
    done = shop.write(PENDING, "invoice", **COMPANY)
    shop.write(PENDING, "cancel")
    assert shop.read(f"/invoices/{done['invoice_id']}")["status"] == "void"
    assert shop.refusal(PENDING, "invoice", **COMPANY) == "already_cancelled"


def test_changing_items_reissues_the_invoice_for_the_new_total(shop):
    old = shop.write(PENDING, "invoice", **COMPANY)
    shop.write(PENDING, "items", item_ids=["IT-2101"], new_item_ids=["IT-2103"])
    new = shop.read(f"/orders/{PENDING}/invoice")
    assert (new["amount"], heading(new)) == ("239.00", heading(old))
    assert shop.read(f"/invoices/{old['invoice_id']}")["status"] == "void"


def test_a_link_needs_no_credential_and_expires_after_a_day(shop, monkeypatch):
    monkeypatch.setattr(downloads, "_hour", lambda: 500_000)
    url = shop.read("/invoices/INV-5001")["download_url"]
    monkeypatch.setattr(downloads, "_hour", lambda: 500_024)
    assert {"Wireless headphones (black)", "699.00"} <= set(Page(shop.http.get(url).text).texts)
    monkeypatch.setattr(downloads, "_hour", lambda: 500_025)
    assert shop.http.get(url).status_code == 404


def test_an_altered_link_shows_nothing(shop):
    other = shop.write(DELIVERED, "invoice", **COMPANY)["invoice_id"]
    hour, signature = shop.read("/invoices/INV-5001")["download_url"].rpartition("/")[2].split("-")
    altered = [
        f"{other}/{hour}-{signature}",
        f"INV-9999/{hour}-{signature}",
        f"INV-5001/f{hour}-{signature}",
        f"INV-5001/{hour}-{signature[:-1]}",
        f"INV-5001/{hour}",
        "INV-5001/发票-发票",
    ]
    answers = [shop.http.get(f"/d/{path}") for path in altered]
    assert {answer.status_code for answer in answers} == {404}
    assert len({answer.text for answer in answers}) == 1


def test_a_title_with_markup_stays_text(shop):
    title = '</dd><script>alert("1")</script> R&amp;D <b>'
    page = shop.http.get(shop.write(DELIVERED, "invoice", **COMPANY | {"title": title})["download_url"])
    assert title in Page(page.text).texts
    assert not {"script", "b"} & set(Page(page.text).tags)
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
