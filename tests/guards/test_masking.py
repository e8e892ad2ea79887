import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.core.form import Form, FormField
from router.guards.masking import Masker, typed_into
from router.guards.personal import Prefilter
from router.language.lexicon import expression
from router.messages import Personal

KNOWN = [
    Personal(kind="name", value="May Quill"),
    Personal(kind="name", value="欧阳青"),
    Personal(kind="address", value="Flat 9, Larch House"),
    Personal(kind="address", value="翠湖 花园 3 期"),
]


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("call 138 0013 8000 or 13900139000", "call [PHONE_1] or [PHONE_2]"),
        ("电话１３８００１３８０００谢谢", "电话[PHONE_1]谢谢"),
        ("座机010-87654321", "座机[PHONE_1]"),
        ("(415) 555-0132, +44 20 7946 0958", "[PHONE_1], [PHONE_2]"),
        ("my phone is 4155550132", "my phone is [PHONE_1]"),
        ("发到a.b+c@example.com吧", "发到[EMAIL_1]吧"),
        ("4111 1111 1111 1111 and 4111111111111111", "[CARD_1] and [CARD_2]"),
        ("卡号6222020200112233445", "卡号[CARD_1]"),
        ("身份证11010519491231002X。", "身份证[ID_1]。"),
        ("ssn 078-05-1120, passport no. E12345678", "ssn [ID_1], passport no. [ID_2]"),
        ("my password is hunter2, ok", "my password is [SECRET_1], ok"),
        ("密码是abc123啊", "密码是[SECRET_1]啊"),
        ("key sk-abcdefghijklmnop1234", "key [SECRET_1]"),
        ("http://shop.test/i/1?sig=0123456789abcdef", "http://shop.test/i/1?sig=[SECRET_1]"),
        ("send it to 12 Elm Street, Leeds", "send it to [ADDRESS_1], Leeds"),
        ("寄到上海市南京路100号3栋502室", "寄到上海市[ADDRESS_1]"),
        ("I am may quill. May I ask? may be", "I am [NAME_1]. [NAME_2] I ask? may be"),
        ("我是欧阳青，住翠湖花园3期", "我是[NAME_1]，住[ADDRESS_2]"),
        ("flat 9 larch house", "[ADDRESS_1]"),
    ],
)
def test_personal_data_becomes_placeholders_and_comes_back(text, masked):
    masker = Masker(KNOWN)
    assert masker.mask(text) == masked
    assert masker.restore(masked) == text


@pytest.mark.parametrize(
    "text",
    [
        "SO-10086 SF1029384756 YT5647382910 #W2378156 INV-5001 1Z999AA10123456784 SO-1380013800",
        "tracking number 4111111111111111, 订单号13800138000, 快递单号 773012345678",
        '{"item_id":"1656367028","tracking_number":"13800138000","total":"1299.00","at":"2026-12-25T10:00:00"}',
        "9400 1000 0000 0000 0000 00, 113-1234567-1234567, 773012345678, 2026122512345678901, 430123456789012",
        "call me about order 12345678; 联系不上快递 773012345678; tracking no. 1234 5678 9012 3456",
        "call me on 2026-12-25 10:00; 139.00 1599.00; my card was charged 12345.67; the enamel pin SO-10086",
        '{"name":"Headphones","id":"1656367028","payment_method_id":"credit_card_9513926"}',
        "修改收货人地址，我叫了快递; my password is wrong; 2 parcels on the road; 2 @ 49.00",
        "I forgot my password and the pin is bent; 2 items on the way; Mayonnaise",
    ],
)
def test_order_and_tracking_numbers_and_plain_words_survive(text):
    assert Masker(KNOWN).mask(text) == text


@pytest.mark.parametrize(
    ("lead", "value", "tail"),
    [
        *(("", phone, "") for phone in ("138.0013.8000", "1380 013 8000", "138 - 0013 - 8000", "(+86)13800138000")),
        *(
            ("", phone, "")
            for phone in ("1 3 8 0 0 1 3 8 0 0 0", "幺三八零零一三八零零零", "(415)5550132", "01087654321")
        ),
        ("帮我查订单，", "13800138000", ""),
        ("查快递 ", "13800138000", ""),
        ("about my order. ", "415-555-0132", ""),
        ("tel", "13800138000", "thanks"),
        ("SO-10086 ", "138 0013 8000", " 2件"),
        ('{"note":"ring first\\n', "13800138000", '"}'),
        ('{"note":"for\\n', "May Quill", '"}'),
        ('{"note":"for\\n', "may@example.com", '"}'),
        ("reach me at ", "415-5550132", ""),
        ("", "4155550132", " is my number"),
        ("電話 ", "9123 4567", ""),
        ("mobile: ", "06.12.34.56.78", ""),
        *(("", card, "") for card in ("4111.1111.1111.1111", "4111  1111  1111  1111", "41111111 11111111")),
        ("paid with ", "4111 1111 1111 1111", " 12/28"),
        ("", "378282246310005", ""),
        ("银行卡 ", "622202 0200112233 445", ""),
        ("IBAN: ", "DE89 3704 0044 0532 0130 00", " please"),
        *(("", number, "") for number in ("110105 1949 1231 002X", "1101 0519 4912 3100 2x", "A123456(7)")),
        ("身份证号", "110105491231002", ""),
        ("my SSN is ", "078 05 1120", ""),
        *(("", mail, "") for mail in ("may at example dot com", "may(at)example.com", "12345678@qq。com")),
        ("/find?to=", "may%40example.com", ""),
        ("my password is ", "sunshine", "."),
        ("redis://:", "s3cr3t", "@localhost:1"),
        ("安全码", "123", ""),
        ("My name is ", "Ida Brandt", " and I paid"),
        ("收件人：", "王小雨", "，谢谢"),
        ("to ", "12 elm street", ""),
    ],
)
def test_the_whole_value_is_masked_however_it_is_typed(lead, value, tail):
    assert re.fullmatch(rf"{re.escape(lead)}\[[A-Z]+_1]{re.escape(tail)}", Masker(KNOWN).mask(lead + value + tail))


