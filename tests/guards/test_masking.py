import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.guards.masking import Masker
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
        "I forgot my password and the pin is bent; 2 items on the way; Mayonnaise",
    ],
)
def test_order_and_tracking_numbers_and_plain_words_survive(text):
    assert Masker(KNOWN).mask(text) == text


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
