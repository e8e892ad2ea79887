import csv
import json
import re
from datetime import datetime

import pytest
from playwright.async_api import expect

from tests.support.dead_letters import letter_about, publish, queue_of, task
from tests.support.desk import eventually
from tests.support.traces import trace_of

pytestmark = pytest.mark.asyncio(loop_scope="session")

MARKUP = "<img src=x>"


async def test_an_operator_signs_in_reads_the_figures_and_uses_the_controls(desk, visit):
    customer, operator = desk.customer(), desk.customer("staff-1", roles=["operator"]).http
    turn = customer.say("Has my order SO-10086 shipped?")
    eventually(lambda: operator.get(f"/v1/operator/traces/{turn['trace_id']}").is_success)

    def ratings():
        whole = operator.get("/v1/operator/overview").json()["whole"]
        return whole["up"], whole["down"]

    up, down = ratings()
    for rating in ("up", "down", "down"):
        customer.http.put(f"/v1/turns/{turn['id']}/rating", json={"rating": rating}).raise_for_status()
    assert ratings() == (up, down + 1)
    request = task(desk, text="hello", **{MARKUP: 1})
    await publish(desk, queue_of(desk), json.dumps(request))
    letter_about(operator, request)

    page = await visit(f"{desk.url}/console", timezone_id="Pacific/Honolulu")
    await page.clock.install()
    await page.get_by_role("button", name="Continue as the demo operator").click()
    await expect(page.locator(f"a[href='#traces?id={turn['trace_id']}']")).to_be_visible()
    await page.get_by_role("img", name=re.compile("^Turns: a chart")).focus()
    await expect(page.locator(".readout").first).to_contain_text(re.compile(r"Served \d"))
    await expect(page.get_by_role("row", name=re.compile(r"^orders \S+ Serving"))).to_be_visible()

    async with page.expect_download() as download:
        await page.get_by_role("button", name="Download CSV").click()
    weeks = list(csv.DictReader((await (await download.value).path()).read_text().splitlines()))
    assert sum(int(week["resolved"]) for week in weeks) >= 1 and weeks[0]["cost"] == "0"

    report = page.get_by_role("region", name="Weekly cost and success")
    this_week = report.get_by_role("row").filter(has=page.locator(".badge")).first
    turns = operator.get("/v1/operator/report").json()["weeks"][0]["turns"]
    monday = datetime.fromisoformat(weeks[0]["week"])  # in the desk's zone, and still Sunday in the browser's
    await expect(this_week).to_contain_text(f"{monday:%b} {monday.day}, {monday.year}")
    trace_of(desk, customer.say("hello"))
    await report.get_by_role("button", name="Download CSV").focus()
    await page.clock.fast_forward(10_000)
    await expect(this_week.locator("th, td").nth(1)).to_have_text(f"{turns + 1:,}")

    letters = page.get_by_role("region", name="Dead letters")
    await letters.get_by_role("row").filter(has_text=MARKUP).get_by_role("button", name="Send again").click()
    await expect(letters.get_by_role("status")).to_contain_text("refused again")

    try:
        writes, warnings = page.get_by_role("switch", name="All writes"), page.get_by_text("Writes are off")
        await writes.click()
        await expect(writes).not_to_be_checked()
        await expect(warnings).to_have_count(2)
        await expect(page.locator("[aria-busy=true]")).to_have_count(0)

        # A colleague's changes show while a control has the focus, and a level that is chosen stays so.
        await page.get_by_label("Pin the level").select_option("human")
        await writes.press("Shift")
        operator.put("/v1/operator/switches/writes", json={"on": True}).raise_for_status()
        operator.put("/v1/operator/level", json={"pinned": "rules"}).raise_for_status()
        await page.clock.fast_forward(10_000)
        await expect(warnings).to_have_count(0)
        await expect(page.get_by_text("Pinned", exact=True)).to_be_visible()
        await expect(page.get_by_label("Pin the level")).to_have_value("human")

        async with page.expect_response(lambda response: response.url.endswith("/switches/orders.get_order")):
            await (
                page.get_by_role("group", name="orders")
                .get_by_label("get_order", exact=True)
                .evaluate(
                    "(tool) => [document.querySelector('[role=switch]'), tool, tool].forEach((each) => each.click())"
                )
            )
        await page.get_by_role("button", name="Apply").click()
        await expect(page.locator("[aria-busy=true]")).to_have_count(0)
        assert operator.get("/v1/operator/switches").json()["switches"]["orders.get_order"] is True
        await expect(page.get_by_text("Pinned", exact=True)).to_be_visible()
        assert operator.get("/v1/operator/level").json()["level"] == "human"
        assert operator.get("/v1/operator/switches").json()["switches"]["writes"] is False
    finally:
        operator.put("/v1/operator/switches/orders.get_order", json={"on": True}).raise_for_status()
        operator.put("/v1/operator/level", json={"pinned": None}).raise_for_status()
        operator.put("/v1/operator/switches/writes", json={"on": True}).raise_for_status()

    await page.get_by_role("link", name="All replies rated not helpful").click()
    await expect(page.get_by_role("combobox", name="Rating")).to_have_value("down")
    await expect(page.locator(f"a[href*='id={turn['trace_id']}']").first).to_be_visible()

    await page.get_by_role("button", name="中文").click()
    await page.get_by_role("button", name="退出").click()
    await page.set_viewport_size({"width": 360, "height": 700})
    await page.goto(f"{desk.url}/console#token={desk.token('客服-2', roles=['operator'])}")
    await expect(page.get_by_role("button", name="下载 CSV")).to_be_visible()
    await expect(page.locator("#operator")).to_have_text("客服-2")
    assert page.url == f"{desk.url}/console"
    assert await page.evaluate("document.documentElement.scrollWidth") == 360
