import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_an_operator_filters_and_exports_the_trail_and_markup_stays_text(desk, visit):
    who = "<b>Zed</b>"
    desk.customer(who, roles=["operator"]).http.get("/v1/operator/spend").raise_for_status()
    page = await visit(f"{desk.url}/console#token={desk.token('auditor', roles=['operator'])}")
    await page.get_by_role("link", name="Audit").click()

    await page.get_by_label("Who").fill(who)
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("No record matches")).to_be_visible()
    await page.get_by_label("Console reads").select_option("shown")
    async with page.expect_download() as download:
        await page.get_by_role("button", name="Export CSV").click()
    assert (await (await download.value).path()).read_text().count("get_spend") == 1
    rows = page.locator("tbody tr")
    await expect(rows).to_have_count(1)
    await expect(rows).to_contain_text(f"{who}get_spend")

    await page.get_by_label("To", exact=True).fill("2001-01-01")
    await page.get_by_role("button", name="Search").click()
    await page.get_by_role("button", name="中文").click()
    await expect(page.get_by_text("没有符合条件的记录")).to_be_visible()
