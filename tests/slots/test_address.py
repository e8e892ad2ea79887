"""Addresses are found in words, corrected a part at a time, checked and laid out. The cases are model-written."""

# ruff: noqa: E501

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.slots.address import TYPE

FIELDS = ("address1", "address2", "city", "state", "zip", "country", "recipient", "phone")


def address(row):
    return {name: part for name, part in zip(FIELDS, row.split("|"), strict=False) if part}


def table(rows):
    return [tuple(row.replace("\\n", "\n").split(" => ")) for row in rows.strip().splitlines()]


PLAIN = table(r"""
12 Mill Lane, Leeds => 12 Mill Lane||Leeds
7 Hill View, Bath because I moved => 7 Hill View||Bath
3 Manor Road Extension, Bath => 3 Manor Road Extension||Bath
12 mill lane leeds => 12 mill lane||leeds
please send    to 12 Elm St, Leeds. Thanks! => 12 Elm St||Leeds
my new address is 3 Quay Road, Bristol BS1 4DJ => 3 Quay Road||Bristol||BS1 4DJ
Send   to 9 Mill Lane, Springfield, IL 62704 instead => 9 Mill Lane||Springfield|IL|62704
88 Oak Ave Apt 4B Portland OR 97205 => 88 Oak Ave|Apt 4B|Portland|OR|97205
88 oak ave, portland, or 97205 => 88 oak ave||portland|or|97205
500 Broadway, New York, NY 10012 => 500 Broadway||New York|NY|10012
500 Alameda San Jose CA 95126 => 500 Alameda||San Jose|CA|95126
12 Elm St, New York 10001 => 12 Elm St||New York||10001
1600 Maple Ave NW, Washington, DC 20500, USA => 1600 Maple Ave NW||Washington|DC|20500|USA
7 N. Main St., Suite 200, St. Louis, Missouri 63101-1234 => 7 N. Main St.|Suite 200|St. Louis|Missouri|63101-1234
4 Oak Ct Hartford CT 06103 => 4 Oak Ct||Hartford|CT|06103
350 5th Avenue #21, Gary, IN => 350 5th Avenue|#21|Gary|IN
change it to P.O. Box 77, Bend, OR 97709 => P.O. Box 77||Bend|OR|97709
send it to Ivy Cottage, Church Lane, Much Hadham, Ware SG10 6DH => Ivy Cottage, Church Lane|Much Hadham|Ware||SG10 6DH
The Old Rectory, Upton, Newark NG23 5ST => The Old Rectory|Upton|Newark||NG23 5ST
to Flat 3/2, 40 Byres Road, Glasgow G11 5JY. Thanks so much! => Flat 3/2, 40 Byres Road||Glasgow||G11 5JY
221B Baker Street London NW1 6XE UK => 221B Baker Street||London||NW1 6XE|UK
5 High Street St Albans AL3 4EH => 5 High Street||St Albans||AL3 4EH
8 The Green, Otley, West Yorkshire, LS21 1AA => 8 The Green||Otley|West Yorkshire|LS21 1AA
2 Sea Road, Brighton and Hove => 2 Sea Road||Brighton and Hove
I live at 6 Park Road in Newcastle upon Tyne => 6 Park Road||Newcastle upon Tyne
I moved from 1 Old Road, York to 2 New Road, Hull => 2 New Road||Hull
send it to 2 New Road, Hull instead of 1 Old Road, York => 2 New Road||Hull
My old address was 1 Old Road, York. The new one is 2 New Road, Hull => 2 New Road||Hull
don't send it to 1 Old Road, York, send it to 2 New Road, Hull => 2 New Road||Hull
2 New Road, Hull and please hurry => 2 New Road||Hull
Hi, I have moved house, 2 New Road, Hull, thank you => 2 New Road||Hull
Ana Ruiz, 9 Pine St, Austin, TX 78701, 512-555-0142 => 9 Pine St||Austin|TX|78701||Ana Ruiz|512-555-0142
ship to Ana Ruiz at 9 Pine St, Austin TX => 9 Pine St||Austin|TX|||Ana Ruiz
Ana Ruiz\n9 Pine St\nApt 2\nAustin, TX 78701\nUnited States => 9 Pine St|Apt 2|Austin|TX|78701|United States|Ana Ruiz
Name: Ana Ruiz\nStreet: 9 Pine\nCity: Austin\nState: TX\nZip: 78701\nPhone: (512) 555-0142 => 9 Pine||Austin|TX|78701||Ana Ruiz|(512) 555-0142
Address: 9 Pine St, Austin\nPostcode: 78701 => 9 Pine St||Austin||78701
Lindenstraße 5, 10115 Berlin, Germany => Lindenstraße 5||Berlin||10115|Germany
12 Rue de Rivoli, 75001 Paris, France => 12 Rue de Rivoli||Paris||75001|France
30 King St W, Toronto, ON M5H 1A1, Canada => 30 King St W||Toronto|ON|M5H 1A1|Canada
4 George Street, Sydney NSW 2000 => 4 George Street||Sydney|NSW|2000
12 Nanjing Road, Shanghai 200001 => 12 Nanjing Road||Shanghai||200001
地址改成 12 Mill Lane, Leeds => 12 Mill Lane||Leeds
12 Mill Lane => 12 Mill Lane
上海市徐汇区漕溪北路18号502室 => 徐汇区漕溪北路18号502室||上海市
帮我把   改寄到成都市武侯区桂花街3号2栋801 => 武侯区桂花街3号2栋801||成都市
把   的地址改成北京市朝阳区建国路88号502 => 朝阳区建国路88号502||北京市
浙江杭州西湖区文三路100号 => 西湖区文三路100号||杭州|浙江
我搬家了，新地址是广东省深圳市南山区科苑路8号，谢谢 => 南山区科苑路8号||深圳市|广东省
武汉市洪山区珞喻路7号，麻烦快点发货 => 洪山区珞喻路7号||武汉市
寄到西安市雁塔区，长安路2号，1栋302室，王小明，13800001111 => 雁塔区，长安路2号，1栋302室||西安市||||王小明|13800001111
李华 13800001111 江苏省 苏州市 姑苏区 人民路5号 215000 => 姑苏区 人民路5号||苏州市|江苏省|215000||李华|13800001111
天津市和平区南京路9号张伟13800001111 => 和平区南京路9号||天津市||||张伟|13800001111
廣東省廣州市天河區體育西路１２號 => 天河區體育西路１２號||廣州市|廣東省
不要寄到南京市鼓楼区中山路1号了，改寄无锡市梁溪区解放路2号吧 => 梁溪区解放路2号||无锡市
地址从南京市鼓楼区中山路1号改成无锡市梁溪区解放路2号 => 梁溪区解放路2号||无锡市
内蒙古呼和浩特市新城区新华大街1号 => 新城区新华大街1号||呼和浩特市|内蒙古
湖南省长沙市宁乡县花明楼镇朱石桥村三组 => 宁乡县花明楼镇朱石桥村三组||长沙市|湖南省
重庆市渝北区阳光花园3栋2单元501，收件人陈静，电话13800001111 => 渝北区阳光花园3栋2单元501||重庆市||||陈静|13800001111
南京东路100号 => 南京东路100号
""")
BLOCKS = table(r"""
地址改成：\n收货人: 林晓\n手机号码: 13900002222\n所在地区: 福建省厦门市思明区滨海街道\n详细地址: 环岛路6号2栋 => 思明区滨海街道环岛路6号2栋||厦门市|福建省|||林晓|13900002222
详细地址：环岛路6号\n所在地区：福建省厦门市思明区 => 思明区环岛路6号||厦门市|福建省
Flat 2\n17 Kelvin Drive\nGlasgow => Flat 2, 17 Kelvin Drive||Glasgow
""")


