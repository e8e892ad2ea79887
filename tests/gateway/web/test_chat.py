import asyncio
import re

import httpx
import pytest
from playwright.async_api import expect

from tests.gateway.web.chat_page import PHONE, overflowing

pytestmark = pytest.mark.asyncio(loop_scope="session")

TRACK = "Has my order SO-10086 shipped?"
TRACKING_NUMBER = "SF1029384756"
TWO_REQUESTS = "Cancel SO-10088 and resend the invoice for SO-10087"


async def test_ask_confirm_and_reload(writable_desk, open_chat):
    chat = await open_chat(writable_desk.url)
    await expect(await chat.say(TRACK)).to_contain_text(TRACKING_NUMBER)
    await chat.say(TWO_REQUESTS)
    cancel, resend = chat.cards.filter(has_text="SO-10088").last, chat.cards.filter(has_text="INV-5001").last
    assert writable_desk.refunds("SO-10088") == []

    async with chat.answered():
        await cancel.get_by_role("button", name="Confirm").dblclick()
    await expect(cancel).to_contain_text("Done")
    before = await chat.log.inner_text()

    await chat.page.reload()
    await expect(chat.log).to_have_text(before, use_inner_text=True)
    await expect(chat.said).to_have_text([TRACK, TWO_REQUESTS])
    await expect(cancel.get_by_role("button")).to_have_count(0)
    assert len(writable_desk.refunds("SO-10088")) == 1

    assert writable_desk.shop("/outbox")["mails"] == []
    await chat.click("Confirm", resend)
    await expect(resend).to_contain_text("Done")
    assert len(writable_desk.shop("/outbox")["mails"]) == 1


async def test_declining_changes_nothing(desk, open_chat):
    chat = await open_chat(desk.url)
    await chat.say("Cancel SO-10088")
    await chat.click("Decline")
    await expect(chat.cards).to_contain_text("Declined")
    await chat.page.reload()
    await expect(chat.cards).to_contain_text("Declined")
    await expect(chat.cards.get_by_role("button")).to_have_count(0)
    assert desk.shop("/orders/SO-10088")["status"] == "pending"


async def test_choices_are_buttons_or_tick_boxes(desk, open_chat):
    chat = await open_chat(desk.url)
    await chat.say("I want to return something")
    items = await chat.click("SO-10089", chat.log)
    await expect(chat.replies.first.get_by_role("button", name="SO-10087")).to_be_disabled()
    await items.get_by_role("checkbox", name="Desk lamp").check()
    await items.get_by_role("checkbox", name="Ceramic mug").check()
    await chat.click("Continue")
    await expect(chat.cards).to_contain_text(re.compile("Desk lamp.*Ceramic mug"))
    await expect(chat.cards).not_to_contain_text("T-shirt")


async def test_progress_shows_while_the_shop_is_slow(desk, open_chat):
    chat = await open_chat(desk.url)
    async with chat.answered():
        with desk.frozen("shop"):
            await chat.send(TRACK)
            await expect(chat.log.locator(".progress [data-status=started]")).to_contain_text("order")
    await expect(chat.replies).to_contain_text(TRACKING_NUMBER)
    await expect(chat.log.locator(".progress")).to_have_count(0)


async def test_one_answer_shows_while_another_is_awaited_even_after_a_reload(desk, open_chat):
    chat = await open_chat(desk.url)
    async with chat.answered():
        with desk.frozen("invoices"):
            await chat.send(f"{TRACK} Also show me the invoice for SO-10087")
            await expect(chat.log.locator(".draft")).to_contain_text(TRACKING_NUMBER)
            await chat.page.reload()
            await expect(chat.log.locator(".draft")).to_contain_text(TRACKING_NUMBER)
            await expect(chat.replies).to_have_count(0)
    await expect(chat.log.locator(".reply .bubble")).to_contain_text([TRACKING_NUMBER, "INV-5001"])
    await expect(chat.log.get_by_text(TRACKING_NUMBER)).to_have_count(1)


async def test_enter_while_composing_does_not_send(desk, open_chat):
    chat = await open_chat(desk.url, locale="zh-CN")
    keyboard = await chat.page.context.new_cdp_session(chat.page)
    await chat.box.fill("我的订单 SO-10086 ")
    await keyboard.send("Input.imeSetComposition", {"text": "fahuo", "selectionStart": 5, "selectionEnd": 5})
    await keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    await keyboard.send("Input.insertText", {"text": "发货了吗"})
    # Safari's order: the composition ends, and then its Enter arrives.
    await keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    assert await chat.box.input_value() == "我的订单 SO-10086 发货了吗"

    await chat.box.press("Enter")
    await expect(chat.replies).to_contain_text(f"运单号 {TRACKING_NUMBER}")
    await expect(chat.said).to_have_text(["我的订单 SO-10086 发货了吗"])


