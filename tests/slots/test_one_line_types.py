"""In the tables, a value that starts with `?` is unsure."""

import doctest
from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.slots import Parsed, built_in

TYPES = ["organisation", "person", "tax_id", "email", "phone", "quantity"]
CODE = "91110000600037341L"
BLOCK = (
    "户名：苏州白鹭食品厂\n开户行及账号：中国银行股份有限公司苏州分行 320501595036000\n"
    "名    称：苏州白鹭食品有限公司\n纳税人识别号：9111 0000 6000 3734 1l\n地 址、电 话：苏州市竹园路9号 0512-68001234"
)

UNASKED = [
    ("organisation", "抬头 是非文化传媒有限公司", "?是非文化传媒有限公司"),
    ("organisation", BLOCK, "苏州白鹭食品有限公司"),
    ("organisation", f"开公司发票，抬头是成都求是科技有限公司重庆分公司，税号{CODE}", "成都求是科技有限公司重庆分公司"),
    ("organisation", "抬头：白鹭（苏州）投资中心（有限合伙），要专票", "白鹭（苏州）投资中心（有限合伙）"),
    ("organisation", "要開發票，抬頭是華為貿易有限公司", "華為貿易有限公司"),
    ("organisation", "帮我把发票开给开心果食品有限公司吧", "开心果食品有限公司"),
    ("organisation", "发票抬头写南京大学", "南京大学"),
    ("organisation", f"美的集团股份有限公司 {CODE}", "美的集团股份有限公司"),
    ("organisation", "Company invoice for          to Special Steel Ltd, tax id 1", "Special Steel Ltd"),
    ("organisation", "Please invoice Müller & Söhne GmbH & Co. KG.", "Müller & Söhne GmbH & Co. KG"),
    ("organisation", "make it out to Food for Thought, Inc. please", "Food for Thought, Inc."),
    ("organisation", "not Acme Ltd but Heron (UK) Ltd, Leeds Branch", "Heron (UK) Ltd, Leeds Branch"),
    ("organisation", "Bank: Northern Bank plc\nCompany: Heron B.V.\nVAT: NL004495445B01", "Heron B.V."),
    ("organisation", "开户行：招商银行股份有限公司", None),
    ("organisation", "我要开公司发票", None),
    ("organisation", "I need a company invoice, my time is limited", None),
    ("organisation", "Company invoice please", None),
    ("organisation", "the title is wrong", None),
    ("organisation", "抬头写错了", None),
    ("person", "开个人发票，抬头写林小满", "林小满"),
    ("person", "make it out to Dana O'Neil and email it", "Dana O'Neil"),
    ("person", "抬头写个人", None),
    ("person", "抬头是白鹭食品有限公司", None),
    ("person", "make it out to my company", None),
    ("person", "Dana Reed", None),
    ("tax_id", BLOCK, CODE),
    ("tax_id", f"Heron Ltd {CODE.lower()} thanks", CODE),
    ("tax_id", "税号 330106719512345", "330106719512345"),
    ("tax_id", "our EIN is 04-2103594", "04-2103594"),
    ("tax_id", "VAT: NL 0044.95.445.B01", "NL004495445B01"),
    ("tax_id", "330106719512345", None),
    ("email", "to dana.o'neil@example.com.", "dana.o'neil@example.com"),
    ("email", "发到lan＠example。com。谢谢", "lan@example.com"),
    ("email", "not to a@example.com but to b@example.com", "b@example.com"),
    ("email", "it changed from a@example.com to b@example.com, resend", "b@example.com"),
    ("email", "别发到a@example.com，发'b@example.com'", "b@example.com"),
    ("email", "dana@example,com", "?dana@example.com"),
    ("email", "dana@example", "?dana@example"),
    ("email", "dana at example dot com", "?dana@example.com"),
    ("email", "a@example.com\nBcc: b@example.com", "?a@example.com"),
    ("email", "I bought it at example.com", None),
    ("phone", BLOCK, "051268001234"),
    ("phone", "call (212) 555-0123", "2125550123"),
    ("phone", "账号：13800138000", None),
    ("quantity", "兑换2百积分", "200"),
    ("quantity", "帮我换一下１千积分", "1000"),
    ("quantity", "redeem 300 points, not 200", "300"),
    ("quantity", "200 or 300", "?200"),
    ("quantity", "the blue one", None),
]
ASKED = [
    ("organisation", f"{CODE} 广东明理律师事务所", "广东明理律师事务所"),
    ("organisation", f"It's for Red Kite Co., Ltd. and the tax number is {CODE}", "Red Kite Co., Ltd."),
    ("organisation", "我们公司叫上海白鹭贸易有限公司", "上海白鹭贸易有限公司"),
    ("organisation", "Sure, Smith, Jones & Partners LLP", "Smith, Jones & Partners LLP"),
    ("organisation", "University of Leeds", "University of Leeds"),
    ("organisation", "it's heron trading ltd", "heron trading ltd"),
    ("organisation", "白鹭科技", "?白鹭科技"),
    *[
        ("organisation", text, None)
        for text in ("same as last time", "我发给你", "My boss has it", "个人", "Thanks", CODE)
    ],
    ("organisation", "the title is wrong", None),
    ("organisation", "First Harbor Title Company", "First Harbor Title Company"),
    ("organisation", "It should go to Heron Holdings Limited.", "?Heron Holdings Limited"),
    ("organisation", "开杭州白鹭贸易有限公司的发票", "杭州白鹭贸易有限公司"),
    ("organisation", "给力（北京）科技有限公司", "?给力（北京）科技有限公司"),
    ("organisation", "上海我的家装饰有限公司", "?上海我的家装饰有限公司"),
    ("person", "是王芳", "王芳"),
    ("person", "It's Ana de Souza", "Ana de Souza"),
    ("person", "my boss has it", None),
    ("tax_id", "12345678", None),
    ("tax_id", "13800138000", None),
    ("tax_id", "银行账号：571900012310801", None),
    ("tax_id", "91330106MA2B7K9X", "?91330106MA2B7K9X"),
    ("phone", "1380013", "?1380013"),
    *[("quantity", text, "2500") for text in ("2,500", "2.5k", "两千五", "2千5", "two thousand five hundred")],
    *[
        ("quantity", text, None)
        for text in ("-5", "2.5", "0", "负五", "二点五", "give me 2 minutes", "等一下", "the 2nd")
    ],
]
CORRECTIONS = [
    ("organisation", "Acme Tools Ltd", "sorry, Toys, not Tools", "Acme Toys Ltd"),
    ("organisation", "Acme Tools Ltd", "it's Acme Toys Ltd, not Tools", "Acme Toys Ltd"),
    ("organisation", "Acme Tools Ltd", "Tools should be Toys", "Acme Toys Ltd"),
    ("organisation", "Acme Tools Ltd", "it's the Nanjing branch", "?Acme Tools Ltd Nanjing branch"),
    ("organisation", "Acme Tools Ltd", "Tuesday, not Monday", None),
    ("organisation", "Acme Tools Ltd", f"Tax ID {CODE}", None),
    ("organisation", "苏州白路食品有限公司", "打错了，是苏州白鹭食品有限公司", "苏州白鹭食品有限公司"),
    ("organisation", "苏州白路食品有限公司", "不是白路，是白鹭", "苏州白鹭食品有限公司"),
    ("organisation", "苏州白鹭食品有限公司", "是南京分公司", "?苏州白鹭食品有限公司南京分公司"),
    ("organisation", "苏州白鹭食品有限公司", "是个人不是公司", None),
    ("person", "Dana Reed", "Reid, not Reed", "Dana Reid"),
    ("quantity", "200", "one more question", None),
    ("quantity", "200", "改成三百", "300"),
]


