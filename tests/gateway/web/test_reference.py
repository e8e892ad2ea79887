import pytest
from playwright.async_api import expect

from tests.gateway.web.chat_page import PHONE, overflowing

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_every_route_is_listed_and_fits_a_phone(desk, visit):
    page = await visit(f"{desk.url}/docs", **PHONE)
    paths = (await (await page.request.get(f"{desk.url}/openapi.json")).json())["paths"]
    await expect(page.get_by_text("/v1/proposals/{id}/confirm", exact=True)).to_be_visible()
    methods = await page.locator("summary .method").all_text_contents()
    listed = await page.locator("summary .method + code").all_text_contents()
    routes = [(method.upper(), path) for path in paths for method in paths[path]]
    assert sorted(zip(methods, listed, strict=True)) == sorted(routes)

    await page.locator("details").evaluate_all("(folds) => folds.forEach((fold) => (fold.open = true))")
    assert await overflowing(page) == []


async def test_a_route_can_be_tried(desk, visit):
    page = await visit(f"{desk.url}/docs")
    await page.get_by_label("Bearer token").fill(desk.token("customer-1"))
    route = page.locator("details", has_text="Start Conversation")
    await route.locator("summary").click()
    await route.get_by_role("button", name="Send request").click()
    await expect(route.get_by_role("status")).to_contain_text("201")
    await expect(route.locator("pre")).to_contain_text('"id"')


@pytest.mark.parametrize(("path", "ending"), [("/v1/chat/completions", '"stop"'), ("/v1/ag-ui", "RUN_FINISHED")])
async def test_a_protocols_starting_body_is_answered(desk, visit, path, ending):
    page = await visit(f"{desk.url}/docs")
    await page.get_by_label("Bearer token").fill(desk.token("customer-1"))
    route = page.locator("details", has=page.get_by_text(path, exact=True))
    await route.locator("summary").click()
    await route.get_by_role("button", name="Send request").click()
    await expect(route.locator("pre")).to_contain_text(ending)