async def test_the_keyboard_alone_is_enough(desk, open_chat):
    chat = await open_chat(desk.url)
    page, keyboard = chat.page, chat.page.keyboard
    await expect(page.get_by_role("main").get_by_role("textbox", name="Message")).to_be_focused()
    async with chat.answered():
        await keyboard.type("return")
        await keyboard.press("Shift+Enter")
        await keyboard.type("SO-10089")
        await keyboard.press("Enter")
    assert await chat.said.inner_text() == "return\nSO-10089"

    await chat.tab_to(chat.form.get_by_role("checkbox", name="mug"), "Shift+Tab")
    await keyboard.press("Space")
    await chat.tab_to(page.get_by_role("button", name="Continue"))
    async with chat.answered():
        await keyboard.press("Enter")
    card = page.get_by_role("group", name="Proposed action")
    await chat.tab_to(card.get_by_role("button", name="Decline"), "Shift+Tab")
    await keyboard.press("Enter")
    await expect(card).to_contain_text("Declined")
    await expect(chat.box).to_be_focused()
    await expect(page.get_by_role("log", name="Transcript")).to_have_attribute("aria-live", "polite")
    await expect(page.get_by_role("navigation", name="Conversations").locator("[aria-current]")).to_be_visible()


@pytest.mark.parametrize(
    ("locale", "texts"),
    [
        ("en-US", ["list my orders", "show me the invoice for SO-10087", TWO_REQUESTS, "return SO-10089"]),
        ("zh-CN", ["我的订单有哪些", "下载发票 INV-5001", "取消 SO-10088", "SO-10089 我要退货"]),
    ],
    ids=["en", "zh"],
)
async def test_everything_fits_a_phone(desk, open_chat, locale, texts):
    chat = await open_chat(desk.url, locale=locale, **PHONE)
    assert await overflowing(chat.page) == []
    for text in [*texts, "x-1" * 100]:
        await chat.say(text)
    assert await overflowing(chat.page) == []
    await expect(chat.box).to_be_in_viewport(ratio=1)
    await expect(chat.replies.last).to_be_in_viewport()


async def test_orders_are_a_list_and_an_invoice_is_a_link(desk, open_chat):
    chat = await open_chat(desk.url)
    orders = await chat.say("list my orders")
    await expect(orders.get_by_role("listitem")).to_have_text([re.compile(r"^SO-1008\d: ")] * 4)
    invoice = await chat.say("show me the invoice for SO-10087")
    address = await invoice.get_by_role("link", name="INV-5001").get_attribute("href")
    assert "699.00" in await (await chat.page.request.get(address)).text()


async def test_markup_stays_text(desk, open_chat):
    markup = "<b>Acme</b> <img src=x> Ltd"
    chat = await open_chat(desk.url)
    await chat.say(markup)
    await expect(chat.page.get_by_role("navigation").locator("[aria-current]")).to_contain_text(markup)
    await chat.say("I need a company invoice for SO-10089")
    await chat.form.locator("[autocomplete=organization]").fill(markup)
    await chat.form.get_by_label("Tax").fill("91310000MA1FL8XQ30")
    await chat.click("Continue")
    await expect(chat.said.first).to_have_text(markup)
    await expect(chat.cards).to_contain_text(markup)
    await expect(chat.page.locator("b, img[src=x]")).to_have_count(0)


async def test_the_page_recovers_when_the_desk_restarts(battered_desk, open_chat):
    chat = await open_chat(battered_desk.url, outage=True)
    await chat.say("Cancel SO-10088")
    banner = chat.page.get_by_role("status")

    await asyncio.to_thread(battered_desk.stop)
    await expect(banner).to_have_text("Reconnecting…")
    await chat.send(TRACK)
    await expect(chat.log.get_by_role("alert")).to_have_text("Not sent.")

    await asyncio.to_thread(battered_desk.start, httpx.URL(battered_desk.url).port)
    await expect(await chat.click("Retry", chat.log)).to_contain_text(TRACKING_NUMBER)
    await expect(banner).to_be_empty()
    await expect(chat.said).to_have_text(["Cancel SO-10088", TRACK])
    await chat.click("Confirm", chat.cards.last)
    assert len(battered_desk.refunds("SO-10088")) == 1


async def test_another_demo_customer_sees_nothing_of_the_first(desk, open_chat):
    desk.customer("customer-2").say("hello from the second")
    chat = await open_chat(desk.url)
    await chat.say(f"{TRACK} It is a present")
    past, picker = chat.page.get_by_role("navigation"), chat.page.get_by_label("Demo customer")
    await expect(past).to_contain_text("It is a present")
    await chat.box.fill("half a thought")

    await picker.select_option("customer-2")
    await expect(past).to_contain_text("hello from the second")
    await expect(past).not_to_contain_text("It is a present")
    await expect(chat.log).to_be_empty()
    await expect(chat.box).to_have_value("")
    await expect(await chat.say(TRACK)).not_to_contain_text(TRACKING_NUMBER)

    await picker.select_option("customer-1")
    await expect(chat.replies).to_contain_text(TRACKING_NUMBER)
    await expect(chat.box).to_have_value("half a thought")


async def test_a_token_from_the_shop_signs_in_and_leaves_the_address(desk, open_chat):
    chat = await open_chat(f"{desk.url}/#token={desk.token('customer-2')}")
    await expect(await chat.say("list my orders")).to_contain_text("SO-20001")
    await expect(chat.page.get_by_label("Demo customer")).to_be_hidden()
    assert "token" not in chat.page.url
