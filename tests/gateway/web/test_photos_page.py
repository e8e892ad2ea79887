"""A customer reports damage with a photo, and an operator sees it."""

import pytest
from playwright.async_api import expect

from tests.gateway.web.chat_page import overflowing
from tests.support.photos import chosen, picture

pytestmark = pytest.mark.asyncio(loop_scope="session")

PASTE = """(box, bytes) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png", { type: "image/png" }));
  box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
}"""


async def test_damage_reported_with_a_photo_reaches_an_operator(writable_desk, visit, open_chat):
    desk = writable_desk
    chat = await open_chat(f"{desk.url}/#token={desk.token('customer-1')}")
    tray = chat.page.locator("#photos img")
    async with chat.page.expect_file_chooser() as chooser:
        await chat.page.get_by_role("button", name="Attach a photo").click()
    await (await chooser.value).set_files(chosen(picture((800, 600), orientation=6)))
    await expect(tray).to_have_js_property("naturalWidth", 600)
    await chat.say("The lamp in SO-10089 arrived broken")
    await expect(chat.cards).to_contain_text("A photo of the damage helps")
    await expect(await chat.click("Confirm")).to_contain_text("under review")

    console = await visit(f"{desk.url}/console#token={desk.token('operator-1', roles=['operator'])}")
    await console.get_by_role("link", name="Inbox").click()
    await console.locator(".inbox-waiting").get_by_role("link").filter(has_text="A claim with photos").last.click()
    seen = console.locator(".inbox-photos > .row img")
    await expect(seen).to_have_js_property("naturalHeight", 800)
    await expect(console.locator(".inbox-about")).to_contain_text("SO-10089")
    await seen.click()
    await expect(console.get_by_role("dialog").get_by_role("img")).to_be_visible()
    await console.get_by_role("button", name="Close photo").click()

    await chat.box.evaluate(PASTE, list(picture(kind="PNG", colour="green")))
    await expect(tray).to_have_count(2)
    await chat.page.reload()
    await chat.page.set_viewport_size({"width": 375, "height": 667})
    await expect(tray).to_have_count(2)
    assert await overflowing(chat.page) == []
    await chat.page.get_by_role("button", name="Remove photo 1").click()
    await expect(tray).to_have_count(1)
    await console.reload()
    await expect(seen).to_have_js_property("naturalHeight", 40)
    await console.locator(".inbox-head").get_by_role("button", name="Close").click()
    await console.get_by_role("button", name="Sign out").click()