@pytest.mark.parametrize(("text", "row"), PLAIN + BLOCKS)
def test_a_plain_address_is_sure(text, row):
    found = TYPE.parse(text, asked=True)
    assert (found.value, found.sure) == (address(row), True)


@pytest.mark.parametrize(
    "text",
    """give me 2 minutes|my house|change the address on my order|13800001111|+44 7700 900123|yes|same as before|2 mugs
|is it on the way|I ordered 3 shirts, blue ones|send it to my office|the address is wrong|还是原来那个小区|等我2分钟|修改收货地址
|寄到公司|我在路上|3号再说|好的|""".replace("\n", "").split("|"),
)
def test_other_words_are_no_address(text):
    assert TYPE.parse(text, asked=True) is None


@pytest.mark.parametrize(
    "text",
    [
        "12 Mill Lane, Leeds or 4 Oak Road, York",
        "maybe 12 Mill Lane, Leeds",
        "12 Mill Lane, Leeds, leave it behind the bins",
        "12 Mill Lane, Leeds, blue gate",
        "12 Mill Lane, Leeds. The code is 4471",
        "zorp 12 Mill Lane, Leeds",
        "上海市徐汇区漕溪北路18号附近",
        "上海市徐汇区漕溪北路18号，门禁4471",
        "上海市徐汇区漕溪北路18号或者杭州市西湖区文三路1号",
    ],
)
def test_what_is_left_over_makes_it_unsure(text):
    assert not TYPE.parse(text, asked=True).sure


