import pytest
from playwright.async_api import expect

from tests.gateway.web.chat_page import PHONE
from tests.support.desk import RunningDesk
from tests.support.wallet import wallet_workspace

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_card_that_waits_for_staff_can_be_withdrawn(open_chat, tmp_path):
    with RunningDesk(tmp_path / "data", wallet_workspace(tmp_path)) as desk:
        chat = await open_chat(f"{desk.url}/#token={desk.token('customer-1')}", outage=True, **PHONE)
        await chat.say("pay out 200")
        await chat.click("Confirm")
        await expect(chat.cards).to_contain_text("Waiting for the shop’s approval")
        await expect(await chat.click("Withdraw")).to_contain_text("Pay out 200?")
        await expect(chat.cards).to_have_attribute("data-state", "rejected")
        operator = desk.customer("staff", roles=["operator"]).http
        assert operator.get("/v1/operator/approvals").json()["approvals"] == []