def shown(found):
    return found and ("" if found.sure else "?") + found.value


@pytest.mark.parametrize(("name", "text", "value"), UNASKED)
def test_a_request_gives_only_what_is_clearly_there(name, text, value):
    assert shown(built_in(name).parse(text, asked=False)) == value


@pytest.mark.parametrize(("name", "text", "value"), ASKED)
def test_an_answer_is_told_from_words_that_are_no_value(name, text, value):
    assert shown(built_in(name).parse(text, asked=True)) == value


@pytest.mark.parametrize(("name", "current", "text", "value"), CORRECTIONS)
def test_a_later_message_changes_a_value_only_if_it_mends_it(name, current, text, value):
    assert shown(built_in(name).merge(current, text)) == value


@pytest.mark.parametrize(
    ("name", "typed", "blocking"),
    [
        ("tax_id", CODE.lower(), []),
        ("tax_id", CODE[:-1] + "M", [False]),
        ("tax_id", "12345678", [True]),
        ("email", "a＠example.com", []),
        ("email", "a@example.com\nBcc: b@example.com", [True]),
        ("phone", "138 0013 8000", []),
        ("phone", "12", [True]),
        ("quantity", "两百", []),
        ("quantity", "-5", [True]),
        ("organisation", "Acme\nLtd", [True]),
    ],
)
def test_what_is_typed_in_a_form_is_checked(name, typed, blocking):
    kind = built_in(name)
    assert [flaw.blocking for flaw in kind.check(kind.from_fields({"": typed}))] == blocking


@pytest.mark.parametrize("name", TYPES)
def test_the_examples_in_each_module_hold(name):
    result = doctest.testmod(import_module(f"router.slots.{name}"))
    assert result.attempted and not result.failed


PIECES = [
    "抬頭",
    "：",
    "是",
    "華為",
    "有限公司",
    "（",
    "）",
    "林小满",
    "，",
    "\n",
    " ",
    "Acme",
    " Ltd",
    ".",
    "not ",
    "İ",
    "２",
    "百",
    "万",
    "两",
    "5",
    "@",
    "one ",
    "k",
    "税号",
    "make it out to ",
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.booleans())
def test_any_text_is_read_and_a_name_is_a_part_of_what_was_typed(text, asked):
    for name in TYPES:
        if found := built_in(name).parse(text, asked=asked):
            assert found.value
            assert name not in ("organisation", "person") or found.value in text


@pytest.mark.parametrize("text", ["{order_id}{tax_id}有限公司", "Bill Acme Ltd"])
def test_a_name_whose_start_is_in_doubt_is_whole_and_unsure(text):
    assert built_in("organisation").parse(text, asked=True) == Parsed(text, sure=False)