@pytest.mark.parametrize("value", ["13800138000", "Flat 9, Larch House", "may@example.com"])
def test_a_cut_never_leaves_half_of_a_personal_value(value):
    masker, text = Masker(KNOWN), f"it is {value} now"
    for limit in range(1, len(text)):
        cut = masker.clip(text, limit)
        assert len(cut) <= limit and (value in cut or f"is {value[0]}" not in cut)


def test_a_personal_field_makes_its_value_known_everywhere():
    masker = Masker(fields={"recipient": "name"})
    assert masker.mask("for Ida Brandt") == "for Ida Brandt"
    masker.learn({"orders": [{"recipient": "Ida Brandt", "item": "Lamp"}]})
    assert masker.mask("for Ida Brandt: Lamp") == "for [NAME_1]: Lamp"


PIECES = st.sampled_from(
    ["[PHONE_1]", "[NAME_2]", "13800138000", "a@b.cn", "May Quill", "欧阳青", "pin: ", "-", " ", "İ"]
)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(PIECES | st.text(max_size=6), max_size=8).map("".join), max_size=3))
def test_restoring_undoes_masking_whatever_the_text(texts):
    masker = Masker(KNOWN)
    masked = [masker.mask(text) for text in texts]
    assert [masker.restore(text) for text in masked] == texts
    assert not any("欧阳青" in text for text in masked)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("我住杭州市西湖区翠苑小区3栋2单元501，微信wxm_1988", "我住杭州市西湖区[ADDRESS_1]，微信[PHONE_2]"),
        ("im at 12 elm st apt 4b springfield", "im at [ADDRESS_1]"),
        ("42 Baker Street, Flat 3, London NW1 6XE for SO-10086", "[ADDRESS_1] for SO-10086"),
        ("12 Elm Street, order 10086", "[ADDRESS_1], order 10086"),
        ("我是王小明，查订单", "我是[NAME_1]，查订单"),
        ("my name is jo bloggs and i want SO-10086", "my name is [NAME_1] and i want SO-10086"),
        ("my name is wrong", "my name is wrong"),
        ("call me on 07700900123 or 4155550132", "call me on [PHONE_1] or [PHONE_2]"),
        ("13800138000 and tracking 4155550132", "[PHONE_1] and tracking 4155550132"),
    ],
)
def test_details_given_in_passing_are_masked_to_their_end(text, masked):
    assert Masker().mask(text) == masked


@pytest.mark.parametrize(
    "slots",
    [
        {"_values": {"address.recipient": "Isolde Brack"}},
        {"_reading": {"address": {"recipient": "Isolde Brack"}}},
        {"_form": {"fields": [{"name": "address.recipient", "value": "Isolde Brack"}]}},
        {"_form": {"fields": [{"name": "title", "value": "Isolde Brack"}]}},
    ],
)
def test_a_personal_field_is_learnt_wherever_a_form_carries_it(slots):
    masker = Masker(fields={"recipient": "name", "title": "name"})
    masker.learn(slots)
    assert masker.mask("for Isolde Brack") == "for [NAME_1]"


def test_a_submitted_form_says_what_is_personal_and_one_that_is_gone_hides_all():
    fields = (FormField(name="to", label="To", autocomplete="name"), FormField(name="size", label="Size"))
    values = {"to": "Isolde", "size": "large"}
    assert Masker(typed_into(Form(fields=fields), values)).redact("Isolde, large") == "[NAME], large"
    assert Masker(typed_into(None, values)).redact("Isolde, large") == "[NAME], [NAME]"


@pytest.mark.parametrize("kind", ["secret", "id", "address", "name"])
def test_a_sign_is_found_where_its_whole_expression_finds_it(kind):
    source = expression(f"personal.{kind}_sign") + r"|[|(]x|\|y"
    sign, whole = Prefilter(source, re.A), re.compile(source, re.A)
    pieces = ["", "pin", "pine", " code", "ghp_", "12(a)", "12 b", " road", "3号", "我叫", "my name", "|x", "|y", "z"]
    for text in (first + second for first in pieces for second in pieces):
        assert sign.first_in(text) == (found.start() if (found := whole.search(text)) else None)


def test_a_date_and_an_id_are_left_but_the_same_digits_after_a_plus_or_a_label_are_masked():
    text = "SO-13800138000 on 2026-12-31, +2026-12-31, tel-13800138000"
    assert Masker().mask(text) == "SO-13800138000 on 2026-12-31, [PHONE_1], tel-[PHONE_2]"
