import secrets
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import expect

from tests.gateway.web.chat_page import PHONE, ChatPage, overflowing

pytestmark = pytest.mark.asyncio(loop_scope="session")

TITLE = "Acme <b>&</b> Ltd"


async def test_a_customer_sees_what_is_kept_and_erases_it(desk, open_chat):
    customer = desk.customer()
    customer.http.delete("/v1/memory")
    asked = customer.say("I need a company invoice for SO-10089")
    customer.submit(asked, {"title": TITLE, "tax_id": "91310000MA1FL8XQ30"})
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


@asynccontextmanager
async def after_a_greeting(desk, browser, locale="en-US"):
    """A new customer's chat, and the same customer on another device."""
    name = f"shopper-{secrets.token_hex(4)}"
    elsewhere = desk.customer(name)
    elsewhere.say("good morning")
    async with await browser.new_context(locale=locale) as context:
        chat = ChatPage(await context.new_page())
        await chat.page.goto(f"{desk.url}/#token={desk.token(name)}")
        await chat.say("hello")
        await expect(chat.page.locator("#conversations li")).to_have_count(2)
        yield chat, elsewhere


async def opened_panel(chat):
    await chat.page.locator("#open-kept").click()
    panel = chat.page.get_by_role("dialog")
    await expect(panel.locator("footer")).to_be_visible()
    return panel


@pytest.mark.parametrize(
    ("locale", "words"),
    [("en-US", ["Our audit trail", "The shop’s own records"]), ("zh-CN", ["审计记录", "商店自己的记录"])],
)
async def test_the_panel_says_what_stays(desk, browser, locale, words):
    async with after_a_greeting(desk, browser, locale) as (chat, _):
        shown = await (await opened_panel(chat)).inner_text()
        assert [each for each in words if each not in shown] == []


@pytest.mark.parametrize("fault", ["the connection is lost", "only the traces are left"])
async def test_a_failed_erasure_shows_no_empty_list_and_can_be_tried_again(desk, browser, fault):
    async def fail(route):
        if fault == "the connection is lost":
            await route.abort()
        elif route.request.method == "DELETE":
            await route.fulfill(response=await route.fetch(), status=503)
        else:
            await route.continue_()

    async def erase_everything():
        await panel.get_by_role("button", name="Erase everything").click()
        await panel.get_by_role("button", name="Erase for good").click()

    async with after_a_greeting(desk, browser) as (chat, _):
        panel = await opened_panel(chat)
        await chat.page.route("**/v1/**", fail)
        await erase_everything()
        await expect(panel.locator(".error")).to_be_visible()
        shown = await panel.inner_text()
        assert "Nothing" not in shown and "We couldn’t erase everything" in shown

        await chat.page.unroute("**/v1/**")
        await erase_everything()
        await expect(panel).to_contain_text("Erased.")
        await expect(panel).to_contain_text("Nothing here yet.")


async def test_what_was_erased_on_another_device_is_not_listed(desk, browser):
    async with after_a_greeting(desk, browser) as (chat, elsewhere):
        elsewhere.http.delete(f"/v1/conversations/{elsewhere.conversation}").raise_for_status()
        shown = await (await opened_panel(chat)).inner_text()
        assert "hello" in shown and "good morning" not in shown


async def test_an_open_conversation_leaves_the_screen_when_another_device_erases_it(desk, browser):
    async with after_a_greeting(desk, browser) as (chat, elsewhere):
        elsewhere.http.delete("/v1/memory").raise_for_status()
        await expect(chat.said).to_have_count(0)
        await expect(await opened_panel(chat)).to_contain_text("Nothing here yet.")
