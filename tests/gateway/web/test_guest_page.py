"""A guest proves an order with a code from a real SMTP server, and reaches that order alone."""

import asyncio
import re

import httpx
import pytest
from playwright.async_api import expect

from tests.gateway.web.chat_page import PHONE, ChatPage, overflowing
from tests.support.customer import Customer
from tests.support.desk import RunningDesk
from tests.support.mail import answer, mail_server
from tests.support.photos import chosen, picture

pytestmark = pytest.mark.asyncio(loop_scope="session")

OWNER = "customer-1@example.com"


@pytest.fixture(scope="module")
def open_desk(tmp_path_factory):
    with mail_server() as inbox:
        env = {
            "SWITCHDESK_GUESTS__ENABLED": "true",
            "SWITCHDESK_SMTP_URL": inbox.url,
            "SWITCHDESK_DEMO_CUSTOMERS": "[]",
            "SWITCHDESK_SHOP__ORIGINS": '["http://127.0.0.1:*"]',
        }
        with RunningDesk(tmp_path_factory.mktemp("guests") / "data", env=env) as running:
            running.inbox = inbox
            yield running


async def ask_for_code(page, order, email=OWNER):
    await page.get_by_role("button", name="Verify my order").click()
    await page.get_by_label("Order number").fill(order)
    await page.get_by_label("Email address on the order").fill(email)
    await page.get_by_role("button", name="Mail me a code").click()
    await expect(page.get_by_label("Code from the mail")).to_be_focused()


async def enter(page, code):
    await page.get_by_label("Code from the mail").fill(code)
    await page.get_by_role("button", name="Verify", exact=True).click()
    await expect(page.locator("#guest-status")).to_contain_text("is verified")


async def test_a_guest_tracks_their_order_and_no_other_and_reports_damage_with_a_photo(open_desk, open_chat, visit):
    chat = await open_chat(open_desk.url)
    page = chat.page
    await expect(await chat.say("What is your return policy?")).to_contain_text("Source")
    await expect(await chat.say("Where is SO-10086?")).to_contain_text("Verify my order")
    await ask_for_code(page, "SO-10086")
    await enter(page, await open_desk.inbox.code())
    await expect(await chat.say("Where is SO-10086?")).to_contain_text("SF1029384756")
    await expect(await chat.say("Where is SO-10089?")).to_contain_text("couldn't find that order")
    await page.reload()
    await expect(page.locator("#guest-status")).to_contain_text("SO-10086")

    await page.get_by_role("button", name="New conversation").click()
    await expect(chat.replies).to_have_count(0)
    await expect(await chat.say("Where is SO-10086?")).to_contain_text("Verify my order")
    await ask_for_code(page, "SO-10089")
    await enter(page, await open_desk.inbox.code())
    async with page.expect_file_chooser() as chooser:
        await page.get_by_role("button", name="Attach a photo").click()
    await (await chooser.value).set_files(chosen(picture((800, 600))))
    await expect(page.locator("#photos img")).to_have_js_property("naturalWidth", 800)
    await chat.say("The lamp in SO-10089 arrived broken")
    await expect(await chat.click("Confirm")).to_contain_text("under review")

    console = await visit(f"{open_desk.url}/console#token={open_desk.token('operator-1', roles=['operator'])}")
    await console.get_by_role("link", name="Inbox").click()
    await console.locator(".inbox-waiting").get_by_role("link").filter(has_text="A claim with photos").click()
    await expect(console.locator(".inbox-photos > .row img")).to_have_js_property("naturalWidth", 800)
    await expect(console.locator(".inbox-about")).to_contain_text("SO-10089")


