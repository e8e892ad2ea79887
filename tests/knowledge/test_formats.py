"""HTML, tables and CSV, read as their writer meant them or refused by name."""

import random

import pytest

from router.knowledge.passages import MAX_PASSAGE_CHARS, passages_of

PAGE = """<!DOCTYPE html><html><head><title>Help</title><style>p {color: red}</style></head><body>
<header>Sign in</header><nav><a href="/">Home</a></nav><script>let a = "<p>x</p>"</script>
<h2>Shipping</h2><p>It is
   $5 &amp; tracked.<p hidden>It was $9.
<details><summary>Abroad?</summary>Yes.</details><p>Ask us.
<h2><button aria-controls="a">Gifts</button></h2><div id="a" hidden>Wrapped free.</div>
<h2>Stock room</h2><!-- roles: staff --><p>Secret.<footer>© Shop</footer></body></html>"""


def read(path, text):
    return [(each.source, each.text, *each.roles) for each in passages_of(path, text)]


@pytest.mark.parametrize(
    ("written", "told"),
    [
        ("| a | b |\n|-|-|\n| UK | $5<br>2 days |", "a | b\nUK | $5; 2 days"),
        ("3&nbsp;days at a café\nà Paris", "3 days at a café à Paris"),
        ("$5<br>2 days", "$5\n2 days"),
        ("Takes <s>10</s> 3 days", "Takes 3 days"),
        ('~~10~~ <del>9</del> <span style="text-decoration: line-through">8</span> 3 days', "3 days"),
        ("$5<sup>1</sup> on the 1<sup>st</sup>", "$5^1 on the 1st"),
        ("Write <your order number> on it", "Write <your order number> on it"),
        ("<table><tr><th>a<th>b<tr><td rowspan=2>UK<td>5\n\n<tr><td>6</table>", "a | b\nUK | 5\nUK | 6"),
        ("<div>$5</div><div>2 days &lt; 3</div>", "$5\n2 days < 3"),
        ("#1003 and\n#sale are no headings", "#1003 and #sale are no headings"),
        ("3. pack\n4. send", "3. pack\n4. send"),
    ],
)
def test_markdown_is_told_as_a_browser_shows_it(written, told):
    assert read("a.md", written) == [("a", told)]


def test_a_heading_needs_no_space():
    assert read("a.md", "#配送\n##运费\n五元。\n＃＃时效\n两天。") == [
        ("配送 › 运费", "五元。"),
        ("配送 › 时效", "两天。"),
    ]


@pytest.mark.parametrize("path", ["help.html", "help.txt"])
def test_a_saved_page_is_split_by_heading_without_its_frame(path):
    assert read(path, PAGE) == [
        ("Help › Shipping", "It is $5 & tracked."),
        ("Help › Shipping › Abroad?", "Yes."),
        ("Help › Shipping", "Ask us."),
        ("Help › Gifts", "Wrapped free."),
        ("Help › Stock room", "Secret.", "staff"),
    ]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.md", "## A\n<!-- roles: staff -->\n<h1>B</h1>\nSecret."),
        ("a.md", "## A\n<!-- roles: staff -->\n<details><summary>B</summary></details>\n\nSecret."),
        ("a.html", "<!-- roles: staff --><html><main><h1>A</h1>Secret.</main>"),
        ("a.html", "<nav><!-- roles: staff --></nav><p>Secret."),
        ("a.csv", "问题,答案,权限\nKeys?,Secret.,staff"),
    ],
)
def test_no_format_loses_a_label(path, text):
    assert [found[1:] for found in read(path, text)] == [("Secret.", "staff")]


def test_each_row_of_an_faq_is_a_passage():
    table = 'FAQ;;\nQuestion;Answer;Keywords\nCost?;"5*2*3\n# cm";price\n;;\nTime?;<p>2</p><p>days</p>;\n'
    assert read("faq.csv", table) == [("faq › Cost?", "5*2*3\n# cm"), ("faq › Time?", "2\ndays")]
    assert passages_of("faq.csv", table)[0].keywords.split() == ["price"]


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("a.csv", "zone,fee\nUK,5", "columns `question` and `answer`"),
        ("a.csv", "question,answer\nCost?,", "line 2 needs both"),
        ("a.csv", "question,answer,audience\nKeys?,Secret.,staff", "line 2: `audience` restricts nothing"),
        ("a.md", "# A\n\n<s>10 days\n\n# B\nFree.", "line 3: a tag that strikes text out is not closed"),
        ("a.html", "<div id=app></div><script>run()</script>", "has no text"),
    ],
)
def test_what_cannot_be_read_properly_is_refused(path, text, cause):
    with pytest.raises(ValueError, match=cause):
        passages_of(path, text)


@pytest.mark.parametrize("seed", range(5))
def test_every_piece_of_a_long_table_has_its_header_and_whole_rows(seed):
    chance = random.Random(seed)
    rows = [f"zone {at} | {'About 3. ' * chance.randint(0, 20)}days" for at in range(60)]
    pieces = [each.text for each in passages_of("a.md", "\n".join(["Zone | Time", "--|--", *rows]))]
    assert len(pieces) > 1
    assert all(piece.startswith("Zone | Time\n") and len(piece) <= MAX_PASSAGE_CHARS for piece in pieces)
    assert [row for piece in pieces for row in piece.split("\n")[1:]] == rows
