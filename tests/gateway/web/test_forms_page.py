from pathlib import Path

import pytest
from playwright.async_api import expect

from agents.shop import evals as hooks
from router.core.form import Form, FormField, FormOption
from tests.gateway.web.chat_page import PHONE, overflowing
from tests.support.forms import REDIRECT, plant, submitted

pytestmark = pytest.mark.asyncio(loop_scope="session")

GOODS = tuple(FormOption(value=f"sku-{n}", label=f"<b>Mug</b> no. {n:03}", most=n % 3 + 1) for n in range(200))
EVERY_KIND = Form(
    id="f1",
    fields=(
        FormField(name="zip", label="Postcode", value="1", error="Too short.", autocomplete="postal-code"),
        FormField(name="items", label="Items", kind="choices", options=GOODS, value=["sku-1", "sku-1"]),
        FormField(name="few", label="One of a few", kind="choice", options=GOODS[:2]),
        FormField(name="many", label="One of many", kind="choice", options=GOODS, value="sku-7", required=False),
    ),
)


async def test_a_long_form_keeps_what_was_entered_and_sends_it_by_keyboard(desk, open_chat):
    customer = desk.customer()
    plant(desk, customer.say("hello"), EVERY_KIND)
    chat = await open_chat(f"{desk.url}/?conversation={customer.conversation}", **PHONE)
    postcode = chat.form.get_by_label("Postcode")
    await expect(postcode).to_be_in_viewport()
    await expect(postcode).to_have_accessible_description("Too short.")
    await expect(postcode).to_have_attribute("aria-invalid", "true")
    await expect(postcode).to_have_attribute("autocomplete", "postal-code")
    assert await overflowing(chat.page) == []

    await postcode.fill("62704")
    await chat.form.get_by_role("searchbox").fill("mug 197")
    await chat.page.keyboard.press("Enter")
    boxes = chat.form.get_by_role("group", name="Items").get_by_role("checkbox")
    await expect(boxes).to_have_count(2)
    await chat.tab_to(chat.form.get_by_role("checkbox", name="<b>Mug</b> no. 197"))
    for key in ("Space", "Tab", "3", "Tab", "ArrowDown"):
        await chat.page.keyboard.press(key)

    await chat.page.locator("#language").click()
    await expect(chat.form.get_by_role("button", name="继续")).to_be_enabled()
    async with chat.answered():
        await postcode.press("Enter")
    items = ["sku-1"] * 2 + ["sku-197"] * 3
    assert submitted(desk, customer.conversation, 2) == {
        "zip": "62704",
        "items": items,
        "few": "sku-1",
        "many": "sku-7",
    }
    await expect(chat.said.last).to_contain_text("no. 197 × 3")
    await expect(postcode).to_be_hidden()


async def test_a_pasted_address_is_edited_on_its_card_and_the_shop_holds_every_field(writable_desk, open_chat):
    chat = await open_chat(writable_desk.url, **PHONE)
    await chat.say(REDIRECT)
    await chat.click("Edit", chat.cards)
    await expect(chat.form).to_be_focused()
    await expect(chat.form.get_by_label("Postcode")).to_have_value("62701")
    assert await overflowing(chat.page) == []

    city = chat.form.get_by_role("textbox", name="Town or city")
    await city.fill("")
    await chat.form.get_by_label("Postcode").fill("62704")
    await chat.click("Continue")
    await expect(city).to_be_focused()
    await expect(city).to_have_attribute("aria-invalid", "true")
    await city.fill("Springfield")
    await chat.click("Continue")

    await expect(chat.cards.first).to_contain_text("Replaced")
    await chat.click("Confirm", chat.cards.filter(has_text="62704"))
    address = writable_desk.shop("/orders/SO-10088")["address"]
    assert address.pop("country") in ("", "US", "USA", "United States")
    assert address == {
        "recipient": "Dana Reyes",
        "address1": "742 Maple Street",
        "address2": "Apt 4",
        "city": "Springfield",
        "state": "IL",
        "zip": "62704",
        "phone": "217-555-0142",
    }


async def test_two_of_three_mugs_are_returned(writable_desk, open_chat):
    mugs = "UPDATE units SET item_id = 'IT-2401', price = 4900 WHERE order_id = 'SO-10089'"
    hooks.change(Path(writable_desk.environment["SHOP_DATA_DIR"]), mugs + " AND position > 0")
    more = "INSERT INTO units (order_id, position, item_id, price) VALUES ('SO-10089', 3, 'IT-2401', 4900)"
    hooks.change(Path(writable_desk.environment["SHOP_DATA_DIR"]), more)
    chat = await open_chat(writable_desk.url, **PHONE)
    await chat.say("I want to return something from SO-10089")
    await chat.form.get_by_role("checkbox", name="Ceramic mug").check()
    await chat.form.get_by_role("combobox", name="How many: Ceramic mug").select_option(label="2 of 3")
    await chat.click("Continue")
    await expect(chat.said.last).to_contain_text("× 2")
    await expect(chat.cards).to_contain_text("98.00")
    await chat.click("Confirm")
    await expect(chat.cards).to_contain_text("Done")