async def test_the_widget_serves_a_guest_when_the_shop_has_signed_nobody_in(open_desk, visit):
    shop = f"""<link rel="icon" href="data:,"><meta name="viewport" content="width=device-width">
    <script>deskToken = () => null</script><script src="{open_desk.url}/embed.js" data-token="deskToken"></script>"""

    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{shop}".encode())
        writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    page = await visit(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", **PHONE)
    server.close()
    await page.get_by_role("button", name="Customer service").click()
    frame = page.frame_locator("iframe")
    await ask_for_code(frame, "SO-10086")
    await enter(frame, await open_desk.inbox.code())
    await expect(await ChatPage(frame).say("Where is my order?")).to_contain_text("SF1029384756")
    await page.evaluate("Switchdesk.signOut()")
    await expect(frame.get_by_role("button", name="Verify my order")).to_be_visible()
    await expect(ChatPage(frame).replies).to_have_count(0)


def new_guest(desk):
    return Customer(desk.url, httpx.post(f"{desk.url}/v1/guests", verify=False).json()["token"])


async def test_the_answer_is_the_same_for_any_order_and_only_a_match_is_mailed(open_desk):
    guest, other = new_guest(open_desk), new_guest(open_desk)
    for text in ("Where is my refund?", "I want to return something", "我要开发票"):
        assert re.search("Verify my order|验证订单", guest.say(text)["reply"])
    assert guest.http.post(f"/v1/conversations/{guest.conversation}/photos", content=picture()).status_code == 403
    path = f"/v1/conversations/{guest.conversation}/guest"
    claims = [("SO-99999", OWNER), ("SO-10088", "customer-2@example.com"), ("SO-10088", OWNER)]
    answers = [guest.http.post(f"{path}/code", json={"order_id": order, "email": to}) for order, to in claims]
    assert {(answer.status_code, answer.text) for answer in answers} == {(202, '{"expires_in":600}')}
    right = {"code": await open_desk.inbox.code()}
    assert guest.http.post(f"{path}/order", json={"code": "1"}).json()["code"] == "wrong_code"
    assert other.http.post(f"{path}/order", json=right).status_code == 404
    assert guest.http.post(f"{path}/order", json=right).json() == {"order_id": "SO-10088", "token": None}
    assert guest.http.post(f"{path}/order", json=right).status_code == 409
    assert guest.http.get("/v1/memory").json()["facts"] == []
    assert open_desk.inbox.empty()
    address = f"/v1/conversations/{guest.conversation}/email"  # this desk has no page for a mail to lead to
    assert not guest.http.get(address).json()["available"]
    assert guest.http.put(address, json={"address": OWNER}).json()["code"] == "mail_off"
    answer(open_desk, guest.conversation)
    metrics = open_desk.customer("operator-1", roles=["operator"]).http.get("/metrics").text
    assert "switchdesk_mails_waiting 0.0" in metrics


async def test_the_demo_has_a_guest_and_a_mailbox(desk, open_chat):
    page = (await open_chat(desk.url)).page
    await page.locator("#customer").select_option("(guest)")
    await page.set_viewport_size(PHONE["viewport"])
    await ask_for_code(page, "SO-10086")
    assert await overflowing(page) == []
    async with page.expect_popup() as opened:
        await page.get_by_role("link", name="Open the demo mailbox").click()
    mail = (await opened.value).locator("article").first
    await expect(mail).to_contain_text(OWNER)
    await page.get_by_role("button", name="Ask for another code").click()
    await page.get_by_role("button", name="Not now").click()
    await ask_for_code(page, "SO-10086")
    await expect((await opened.value).locator("article")).to_have_count(2)
    await enter(page, re.search(r"\d{8}", await mail.inner_text())[0])
    for method, path in (("GET", "/demo/mailbox"), ("POST", "/v1/guests")):
        assert desk.customer().http.request(method, path, headers={"Host": "shop.example"}).status_code == 403


async def test_an_unsent_first_message_stays_when_a_code_starts_the_conversation(open_desk, open_chat):
    chat = await open_chat(open_desk.url, outage=True)
    await chat.page.route("**/v1/conversations", lambda route: route.abort(), times=1)
    await chat.send("hello")
    await expect(chat.log).to_contain_text("Not sent")
    await ask_for_code(chat.page, "SO-00000", "nobody@example.com")
    await expect(await chat.click("Retry", chat.log)).to_contain_text("help")
