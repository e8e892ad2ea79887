"""A customer and an operator, each in a browser."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.gateway.web.chat_page import overflowing

pytestmark = pytest.mark.asyncio(loop_scope="session")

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
    await expect(console.locator(".inbox-mine")).to_contain_text(re.compile(r"Needs a reply since \d"))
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
    await box.fill("Half a thought")
    await console.get_by_text("Add an internal note").click()
    await console.keyboard.type("Rang them")
    await console.get_by_role("button", name="Hand back and close").click()
    await expect(console.get_by_role("alert")).to_contain_text("has not been sent")
    await console.get_by_role("button", name="Hand back and close").click()
    await expect(console.locator(".inbox-head")).to_contain_text("Closed by demo-colleague")
    await expect(console.locator(".from-note p")).to_have_text("Rang them")
    await expect(box).to_be_hidden()
    await console.get_by_role("button", name="Sign out").click()


async def at_ticket(desk, visit, customer, operator):
    console = await visit(f"{desk.url}/console#token={desk.token(operator, roles=['operator'])}")
    await expect(console.locator("#operator")).to_have_text(operator)
    await console.goto(f"{desk.url}/console#inbox?id={customer.conversation}")
    return console, console.get_by_role("textbox", name="Message to the customer")


def from_staff(customer):
    return [notice["text"] for notice in customer.history()["notices"] if notice["kind"] == "staff"]


async def test_a_note_goes_to_a_colleague_and_never_to_the_customer(desk, visit):
    customer, colleague = desk.customer("noted"), desk.customer("bo", roles=["operator"]).http
    customer.say("hello")
    colleague.put("/v1/operator/presence", json={})
    console, box = await at_ticket(desk, visit, customer, "al")
    await console.get_by_role("button", name="Take over").click()
    await box.fill("One moment")
    await console.get_by_text("Add an internal note").click()
    await expect(box).to_be_hidden()
    await console.keyboard.type("<b>first</b>\nsecond")
    await console.reload()
    await expect(console.get_by_role("textbox", name="Internal note")).to_have_value("second")
    await console.get_by_text("only staff see it").click()
    await box.press("Enter")
    await expect(console.locator(".from-staff")).to_be_visible()
    await console.get_by_text("Add an internal note").click()
    await console.get_by_role("button", name="Pass to bo").click()
    await expect(console.locator(".inbox-head")).to_contain_text("With bo")
    await expect(console.locator(".line p")).to_contain_text(["hello", "<b>first</b>", "One moment", "second"])
    await expect(console.locator(".from-note .note")).to_have_text([re.compile(r"Internal note · \d.* · al")] * 2)
    assert from_staff(customer) == ["One moment"]

    # Fifty turns later, the earlier page still says who wrote.
    for _ in range(51):
        customer.post("Hello?", wait=45)
    await console.reload()
    await console.get_by_role("button", name="Show earlier").click()
    await expect(console.locator(".from-staff .note")).to_contain_text("· al")
    await console.get_by_role("button", name="Sign out").click()
    colleague.post(f"/v1/operator/conversations/{customer.conversation}/close").raise_for_status()
    colleague.put("/v1/operator/presence", json={"signing_out": True})


async def test_an_operator_loses_no_words_and_misses_no_message(desk, visit):
    customer, same = desk.customer("patient"), desk.customer("cy", roles=["operator"]).http
    customer.say("hello")
    path = f"/v1/operator/conversations/{customer.conversation}"
    console, box = await at_ticket(desk, visit, customer, "cy")
    await console.get_by_role("button", name="Take over").click()
    await box.fill("Hello")
    same.post(f"{path}/release").raise_for_status()  # as the desk does when it takes a conversation back
    await expect(console.get_by_role("button", name="Claim")).to_be_visible()
    await expect(box).to_be_visible()
    await console.get_by_role("button", name="Claim").click()
    await expect(box).to_be_focused()
    await box.press("Enter")
    await expect(console.locator(".from-staff p")).to_have_text("Hello")

    staffing = same.put("/v1/operator/presence", json={}).json()
    assert staffing["unanswered"] == 0
    count = staffing["waiting"] + staffing["approvals"] + 1
    customer.post("One more thing", wait=45)
    for name in ("Traces", "Audit", "Overview"):
        await console.locator("#pages").get_by_role("link", name=name).click()
        await expect(console).to_have_title(re.compile(rf"^\({count}\) {name}"))
        await expect(console.get_by_role("link", name="Inbox")).to_have_attribute("data-waiting", str(count))

    await console.goto(f"{desk.url}/console#inbox?id={customer.conversation}")
    held = asyncio.get_running_loop().create_future()
    await console.route("**/messages", held.set_result)
    await box.fill("Goodbye")
    await box.press("Enter")
    await console.get_by_role("button", name="Hand back and close").click()
    assert same.get(f"{path}/ticket").json()["ticket"]["state"] == "claimed"
    await (await held).continue_()
    await expect(console.locator(".inbox-head")).to_contain_text("Closed by cy")
    assert from_staff(customer) == ["Hello", "Goodbye"]

    duty = console.get_by_role("checkbox", name="on duty")
    await duty.uncheck()
    for operator, on_duty in (("di", True), ("cy", False)):
        await console.get_by_role("button", name="Sign out").click()
        await console.goto(f"{desk.url}/console#token={desk.token(operator, roles=['operator'])}")
        await console.get_by_role("link", name="Inbox").click()
        await expect(duty).to_be_checked(checked=on_duty)
    await console.get_by_role("button", name="Sign out").click()


async def test_a_transcript_keeps_up_on_a_gateway_with_no_room_for_a_stream(desk, visit):
    customer = desk.customer("unstreamed")
    customer.say("hello")
    console = await visit(f"{desk.url}/console#token={desk.token('ed', roles=['operator'])}")
    await expect(console.locator("#operator")).to_have_text("ed")
    await console.evaluate("""() => {
      const real = fetch, full = () => new Response("{}", { status: 503, headers: { "Retry-After": "1" } });
      window.fetch = async (path, options) => (path.endsWith("/events") ? full() : real(path, options));
    }""")
    await console.goto(f"{desk.url}/console#inbox?id={customer.conversation}")
    await expect(console.locator(".from-customer p")).to_have_text(["hello"])
    customer.say("thanks")
    await expect(console.locator(".from-customer p")).to_have_text(["hello", "thanks"])
    await console.get_by_role("button", name="Sign out").click()


async def test_an_operator_whose_id_is_not_their_tokens_sub_can_answer(desk, visit):
    """The page holds a token with another `sub`, as it does where `jwt_customer_claim` is set."""
    customer, real = desk.customer("claimed"), desk.token("小方", roles=["operator"])
    customer.say("hello")
    console = await visit(f"{desk.url}/console")
    await console.route(
        "**/v1/operator/**",
        lambda route: route.continue_(headers=route.request.headers | {"authorization": f"Bearer {real}"}),
    )
    await console.get_by_label("Operator token").fill(desk.token("provider|17", roles=["operator"]))
    await console.get_by_role("button", name="Sign in", exact=True).click()
    await expect(console.locator("#operator")).to_have_text("小方")
    await console.goto(f"{desk.url}/console#inbox?id={customer.conversation}")
    await console.get_by_role("button", name="Take over").click()
    await expect(console.get_by_role("textbox", name="Message to the customer")).to_be_focused()
    await console.get_by_role("button", name="Hand back and close").click()
    await expect(console.locator(".inbox-head")).to_contain_text("Closed by 小方")
    async with console.expect_response(lambda response: "signing_out" in (response.request.post_data or "")):
        await console.get_by_role("button", name="Sign out").click()
