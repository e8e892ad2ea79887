"""A customer leaves, staff answer, and a mail from a real SMTP server brings them back."""

import re

import httpx
import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.deploy.servers import ports
from tests.gateway.web.chat_page import PHONE, ChatPage, overflowing
from tests.gateway.web.test_guest_page import OWNER, ask_for_code, enter, new_guest
from tests.support.customer import proposed
from tests.support.desk import RunningDesk, eventually
from tests.support.mail import ANSWER, answer, becomes, mail_server, reach, staff

pytestmark = pytest.mark.asyncio(loop_scope="session")

PERSON = "I want to talk to a person"


@pytest.fixture(scope="module")
def mailing(tmp_path_factory):
    port = int(ports("desk")["desk"])
    with mail_server() as inbox:
        env = {
            "SWITCHDESK_SMTP_URL": inbox.url,
            "SWITCHDESK_MAIL__LINK": f"http://127.0.0.1:{port}",
            "SWITCHDESK_MAIL__GRACE_SECONDS": "0",
            "SWITCHDESK_DEMO_CUSTOMERS": "[]",
            "SWITCHDESK_GUESTS__ENABLED": "true",
        }
        running = RunningDesk(tmp_path_factory.mktemp("mail") / "data", env=env)
        running.inbox = inbox
        running.start(port)
        try:
            yield running
        finally:
            running.stop()


def link_in(mail):
    return re.search(r"http\S+", mail.get_content())[0]


@pytest_asyncio.fixture(loop_scope="session")
async def stranger(browser):
    """A page that is refused a conversation, which the browser logs as an error."""
    page = await browser.new_page(locale="en-US")
    yield page
    await page.close()


async def test_one_mail_across_a_restart_leads_its_customer_alone_to_the_conversation(mailing, open_chat, stranger):
    chat = await open_chat(f"{mailing.url}/#token={mailing.token('ann')}", **PHONE)
    await chat.say(PERSON)
    offer = chat.page.get_by_role("region", name="Updates by email")
    await expect(offer).to_contain_text("we can email you")
    await chat.send("typo@example.com")
    await expect(offer).to_contain_text("typo@example.com")
    await offer.get_by_role("button", name="Change address").click()
    await offer.get_by_label("Where to email you").fill("ann@example.com")
    assert await overflowing(chat.page) == []
    await offer.get_by_role("button", name="Save").click()
    await expect(offer).to_contain_text("email ann@example.com")
    await expect(chat.said).to_have_count(1)
    conversation = httpx.URL(chat.page.url).params["conversation"]
    await chat.page.close()

    mailing.inbox.refusal = "451 Later"
    answer(mailing, conversation, "One moment.")
    answer(mailing, conversation)
    eventually(lambda: mailing.inbox.refused)
    mailing.stop()
    mailing.inbox.refusal = None
    mailing.recover()
    mail = await mailing.inbox.mail_to("ann@example.com")
    assert mail["Message-ID"] == mailing.inbox.refused[0]["Message-ID"] and "parcel" not in mail.get_content()
    await becomes(mailing, conversation, mail="sent")

    await stranger.goto(f"{link_in(mail)}#token={mailing.token('bob')}")
    await expect(stranger.locator("#banner")).to_contain_text("belongs to another account")
    await expect(ChatPage(stranger).log).to_be_empty()
    assert reach(mailing, conversation)["unread"]
    await stranger.goto("about:blank")
    await stranger.goto(f"{mailing.url}/#token={mailing.token('ann')}")
    await expect(ChatPage(stranger).log).to_contain_text(ANSWER)
    await becomes(mailing, conversation, unread=False, mail="ready")
    metrics = mailing.customer("operator-1", roles=["operator"]).http.get("/metrics").text
    assert "switchdesk_mails_waiting 0.0" in metrics and mailing.inbox.empty()


async def test_a_decision_is_mailed_to_the_tokens_address_and_read_by_following_the_link(mailing, open_chat):
    customer = mailing.customer(email=OWNER)
    claim = proposed(customer.say("My headphones arrived broken"))
    customer.confirm(claim)
    assert customer.http.get(f"/v1/conversations/{customer.conversation}/email").json()["waiting"]
    mailing.request(
        mailing.token("operator-1", roles=["operator"]), "POST", f"/v1/operator/approvals/{claim['id']}/deny"
    )
    chat = await open_chat(f"{link_in(await mailing.inbox.mail_to(OWNER))}#token={mailing.token('customer-1')}")
    await expect(chat.log).to_contain_text("did not approve")
    await becomes(mailing, customer.conversation, unread=False)


async def test_a_guest_comes_back_by_proving_the_order_again(mailing, stranger):
    guest = new_guest(mailing)
    path = f"/v1/conversations/{guest.conversation}"
    assert guest.http.put(f"{path}/email", json={"address": OWNER}).json()["code"] == "order_needed"
    guest.http.post(f"{path}/guest/code", json={"order_id": "SO-10086", "email": OWNER})
    guest.http.post(f"{path}/guest/order", json={"code": await mailing.inbox.code()}).raise_for_status()
    guest.say(PERSON)
    answer(mailing, guest.conversation)

    await stranger.goto(link_in(await mailing.inbox.mail_to(OWNER)))
    await expect(stranger.locator("#banner")).to_contain_text("verify the same order again")
    await expect(ChatPage(stranger).log).to_be_empty()
    await ask_for_code(stranger, "SO-10086")
    await enter(stranger, await mailing.inbox.code())
    await expect(ChatPage(stranger).log).to_contain_text(ANSWER)


async def test_another_conversation_rises_with_a_mark_until_it_is_opened(desk, open_chat):
    token, waiting, later = desk.token("cara"), desk.customer("cara"), desk.customer("cara")
    waiting.say(PERSON)
    later.say("Hello")
    page = (await open_chat(f"{desk.url}/#token={token}")).page
    await page.clock.install()
    await page.reload()
    top = page.locator("#conversations a").first
    await expect(top).to_contain_text("Hello")
    answer(desk, waiting.conversation)
    await page.clock.fast_forward(10_000)
    await expect(top).to_have_accessible_name(re.compile(f"{PERSON}.*Unread"))
    await expect(page.locator("#unread-news")).to_have_text("Conversations, 1 unread")
    await top.click()
    await expect(top).not_to_contain_text("Unread")
    staff(desk, "POST", waiting.conversation, "close")


@pytest.mark.parametrize("how", ["page", "stream"])
async def test_a_client_that_sends_no_receipts_has_read_what_it_was_sent(desk, how):
    customer = desk.customer("dev", email="dev@example.com")
    customer.say(PERSON)
    path = f"/v1/conversations/{customer.conversation}"
    assert customer.http.get(f"{path}/email").json() == {
        "available": True,
        "waiting": True,
        "address": "dev@example.com",
        "source": "token",
    }
    assert customer.http.put(f"{path}/email", json={"address": "a@example.com\nBcc: b@example.com"}).status_code == 422
    assert desk.customer("eve").http.get(f"{path}/email").status_code == 404
    staff(desk, "POST", customer.conversation, "notes", {"text": "For colleagues only."})
    assert reach(desk, customer.conversation) == {"unread": False, "mail": "ready", "mailed_at": None}
    answer(desk, customer.conversation)
    assert customer.http.get(path, headers={"Read-Receipts": "true"}).json()["unread"]
    assert reach(desk, customer.conversation) == {"unread": True, "mail": "waiting", "mailed_at": None}
    with customer.http.stream("GET", path if how == "page" else f"{path}/events"):
        await becomes(desk, customer.conversation, unread=False, mail="ready")
    staff(desk, "POST", customer.conversation, "close")
