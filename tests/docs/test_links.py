"""Every link in a page, and every mention of a page anywhere in the tree, leads somewhere."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FENCED = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)\s]+)\)")
MENTION = re.compile(r"(?<![\w/.-])(?:docs/[\w/-]+|bench/README|agents/shop/README)\.md(?:#[\w-]+)?")
CODE_PATH = re.compile(r"`((?:router|agents|bench|tests)/[\w./-]*)`")


@pytest.fixture(scope="module")
def texts():
    """The tracked text files, except the release tests, which name the pages of the released commit."""
    listing = subprocess.check_output(["git", "grep", "-Ilz", "", "--", ":!tests/release"], cwd=ROOT, text=True)
    return {name: (ROOT / name).read_text("utf-8") for name in listing.split("\0") if name}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(target, page):
    path, _, anchor = target.partition("#")
    found = page.parent / path if path else page
    return found.exists() and (not anchor or anchor in anchors(found))


def test_relative_links_resolve(texts):
    pages = {name: FENCED.sub("", text) for name, text in texts.items() if name.endswith(".md")}
    links = [(name, target) for name, text in pages.items() for target in LINK.findall(text)]
    assert links
    assert [(name, target) for name, target in links if not resolves(target, ROOT / name)] == []


def test_mentioned_pages_exist(texts):
    mentions = [(name, target) for name, text in texts.items() for target in MENTION.findall(text)]
    assert mentions
    assert [(name, target) for name, target in mentions if not resolves(target, ROOT / "README.md")] == []


def test_the_code_that_pages_name_exists(texts):
    paths = [(name, path) for name, text in texts.items() if name.endswith(".md") for path in CODE_PATH.findall(text)]
    assert paths
    assert [(name, path) for name, path in paths if not (ROOT / path).exists()] == []


def test_a_missing_page_or_heading_is_noticed():
    page = ROOT / "README.md"
    assert resolves("#limits", page)
    assert not resolves("#no-such-heading", page)
    assert not resolves("no-such-page.md", page)
