"""Questions as customers put them."""

import pytest

from router.knowledge.passages import passages_of
from router.knowledge.ranking import best, indexed
from router.settings.sections import KnowledgeSettings
from tests.support.desk import ROOT

WARRANTY = {"en": "## Warranty\nEverything has a warranty of a year.", "zh": "## 保修多久\n所有商品保修一年。"}


@pytest.mark.parametrize(
    ("language", "question", "headings"),
    [
        ("en", "how long do i have to return something", ["Time limit for returns"]),
        ("en", "how long do i have to return somthing", ["Time limit for returns"]),
        ("en", "is there a warranty on the keyboard", ["Warranty"]),
        ("en", "is there a manual for the keyboard", []),
        ("zh", "键盘保修多久", ["保修多久"]),
    ],
)
def test_a_slip_or_a_product_does_not_hide_the_passage(language, question, headings):
    text = (ROOT / f"contracts/knowledge/returns.{language}.md").read_text() + "\n" + WARRANTY[language]
    among = [indexed(passage) for passage in passages_of(f"returns.{language}.md", text)]
    assert [passage.headings[-1] for passage in best(question, among, {}, KnowledgeSettings())[:1]] == headings


@pytest.mark.parametrize("text", ["will I be charged if I cancel?", "取消订单要手续费吗", "is there a fee to cancel?"])
def test_asking_what_cancelling_costs_quotes_the_policy(desk, text):
    reply = desk.customer().say(text)["reply"]
    assert "full amount is refunded" in reply or "全额退款" in reply


@pytest.mark.parametrize(
    ("language", "message", "headings"),
    [
        ("en", "What is the return policy? My nephew's birthday is coming and he is picky.", ["Return policy"]),
        ("en", "my sister recommended your shop, how long does a refund take", ["How long a refund takes"]),
        ("en", "I need help understanding the refund policy before buying boots", ["Return policy"]),
        ("en", "I read your return policy yesterday. Is there a loyalty scheme?", []),
        ("zh", "想给家里老人买个按摩椅，退货政策是什么？", ["退货政策"]),
        ("zh", "退货政策我看过了，有会员折扣吗？", []),
    ],
)
def test_a_story_neither_hides_the_question_nor_answers_for_it(language, message, headings):
    text = (ROOT / f"contracts/knowledge/returns.{language}.md").read_text()
    among = [indexed(passage) for passage in passages_of(f"returns.{language}.md", text)]
    assert [passage.headings[-1] for passage in best(message, among, {}, KnowledgeSettings())[:1]] == headings
