import pytest
from playwright.async_api import expect

from tests.web.chat_page import PHONE, overflowing

pytestmark = pytest.mark.asyncio(loop_scope="module")

TITLE = "Acme <b>&</b> Ltd"


async def test_a_customer_sees_what_is_kept_and_erases_it(desk, open_chat):
    customer = desk.customer()
    customer.http.delete("/v1/memory")
    customer.say("I need an invoice for SO-10089", "company", TITLE, "91310000MA1FL8XQ30")
    chat = await open_chat(desk.url, **PHONE)
    await chat.say("Has my order SO-10086 shipped?")
    page, panel = chat.page, chat.page.get_by_role("dialog")
    await page.get_by_role("button", name="Conversations").click()
    await page.get_by_role("button", name="What we keep about you").click()
    await expect(panel).to_contain_text(TITLE)
    assert await overflowing(page) == []

    await panel.get_by_role("button", name="Erase: Tax id").click()
    await expect(panel).not_to_contain_text("91310000MA1FL8XQ30")
    await panel.get_by_role("button", name="Erase: Has my order").first.click()
    await expect(panel.get_by_role("button", name="Keep")).to_be_focused()
    await panel.get_by_role("button", name="Erase for good").click()
    await expect(chat.said).to_have_count(0)

    await panel.get_by_role("button", name="Erase everything").click()
    await panel.get_by_role("button", name="Erase for good").click()
    await expect(panel).to_contain_text("Nothing is remembered.")
    assert customer.http.get(f"/v1/conversations/{customer.conversation}").status_code == 404
