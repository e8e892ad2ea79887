import subprocess

import httpx
import pytest
from playwright.async_api import expect

from tests.deploy.servers import ports
from tests.support.customer import Customer
from tests.support.desk import eventually

pytestmark = pytest.mark.asyncio(loop_scope="session")

QUESTION, REWORDED = "Do you engrave initials?", "Can initials be engraved?"
ANSWER = "We do, <b>free</b> of charge."


@pytest.fixture
def replica(desk, tmp_path):
    """A second gateway and coordinator in one process, which answers the turns that it accepts."""
    port = ports("http")["http"]
    command = [*desk.command, "serve", "desk", "--port", str(port), "--data-dir", str(desk.data_dir)]
    url = f"http://127.0.0.1:{port}"
    with (
        (log := tmp_path / "replica.log").open("w") as out,
        subprocess.Popen(command, env=desk.env, stdout=out, stderr=out) as process,
    ):
        try:
            eventually(
                lambda: '"routing"' in log.read_text() and httpx.get(f"{url}/readyz", verify=False).is_success, 60
            )
            yield url, log
        finally:
            process.terminate()


async def test_a_taught_answer_reaches_another_replica_and_undo_takes_it_away(desk, replica, visit):
    url, log = replica

    def ask(text):
        return Customer(url, desk.token("customer-1")).say(text)

    assert all(
        ask(text)["reply"] != ANSWER for text in (QUESTION, QUESTION, "Engrave initials? jo@example.com", REWORDED)
    )
    with desk.customer("ann", roles=["operator"]).http as staff:
        eventually(lambda: REWORDED in staff.get("/v1/operator/gaps").text)
    page = await visit(f"{desk.url}/console#token={desk.token('ann', roles=['operator'])}")
    await page.get_by_role("link", name="Teach").click()
    row = page.get_by_label("What it missed").get_by_role("listitem").filter(has_text=QUESTION)
    await expect(row).to_contain_text("4×")
    await expect(row).to_contain_text("[EMAIL_1]")
    await row.get_by_role("button", name="Teach").click()
    await expect(page.get_by_label("What customers ask")).to_have_value(f"{QUESTION}\n{REWORDED}")
    await page.get_by_label("Answer (English)").fill(ANSWER)
    await page.get_by_label("Try it on a message").fill("is engraving of initials available")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("definition").last).to_contain_text(f"this lesson{ANSWER}")
    assert ask(QUESTION)["reply"] != ANSWER

    await page.get_by_role("button", name="Go live").click()
    lesson = page.get_by_label("Lessons").get_by_role("listitem").filter(has_text=ANSWER)
    await expect(lesson).to_be_visible()
    await expect(row).to_have_count(0)
    turn = eventually(lambda: (turn := ask(QUESTION))["reply"] == ANSWER and turn, 10)
    eventually(lambda: turn["trace_id"] in log.read_text())

    await lesson.get_by_role("button", name="Edit").click()
    await expect(page.get_by_role("dialog", name="Edit the lesson")).to_be_visible()
    await page.get_by_label("What customers ask").fill(f"{QUESTION}\nAre you open on Sunday?")
    await page.get_by_role("button", name="Go live").click()
    await expect(page.get_by_role("alert")).to_contain_text("opening-hours may break")
    await expect(page.get_by_role("button", name="Go live anyway")).to_be_visible()
    await page.get_by_role("button", name="Cancel").click()

    await page.get_by_role("button", name="中文").click()
    await page.get_by_role("button", name="撤销").click()
    await expect(page.get_by_text("还没有教过任何内容")).to_be_visible()
    await expect(page.get_by_text(QUESTION)).to_be_visible()
    eventually(lambda: ask(QUESTION)["reply"] != ANSWER, 10)
