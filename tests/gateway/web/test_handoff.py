"""A customer and an operator, each in a browser."""

import pytest
from playwright.async_api import expect

from tests.gateway.web.chat_page import overflowing

pytestmark = pytest.mark.asyncio(loop_scope="module")

MARKUP = "<img src=x onerror=alert(1)><b>{who}</b> &amp; </p><script>alert(2)</script>"


async def test_request_claim_talk_and_hand_back(desk, visit, open_chat):
    name, asks, answers = (MARKUP.format(who=who) for who in ("name", "customer", "staff"))
    console = await visit(f"{desk.url}/console#token={desk.token('<i>operator</i>', roles=['operator'])}")
    inbox = console.get_by_role("link", name="Inbox")
    await inbox.click()
    await expect(console.get_by_text("On duty:")).to_contain_text("<i>operator</i>")

    chat = await open_chat(f"{desk.url}/#token={desk.token(name)}")
    await chat.say(asks)
    passed = await chat.say("I want to talk to a person")
    await expect(passed).to_contain_text("passed this conversation to our staff")
    await expect(passed).not_to_contain_text("on duty")

    await console.locator(".inbox-waiting").get_by_role("link").filter(has_text=name).click()
    assert int(await inbox.get_attribute("data-waiting")) > 0
    await expect(console.locator(".inbox-head")).to_contain_text("Asked for a person")
    await expect(console.locator(".inbox-about")).to_contain_text(asks)
    await console.get_by_role("button", name="Claim").click()
    await expect(chat.log).to_contain_text("A member of our staff has joined.")

    box = console.get_by_role("textbox", name="Message to the customer")
    await expect(box).to_be_focused()
    await box.fill(answers)
    await console.reload()
    await expect(box).to_have_value(answers)
    await box.press("Enter")
    from_staff = chat.log.locator(".staff .bubble")
    await expect(from_staff).to_have_text(answers)
    await chat.send(f"Where is my order? {asks}")
    await expect(console.locator(".from-customer p").last).to_have_text(f"Where is my order? {asks}")
    await expect(console.locator(".from-staff p")).to_have_text(answers)
    await expect(console.locator(".inbox-mine")).to_contain_text("Needs a reply")
    await chat.page.reload()
    await expect(from_staff).to_have_text(answers)
    await expect(chat.said).to_have_count(3)

    await console.set_viewport_size({"width": 375, "height": 667})
    assert await overflowing(console) == []
    await console.get_by_role("button", name="Hand back and close").click()
    await expect(box).to_be_hidden()
    await expect(chat.log).to_contain_text("the assistant is answering again")
    await expect(await chat.say("hello")).to_contain_text("I can help with")
    await expect(chat.replies).to_have_count(3)
    for place in (console.get_by_role("main"), chat.log):
        await expect(place.locator("img, b, i, script")).to_have_count(0)
    await console.get_by_role("button", name="Take over").click()
    await box.fill("Not for a colleague's eyes")
    await console.get_by_role("button", name="Sign out").click()
    await console.get_by_role("button", name="Continue as a second operator").click()
    await console.get_by_role("button", name="Claim").click()
    await expect(console.locator(".inbox-head")).to_contain_text("With demo-colleague")
    await expect(box).to_have_value("")
    await console.get_by_role("button", name="Hand back and close").click()
    await expect(box).to_be_hidden()
    await console.get_by_role("button", name="Sign out").click()
