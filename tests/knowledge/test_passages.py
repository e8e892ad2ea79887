"""Markdown as people write it, split by heading, and labels that fail closed."""

import pytest

from router.knowledge.passages import MAX_PASSAGE_CHARS, passages_of

DOCUMENT = """\
Care
====

Wash **cold**,
and see [the chart](https://shop.example/chart). <!-- ask Ops -->

## Wool
- no dryer
- no bleach

```
# not a heading
```

| size | cm |
| --- | --- |
| M | 96 |

## Stock room
<!-- roles: staff -->
Keys are at the till.

### Safe
<!-- roles: manager -->
Two people open it.

## 丝绸
请手洗，
不要暴晒。
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_heading_gives_plain_text_with_its_source_and_inherited_roles(newline):
    found = passages_of("care.md", DOCUMENT.replace("\n", newline))
    assert [(p.source, p.text, sorted(p.roles), p.language) for p in found] == [
        ("Care", "Wash cold, and see the chart (https://shop.example/chart).", [], "en"),
        ("Care › Wool", "• no dryer\n• no bleach\n# not a heading\nsize | cm\nM | 96", [], "en"),
        ("Care › Stock room", "Keys are at the till.", ["staff"], "en"),
        ("Care › Stock room › Safe", "Two people open it.", ["manager", "staff"], "en"),
        ("Care › 丝绸", "请手洗，不要暴晒。", [], "zh"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "---\nroles: [staff]\nlayout: page\n---\n# A\nSecret.",
        "---\nroles:\n  - staff\n---\nSecret.",
        "<!-- roles: staff -->\n# A\nSecret.\n# B\nSecret.",
        "# A <!-- roles: staff -->\nSecret.",
        "# A\n<!--Roles：staff-->\nSecret.",
        "# A\n<!-- roles: staff --> Secret.",
        "# A\n<!--\nkeywords: key\nroles: staff\n-->\n## B\nSecret.",
    ],
)
def test_a_label_holds_however_it_is_written(text):
    assert {(passage.text, passage.roles) for passage in passages_of("a.md", text)} == {
        ("Secret.", frozenset({"staff"}))
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# A\n<!-- role: staff -->\nSecret.", "line 2: `role` restricts nothing"),
        ("---\naudience: staff\n---\nSecret.", "`audience` restricts nothing"),
        ("# A\n<!-- roles: -->\nSecret.", "names no role"),
        ("# A\n<!-- roles staff -->\nSecret.", "line 2: write a label as"),
        ("# A\n<!-- keywords: key; roles: staff -->\nSecret.", "line 2: write a label as"),
        ("---\nroles: staff\n# A\nSecret.", "front matter is not closed"),
        ("# A\nroles: staff\n\nSecret.", "line 2: write a label as"),
        ("# A\nOpen.\n\n<!-- roles: staff -->\n# B\nSecret.", "line 4: put `roles` directly under its heading"),
        ("# A\n<!-- roles: staff -->\n# B\nSecret.", "line 2: `roles` covers no text"),
        ("---\nroles: [staff\n---\nSecret.", "not valid YAML"),
        ("# Only a heading", "has no text"),
    ],
)
def test_a_label_that_might_not_hold_is_an_error(text, cause):
    with pytest.raises(ValueError, match=f"a.md.*{cause}"):
        passages_of("a.md", text)


@pytest.mark.parametrize("sentence", ["It costs 2.50 to wash this. ", "这件衣服请手洗。", "x"])
def test_a_long_section_is_split_between_sentences_and_loses_nothing(sentence):
    pieces = [passage.text for passage in passages_of("a.md", sentence * 1_300)]
    assert all(len(piece) <= MAX_PASSAGE_CHARS and piece.endswith(sentence.strip()) for piece in pieces)
    assert "".join(pieces).replace(" ", "") == (sentence * 1_300).replace(" ", "")
