"""Chromium, through Playwright's async API: the sync one leaves a loop running that breaks later async tests."""

import shutil

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.gateway.web.chat_page import ChatPage

BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
PATIENCE_MS = 30_000
REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) => console.error(`CSP: ${event.violatedDirective}`))
"""

expect.set_options(timeout=PATIENCE_MS)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert path, "The web tests need chromium on PATH; `./run test` installs it."
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield launched
        await launched.close()


@pytest_asyncio.fixture(loop_scope="session")
async def visit(browser):
    """Opens an address in a new profile. The test fails on any console error, exception or CSP violation."""
    contexts, errors = [], []

    async def open_page(url, *, outage=False, **options):
        def heard(message):
            if message.type == "error" and not (outage and "net::ERR_" in message.text):
                errors.append(f"{message.text} {message.location['url']}")

        context = await browser.new_context(**{"locale": "en-US"} | options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", heard)
        context.on("weberror", lambda thrown: errors.append(str(thrown.error)))
        await context.add_init_script(REPORT_VIOLATIONS)
        page = await context.new_page()
        await page.goto(url)
        return page

    yield open_page
    for context in contexts:
        await context.close()
    assert errors == []


@pytest.fixture
def open_chat(visit):
    async def opened(url, **options):
        chat = ChatPage(await visit(url, **options))
        await expect(chat.box).to_be_enabled()
        return chat

    return opened