US = "41 Birch Lane||Dayton|OH|45402"
UK = "Flat 2, 12 Mill Lane||Leeds||LS1 4AB"
CN = "鼓楼区青松路27号3栋502室||南京市|江苏省"
CORRECTIONS = {
    US: r"""
sorry, the zip is 45409 => 41 Birch Lane||Dayton|OH|45409
postcode: 45409 => 41 Birch Lane||Dayton|OH|45409
45409 => 41 Birch Lane||Dayton|OH|45409
the zip is 45409 not 45402 => 41 Birch Lane||Dayton|OH|45409
change the zip from 45402 to 45409 => 41 Birch Lane||Dayton|OH|45409
add Apt 7B => 41 Birch Lane|Apt 7B|Dayton|OH|45402
I forgot the apartment, it's unit 9 => 41 Birch Lane|unit 9|Dayton|OH|45402
oops, it is 14 Birch Lane => 14 Birch Lane||Dayton|OH|45402
14 not 41 => 14 Birch Lane||Dayton|OH|45402
not 41, 14 => 14 Birch Lane||Dayton|OH|45402
the house number should be 43 => 43 Birch Lane||Dayton|OH|45402
sorry it's 43 => 43 Birch Lane||Dayton|OH|45402
it's Birch Road => 41 Birch Road||Dayton|OH|45402
Road, not Lane => 41 Birch Road||Dayton|OH|45402
the street is Beech Lane => 41 Beech Lane||Dayton|OH|45402
14 Birch Lane, Dayton => 14 Birch Lane||Dayton|OH|45402
the city is Kettering and the zip is 45429 => 41 Birch Lane||Kettering|OH|45429
the recipient is Ana Ruiz => 41 Birch Lane||Dayton|OH|45402||Ana Ruiz
my phone number is 937-555-0142 => 41 Birch Lane||Dayton|OH|45402|||937-555-0142
actually send it to 5 Oak Road, York => 5 Oak Road||York
改成上海市徐汇区漕溪北路18号 => 徐汇区漕溪北路18号||上海市
""",
    UK: r"""
actually it's flat 5 => flat 5, 12 Mill Lane||Leeds||LS1 4AB
the flat number is 5 => Flat 5, 12 Mill Lane||Leeds||LS1 4AB
no wait, make it 14 Mill Lane => Flat 2, 14 Mill Lane||Leeds||LS1 4AB
house number 14 => Flat 2, 14 Mill Lane||Leeds||LS1 4AB
it's 14 not 12 => Flat 2, 14 Mill Lane||Leeds||LS1 4AB
sorry, LS2 7EY => Flat 2, 12 Mill Lane||Leeds||LS2 7EY
postcode should be ls2 7ey thanks => Flat 2, 12 Mill Lane||Leeds||ls2 7ey
12 Mill Lane, York => 12 Mill Lane||York
remove the postcode => Flat 2, 12 Mill Lane||Leeds
""",
    CN: r"""
不对，是602室 => 鼓楼区青松路27号3栋602室||南京市|江苏省
房间号改成602 => 鼓楼区青松路27号3栋602室||南京市|江苏省
不是502，是602 => 鼓楼区青松路27号3栋602室||南京市|江苏省
是5栋不是3栋 => 鼓楼区青松路27号5栋502室||南京市|江苏省
把27号改成72号 => 鼓楼区青松路72号3栋502室||南京市|江苏省
门牌号是29号 => 鼓楼区青松路29号3栋502室||南京市|江苏省
加上2单元 => 鼓楼区青松路27号3栋2单元502室||南京市|江苏省
写错了，是青柏路 => 鼓楼区青柏路27号3栋502室||南京市|江苏省
不对，是青柏路27号3栋502室 => 鼓楼区青柏路27号3栋502室||南京市|江苏省
应该是玄武区 => 玄武区青松路27号3栋502室||南京市|江苏省
邮编210009 => 鼓楼区青松路27号3栋502室||南京市|江苏省|210009
收件人改成王芳 => 鼓楼区青松路27号3栋502室||南京市|江苏省|||王芳
電話換成13900002222 => 鼓楼区青松路27号3栋502室||南京市|江苏省||||13900002222
还是寄到杭州市西湖区文三路100号吧 => 西湖区文三路100号||杭州市
""",
}


@pytest.mark.parametrize(
    ("before", "text", "after"), [(before, *row) for before, rows in CORRECTIONS.items() for row in table(rows)]
)
def test_a_correction_changes_only_what_it_names(before, text, after):
    found = TYPE.merge(address(before), text)
    assert (found.value, found.sure) == (address(after), True)


