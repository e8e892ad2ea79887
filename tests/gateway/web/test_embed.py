"""The chat in a shop's page. The shared desk allows `localhost`, so the same page at `127.0.0.1` is a stranger's."""

import asyncio
import json
import threading
import time
from contextlib import asynccontextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.async_api import expect

from tests.gateway.web.chat_page import PHONE, ChatPage
from tests.support.mail import ANSWER, answer, becomes, reach, staff
from tests.support.photos import chosen, picture

pytestmark = pytest.mark.asyncio(loop_scope="session")

PAGE = """<!doctype html><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<link rel="stylesheet" href="/shop.css"><button>Buy</button><script src="/shop.js"></script>
<script src="{desk}/embed.js" {source} async></script>"""
FILES = {
    "/shop.css": "* { letter-spacing: 9px !important } button, iframe { width: 7px !important }",
    "/shop.js": "window.deskToken = async () => (await (await fetch('/token')).json()).token",
}
# The status, or "blocked" when the browser keeps the answer from the page.
FETCH = "([url, options]) => fetch(url, options).then((answer) => answer.status, () => 'blocked')"


@pytest.fixture
def shop(desk):
    class Shop(BaseHTTPRequestHandler):
        token, asked, trouble = None, 0, None

        def do_GET(self):
            Shop.asked += self.path == "/token"
            if self.path == "/token" and Shop.trouble:
                self.send_response(Shop.trouble)
                self.send_header("Location", "/login")
                return self.end_headers()
            source = 'data-token-url="/token"' if self.path == "/by-url" else 'data-token="deskToken"'
            files = FILES | {"/token": json.dumps({"token": Shop.token})}
            self.send_response(200)
            self.send_header("Content-Type", {".css": "text/css"}.get(self.path[-4:], "text/html"))
            self.send_header("Content-Security-Policy", f"default-src 'self' data: {desk.url}")
            self.end_headers()
            self.wfile.write(files.get(self.path, PAGE.format(desk=desk.url, source=source)).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        Shop.url, Shop.stranger = (f"http://{host}:{server.server_port}" for host in ("localhost", "127.0.0.1"))
        yield Shop
        server.shutdown()


def parts(page):
    return page.get_by_role("button", name="Customer service"), ChatPage(page.frame_locator("iframe"))


async def test_a_customer_chats_and_rates_and_the_next_one_sees_none_of_it(desk, shop, visit):
    shop.token = first = desk.token("customer-1")
    page = await visit(shop.url)
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    launcher, chat = parts(page)
    await expect(launcher).to_have_css("width", "56px")
    await expect(launcher).to_have_css("letter-spacing", "normal")
    await expect(launcher).to_have_css("background-color", "rgb(122, 63, 209)")
    await expect(page.get_by_role("button", name="Buy")).to_have_css("position", "static")

    await launcher.press("Enter")
    await expect(chat.box).to_be_focused()
    await expect(await chat.say("Where is SO-10086?")).to_contain_text("SF1029384756")
    turn, same = await chat.log.locator(".turn").get_attribute("data-turn"), desk.customer()
    for name, stored in (("Not helpful", "down"), ("Helpful", "up"), ("Helpful", None)):
        async with page.expect_response("**/rating"):
            await chat.log.get_by_role("button", name=name, exact=True).click()
        assert same.http.get(f"/v1/turns/{turn}").json()["rating"] == stored
        await expect(chat.log.locator("[aria-pressed=true]")).to_have_count(int(bool(stored)))

    await chat.box.fill("half a thought")
    await chat.box.press("Escape")
    await expect(launcher).to_be_focused()
    conversation = same.http.get(f"/v1/turns/{turn}").json()["conversation_id"]
    same.http.post(f"/v1/conversations/{conversation}/turns", json={"text": "thanks"}).raise_for_status()
    await expect(launcher).to_have_accessible_name("Customer service, 1 unread")
    await launcher.click()
    await expect(launcher).to_have_accessible_name("Customer service")

    shop.token = desk.token("customer-2")
    await page.evaluate("Switchdesk.refresh()")
    await expect(chat.page.get_by_text("How can we help?")).to_be_visible()
    await expect(chat.box).to_have_value("")
    await expect(await chat.say("Where is SO-20001?")).to_contain_text("YT5647382910")
    await expect(chat.replies).to_have_count(1)

    await page.evaluate("Switchdesk.signOut()")
    await expect(chat.page.get_by_text("Please sign in first")).to_be_visible()
    await expect(chat.replies).to_have_count(0)
    assert not [address for address in addresses if first in address or "/demo/" in address]


async def test_a_photo_is_attached_or_refused_and_the_next_customer_does_not_see_it(desk, shop, browser):
    async with await browser.new_context(locale="en-US") as context:
        shop.token, page = desk.token("photographer"), await context.new_page()
        await page.goto(shop.url)
        launcher, chat = parts(page)
        await launcher.click()
        await expect(chat.box).to_be_enabled()
        picker, tray = chat.page.locator("#photo-picker"), chat.page.locator("#photos")
        await picker.set_input_files(chosen(bytes(11 * 2**20)))
        await expect(tray).to_contain_text("too large")
        await picker.set_input_files([chosen(b"words"), chosen(picture())])
        await expect(tray.locator("img")).to_have_js_property("naturalWidth", 80)
        await expect(tray).to_contain_text("read that file")

        shop.token = desk.token("customer-2")
        await page.evaluate("Switchdesk.refresh()")
        await expect(tray.locator("img")).to_have_count(0)


@asynccontextmanager
async def with_an_open_proposal(desk, shop, browser):
    """The page, the chat, and a list of what the chat has since sent to the desk, as a method and a token each."""
    async with await browser.new_context(locale="en-US") as context:
        shop.token, sent = desk.token("customer-1"), []
        page = await context.new_page()
        await page.goto(f"{shop.url}/by-url")
        launcher, chat = parts(page)
        await launcher.click()
        await chat.say("Cancel my order SO-10088")
        await chat.box.fill("half a thought")
        page.on("request", lambda request: sent.append((request.method, request.headers.get("authorization"))))
        yield page, chat, sent


async def expect_nothing_shown(chat):
    for part in (chat.said, chat.cards, chat.page.locator("textarea"), chat.page.locator("nav")):
        await expect(part.first).to_be_hidden(timeout=5_000)


async def press_confirm_anyway(chat):
    """As a click that was already under way would."""
    await chat.page.locator(".card button", has_text="Confirm").dispatch_event("click")


@pytest.mark.parametrize("doubt", ["Switchdesk.refresh()", "Switchdesk.close(); Switchdesk.open()"])
async def test_while_the_token_request_fails_the_next_visitor_sees_and_sends_nothing(
    writable_desk, shop, browser, doubt
):
    async with with_an_open_proposal(writable_desk, shop, browser) as (page, chat, sent):
        last = f"Bearer {shop.token}"
        shop.token, shop.trouble = writable_desk.token("customer-2"), 500
        async with page.expect_response("**/token"):
            await page.evaluate(doubt)
        await expect_nothing_shown(chat)
        await expect(chat.page.get_by_text("We can’t tell who is signed in")).to_be_visible()
        await press_confirm_anyway(chat)

        shop.trouble = None
        await expect(chat.page.get_by_text("How can we help?")).to_be_visible()
        await expect(chat.box).to_have_value("")
        assert ("POST", last) not in sent and writable_desk.refunds("SO-10088") == []


async def test_a_redirect_to_the_login_page_signs_the_last_visitor_out(desk, shop, browser):
    async with with_an_open_proposal(desk, shop, browser) as (page, chat, _):
        shop.trouble = 302
        await page.evaluate("Switchdesk.refresh()")
        await expect_nothing_shown(chat)
        await expect(chat.page.get_by_text("Please sign in first")).to_be_visible()


async def test_only_an_answer_asked_for_after_the_refresh_brings_the_chat_back(writable_desk, shop, browser):
    async with with_an_open_proposal(writable_desk, shop, browser) as (page, chat, sent):
        held = asyncio.Queue()
        await page.route("**/token", lambda route: held.put_nowait(route))
        await chat.page.get_by_role("button", name="Conversations").click()
        await chat.page.get_by_role("button", name="What we keep about you").click()
        await page.evaluate("Switchdesk.refresh()")
        early = await held.get()
        await expect_nothing_shown(chat)
        await expect(chat.page.locator("dialog")).to_be_hidden()

        await page.evaluate("Switchdesk.refresh()")
        late = await held.get()
        async with page.expect_request_finished():
            await early.continue_()
        await press_confirm_anyway(chat)
        await expect_nothing_shown(chat)
        assert "POST" not in dict(sent)

        await late.continue_()
        await expect(chat.replies).to_have_count(2)
        await expect(chat.box).to_have_value("half a thought")


async def test_an_expired_token_is_replaced_on_a_phone(desk, shop, browser):
    async with await browser.new_context(locale="en-US", **PHONE) as context:
        shop.token = desk.token("customer-1", exp=int(time.time()) + 600)
        page = await context.new_page()
        await page.goto(f"{shop.url}/by-url")
        launcher, chat = parts(page)
        await launcher.tap()
        await expect(chat.box).to_be_enabled()
        assert await page.locator("iframe").bounding_box() == {"x": 0, "y": 0, **PHONE["viewport"]}
        await chat.say("hello")

        old, shop.token = shop.token, desk.token("customer-1")

        async def age(route):
            """The desk gets, in place of the old token, what it will be in ten minutes."""
            headers = route.request.headers
            if headers.get("authorization") == f"Bearer {old}":
                headers["authorization"] = f"Bearer {desk.token('customer-1', exp=1)}"
            await route.continue_(headers=headers)

        await page.route("**/v1/**", age)
        async with page.expect_response(lambda response: response.status == 202) as accepted:
            await expect(await chat.say("Where is SO-10086?")).to_contain_text("SF1029384756")
        assert (await accepted.value).request.headers["authorization"] == f"Bearer {shop.token}"
        await expect(chat.replies).to_have_count(2)
        await chat.page.get_by_role("button", name="Close the chat").tap()
        await expect(page.locator("iframe")).to_be_hidden()


async def test_only_a_listed_page_frames_the_chat_or_calls_the_customers_api(desk, shop, browser):
    shop.token = desk.token("customer-1", roles=["operator"])
    signed = {"headers": {"Authorization": f"Bearer {shop.token}", "X-Stainless-Lang": "js"}}
    demo = {"method": "POST", "headers": {"Content-Type": "application/json"}, "body": '{"customer": "customer-1"}'}
    async with await browser.new_context() as context:
        page = await context.new_page()
        async with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            await page.goto(shop.stranger)
        assert await page.evaluate(FETCH, [f"{desk.url}/v1/conversations", signed]) == "blocked"
        await expect(page.locator("switchdesk-chat button")).to_be_hidden()
        assert shop.asked == 0

        await page.goto(f"{shop.url}/token")
        assert await page.evaluate(FETCH, [f"{desk.url}/v1/conversations", signed]) == 200
        for path, options in (("/v1/operator/level", signed), ("/demo/token", demo)):
            assert await page.evaluate(FETCH, [desk.url + path, options]) == "blocked"

    async with httpx.AsyncClient(base_url=desk.url, verify=False) as http:
        for path in ("/", "/console", "/docs", "/static/chat/index.html", "/static/console/index.html"):
            assert (await http.get(path)).headers["Content-Security-Policy"].endswith("frame-ancestors 'none'")


async def test_a_mails_link_opens_the_widget_after_signing_in_and_a_closed_one_reads_nothing(desk, shop, visit):
    customer = desk.customer("linked")
    customer.say("I want to talk to a person")
    answer(desk, customer.conversation)
    page = await visit(f"{shop.url}/help?conversation={customer.conversation}")
    launcher, chat = parts(page)
    await expect(chat.page.get_by_text("It will take you to your conversation.")).to_be_visible()

    shop.token = desk.token("linked")
    await page.goto(f"{shop.url}/account")
    await expect(chat.log.get_by_text(ANSWER)).to_be_visible()
    await becomes(desk, customer.conversation, unread=False)
    await launcher.click()
    await expect(launcher).to_have_attribute("aria-expanded", "false")
    answer(desk, customer.conversation, "And it is on its way.")
    await expect(launcher).to_have_accessible_name("Customer service, 1 unread")
    assert reach(desk, customer.conversation)["unread"]
    await launcher.click()
    await becomes(desk, customer.conversation, unread=False)
    staff(desk, "POST", customer.conversation, "close")
