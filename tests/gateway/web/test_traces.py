import asyncio
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from playwright.async_api import expect

from router.evals.loading import load_cases
from router.evals.running import run_against
from tests.gateway.web.chat_page import PHONE, overflowing
from tests.support.desk import eventually
from tests.support.traces import trace_of

pytestmark = pytest.mark.asyncio(loop_scope="session")

ASKED, FINE = "Where is my order SO-10086? <b>", "Where is my order SO-10088? <i>"


async def test_a_404_is_found_by_search_shown_in_its_trace_and_becomes_a_failing_case(writable_desk, visit, tmp_path):
    desk, customer = writable_desk, writable_desk.customer()
    with closing(sqlite3.connect(Path(desk.environment["SHOP_DATA_DIR"]) / "shop.sqlite")) as shop, shop:
        shop.execute("UPDATE orders SET customer_id = 'customer-2' WHERE id = 'SO-10086'")
    turn = customer.say(ASKED)
    trace_of(desk, desk.customer().say(FINE))
    page = await visit(f"{desk.url}/console#token={desk.token('olive', roles=['operator'])}")

    await page.get_by_role("link", name="Traces").click()
    await expect(page.get_by_role("link", name=FINE).first).to_be_visible()
    await page.get_by_label("Error").fill("404")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("row").nth(1)).to_contain_text("orders.get_order 404")
    await expect(page.get_by_role("link", name=FINE)).to_have_count(0)
    await page.get_by_role("link", name=ASKED).click()

    await expect(page.locator(".findings")).to_contain_text("orders.get_order got HTTP 404")
    await expect(page.locator(".exchange p")).to_have_text([ASKED, turn["reply"]])
    await expect(page.locator(".span-details")).to_contain_text('"order_id": "SO-10086"')
    await page.locator(".spans [aria-current]").press("ArrowUp")
    await expect(page.locator("#span-title")).to_have_text("specialist orders")
    await page.get_by_role("button", name="Replay").click()
    await expect(page.locator(".replay")).to_contain_text("Today's code does the same")
    await page.set_viewport_size(PHONE["viewport"])
    assert not await overflowing(page)

    async with page.expect_download(timeout=180_000) as downloading:
        await page.get_by_role("button", name="Case: wrong reply").click()
    await (await downloading.value).save_as(case := tmp_path / "case.yaml")
    # It ran on fresh data, where the order is the customer's.
    await expect(page.locator(".replay")).to_contain_text(re.compile("does not reproduce.*SF1029384756.*todo", re.S))
    case.write_text(re.sub(r" +todo: .*\n", "", case.read_text("utf-8")), "utf-8")
    (broken,) = (await asyncio.to_thread(run_against, desk, load_cases(case))).results
    assert not broken.passed and "404" in " ".join(broken.failures)
    desk.reset()
    (mended,) = (await asyncio.to_thread(run_against, desk, load_cases(case))).results
    assert mended.passed, mended.failures


async def test_a_turn_is_found_by_its_rating_and_short_id_and_names_the_pin_and_the_switch(desk, visit):
    operator = desk.customer("olive", roles=["operator"]).http

    def refused():
        customer = desk.customer()
        turn = customer.say("Cancel SO-10088")
        return not turn["proposals"] and (customer, turn)

    page = await visit(f"{desk.url}/console#token={desk.token('olive', roles=['operator'])}")
    try:
        operator.put("/v1/operator/switches/writes", json={"on": False}).raise_for_status()
        await page.get_by_role("link", name="Inbox").click()
        await expect(page.locator(".inbox-writes-off")).to_be_visible()
        operator.put("/v1/operator/level", json={"pinned": "rules"}).raise_for_status()
        customer, turn = eventually(refused, 10)
    finally:
        operator.put("/v1/operator/switches/writes", json={"on": True}).raise_for_status()
        operator.put("/v1/operator/level", json={"pinned": None}).raise_for_status()
    customer.http.put(f"/v1/turns/{turn['id']}/rating", json={"rating": "down"}).raise_for_status()
    trace_of(desk, customer.say(FINE))
    for wanted, ids in (({"text": turn["trace_id"][:8]}, [turn["trace_id"]]), ({"rating": "up"}, [])):
        found = operator.get("/v1/operator/traces", params=wanted | {"conversation": customer.conversation}).json()
        assert [head["trace_id"] for head in found["traces"]] == ids

    await page.get_by_role("link", name="Traces").click()
    await expect(page.get_by_role("link", name=FINE).first).to_be_visible()
    await page.get_by_role("combobox", name="Rating").select_option("down")
    await page.get_by_role("button", name="Search").click()
    await expect(page.get_by_role("link", name=FINE)).to_have_count(0)
    await page.locator(f"a[href$='{turn['trace_id']}']").click()
    await expect(page.locator(".findings")).to_contain_text("pinned the level to rules")
    await expect(page.locator(".findings")).to_contain_text("Switched off at the time: writes")
