"""The chat, as a customer handles it."""

from contextlib import asynccontextmanager

from playwright.async_api import expect

PHONE = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}

# The page clips its own overflow, so each element is measured rather than the document.
_OVERFLOWING = """(width) => [...document.querySelectorAll("body, body *")]
  .filter((node) => node.checkVisibility() && !node.matches(".visually-hidden"))
  .filter((node) => {
    const { left, right } = node.getBoundingClientRect();
    const scrolls = getComputedStyle(node).overflowX === "auto" && node.scrollWidth > node.clientWidth;
    return left < 0 || right > width + 0.5 || scrolls;
  })
  .map((node) => node.outerHTML.slice(0, 80))"""


async def overflowing(page):
    return await page.evaluate(_OVERFLOWING, page.viewport_size["width"])


class ChatPage:
    def __init__(self, page):
        self.page = page
        self.box = page.locator("#message")
        self.log = page.get_by_role("log")
        self.said = self.log.locator(".customer .bubble")
        self.replies = self.log.locator(".turn[data-status=done] .reply")
        self.form = self.log.get_by_role("form")
        self.cards = self.log.locator(".card")

    async def send(self, text):
        await self.box.fill(text)
        await self.box.press("Enter")

    @asynccontextmanager
    async def answered(self):
        """Waits for the reply to what the block does."""
        before = await self.replies.count()
        yield
        await expect(self.replies).to_have_count(before + 1)

    async def say(self, text):
        async with self.answered():
            await self.send(text)
        return self.replies.last

    async def click(self, name, within=None):
        async with self.answered():
            await (within or self.page).get_by_role("button", name=name).click()
        return self.replies.last

    async def tab_to(self, target, key="Tab"):
        for _ in range(12):
            await self.page.keyboard.press(key)
            if await target.evaluate("(node) => node === document.activeElement"):
                return
        raise AssertionError(f"{key} never reached {target}")