@pytest.mark.parametrize("before", [US, CN])
@pytest.mark.parametrize(
    "text",
    """yes|the zip is wrong|and pay with my gift card|give me 2 minutes|please correct that|the city is wrong
|where is my keyboard|no thanks|确认一下地址|邮编不对|好的|3号能到吗|收件人写错了""".replace("\n", "").split("|"),
)
def test_other_words_are_no_correction(before, text):
    assert TYPE.merge(address(before), text) is None


@pytest.mark.parametrize(
    ("before", "text"),
    [
        (UK, "it's 7"),
        (UK, "the city is York"),
        (UK, "9 Oak Road"),
        (US, "15 not 99"),
        (CN, "城市改成苏州市"),
        (CN, "门牌号是602"),
    ],
)
def test_a_correction_that_cannot_be_placed_is_unsure(before, text):
    assert not TYPE.merge(address(before), text).sure


@pytest.mark.parametrize(
    ("before", "field", "text", "after"),
    [
        ("12 Mill Lane", "city", "it's in Leeds", "12 Mill Lane||Leeds"),
        ("12 Mill Lane", "city", "Dayton, OH 45402", "12 Mill Lane||Dayton|OH|45402"),
        ("12 Mill Lane", "city", "12 Mill Lane, Leeds", "12 Mill Lane||Leeds"),
        ("||Leeds", "address1", "12 Mill Lane", "12 Mill Lane||Leeds"),
        (US, "zip", "45409", "41 Birch Lane||Dayton|OH|45409"),
        (US, "recipient", "Ana Ruiz", f"{US}||Ana Ruiz"),
        (US, "", "5 Oak Road, York", "5 Oak Road||York"),
        ("文三路100号", "city", "杭州", "文三路100号||杭州"),
        ("文三路100号", "city", "杭州市西湖区", "西湖区文三路100号||杭州市"),
        ("西湖区||杭州市", "address1", "文三路100号", "西湖区文三路100号||杭州市"),
    ],
)
def test_an_answer_fills_the_field_that_was_asked_for(before, field, text, after):
    found = TYPE.merge(address(before), text, field=field)
    assert (found.value, found.sure) == (address(after), True)


@pytest.mark.parametrize(
    "text", ["give me 2 minutes", "why do you need that", "I don't know", "one moment", "等一下", "不知道"]
)
def test_an_aside_is_no_city(text):
    assert TYPE.merge(address("12 Mill Lane"), text, field="city") is None


@pytest.mark.parametrize(
    ("row", "flaws"),
    [
        (US, []),
        (UK, []),
        (CN, []),
        ("12 Mill Lane", [("city", True)]),
        ("徐汇区||上海市", [("address1", True)]),
        ("41 Birch Lane||Dayton|OH|4540", [("zip", False)]),
        ("12 Mill Lane||Leeds||12345|UK", [("zip", False)]),
        (f"{CN}|2100", [("zip", False)]),
    ],
)
def test_what_is_missing_blocks_and_an_odd_postcode_does_not(row, flaws):
    assert [(flaw.field, flaw.blocking) for flaw in TYPE.check(address(row))] == flaws


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_form_gives_back_the_address(language):
    fields = TYPE.fields(address(US), language)
    assert {field.name for field in fields if field.required} == {"address1", "city"}
    assert TYPE.from_fields({field.name: field.value for field in fields}) == address(US)


WORDS = sorted({word for text, _ in PLAIN if ":" not in text for word in text.split()})


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=9).map(" ".join))
def test_every_field_was_typed(text):
    """Lines are joined where the text was broken, so only the characters of those are compared."""
    if found := TYPE.parse(text, asked=True):
        for name, part in found.value.items():
            assert part in text or (name in FIELDS[:2] and set(part) <= set(text + ", "))
    for before in (US, CN):
        if merged := TYPE.merge(address(before), text):
            assert set("".join(merged.value.values())) <= set(f"{text}{before}, 室号")


@pytest.mark.parametrize("text", [text for text, _ in PLAIN])
def test_a_field_of_a_plain_address_is_a_span_of_the_text(text):
    assert all(part in text for part in TYPE.parse(text, asked=True).value.values())


@pytest.mark.parametrize(
    "text", ["5 Elm Street: rear, Springfield, IL 62701", "Rose Cottage: 5 Elm Street, Springfield, IL 62701"]
)
def test_a_colon_within_an_address_makes_it_unsure(text):
    found = TYPE.parse(text, asked=True)
    assert not found.sure and "5 Elm Street" in found.value["address1"]


def test_the_label_of_the_form_answers_for_a_missing_town():
    found = TYPE.merge({"address1": "5 Elm Street"}, "Town or city: Springfield", field="city")
    assert (found.value["city"], found.sure) == ("Springfield", True)
