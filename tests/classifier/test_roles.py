"""Roles, on model-written clauses that are not among the examples."""

import pytest

from router.classifier import Classifier, Role, TrainingSet
from router.classifier.labels import ROLES, role_examples
from router.classifier.training import train
from tests.classifier.test_classifier import LOYALTY, OTHER_SMALL_CONTRACTS, REQUESTS, bundled, prepared

__all__ = ["bundled"]

HELD_OUT: dict[Role, str] = {
    "background": """I ordered a kettle two weeks ago|it was a gift for my nephew|we are moving next month
        |sorry for bothering you|I bought some shoes from you|I'm away this weekend|I have a quick question
        |my sister recommended your shop|我上个月买了个水壶|是给我爸买的|我明天要出差|不好意思打扰了|关于那个键盘
        |我是你们的老客户|前两天买的|我最近刚搬家""",
    "fine": """the kettle is totally fine|I love these shoes|the mug arrived in one piece|I only got the lamp
        |there is nothing wrong with the shirt|the keyboard works great|the other two are okay|the lamp is ok
        |水壶没有问题|只收到了键盘|耳机是好的|T恤我很喜欢|其他都正常|杯子没有坏|衣服挺合身的|檯燈沒問題""",
    "detail": """the zip code is 30301|it's flat 12|refund it to my PayPal|add the kettle as well|remove the lamp
        |in green please|the company name is Vandelay Inc|22 not 20|I bought it by accident|use my Visa
        |是703室|邮编310000|收件人改成赵敏|要蓝色的|退到我的礼品卡|把键盘也加上|抬头是杭州云帆科技有限公司|不小心拍错了""",
    "retraction": """oh never mind|I think I'll keep the kettle|please don't cancel it|withdraw that request
        |cancel my exchange request|just forget it|I'll think about it|don't return it|I'd like to keep them
        |那就算了吧|水壶不退了|我不换了|撤销刚才的申请|还是别取消了|我再考虑一下|键盘我留着吧|不用改了|撤銷申請""",
    "regret": "I have changed my mind|I don't want them anymore|I no longer need this|这些都不想要了|我改变主意了",
    "mistake": "the phone number is wrong|that isn't right|please fix that|邮编写错了|名字不对|我填错了",
    "progress": "has my request been approved|is there any news|is it still being reviewed|审批通过了吗|有结果了没",
    "stall": "hang on a second|give me five minutes|I don't remember|let me ask my boss|我问一下老板|和上次一样",
    "why": "why do you need my tax id|what is that for|what does title mean|为什么要填这个|税号是啥意思",
    "anger": "this is absolutely ridiculous|you are useless|what terrible service|你们太差劲了|说了三遍了|真是气死了",
    "greeting": "hey hello|good morning team|is anyone there|你好啊|在吗亲",
    "thanks": "thank you so much|great thanks|really appreciate it|谢谢啊|好的明白了",
    "farewell": "ok bye|that's all for now|have a great day|没别的了|再见啦",
    "help": "what else can you do|I need some help|could you help me|你都能做什么|能帮帮我吗",
    "robot": "are you an actual human|am I talking to a robot|is this a machine|你是个机器人吗|你是真人么",
    "kept": "what do you have stored about me|erase all my data|delete my chat history|删掉我的个人数据|你记得我什么",
}
OTHER_REQUESTS = """the mug arrived cracked|the lamp doesn't work|the lamp is not fine|the shirt is too small
    |I never received the kettle|the mug is missing|I got the wrong colour|I don't like the shirt|order_id
    |change the payment method of order_id|cancel order_id|cancel my order|return the lamp|I want a real person
    |exchange the shirt for a large|where is my refund|any news on my parcel|I need an invoice|what is the return policy
    |do you sell umbrellas|what's the capital of Spain|I forgot my password|I was charged twice|please hurry up my order
    |台灯不亮了|杯子碎了|没收到键盘|台灯有问题|衣服不合身|少了一个杯子|取消订单|我要退货|转人工|帮我开发票|退款到哪了
    |怎么还不发货|地址能改吗|这个有货吗|我的訂單發貨了嗎|redeem 200 points|redeem 500 points|how many points have I got
    |兑换200积分|pause my plan|cancel my subscription|is my kettle under warranty|when do you open"""


def clauses(listed: str) -> list[str]:
    return [clause.strip() for clause in listed.split("|")]


@pytest.fixture(scope="module")
def classifier(bundled: TrainingSet) -> Classifier:
    privacy = {"privacy.erase": ["delete my data", "erase my records", "删除我的档案"]}
    return Classifier(train({**bundled, **LOYALTY, **OTHER_SMALL_CONTRACTS, **privacy}))


def test_the_clauses_are_held_out() -> None:
    examples = role_examples()
    assert set(examples[None]).isdisjoint(clauses(OTHER_REQUESTS))
    for role in ROLES:
        assert set(examples[role]).isdisjoint(clauses(HELD_OUT[role]))


@pytest.mark.parametrize("role", ROLES)
def test_most_new_clauses_get_their_role(classifier: Classifier, role: Role) -> None:
    found = {clause: classifier.guess(clause).role for clause in clauses(HELD_OUT[role])}
    enough = 0.85 if role in ("retraction", "fine") else 0.6
    assert list(found.values()).count(role) >= enough * len(found), found


def test_a_request_has_no_role(classifier: Classifier) -> None:
    requests = [*clauses(OTHER_REQUESTS), *(prepared(text) for text, _ in REQUESTS)]
    assert {text: role for text in requests if (role := classifier.guess(text).role)} == {}


def test_a_small_contract_keeps_an_example_that_a_role_has_too(classifier: Classifier) -> None:
    guess = classifier.guess("delete my data")
    assert (guess.label, guess.role) == ("privacy.erase", None)


def test_traditional_chinese_reads_as_simplified(classifier: Classifier) -> None:
    assert classifier.guess("幫我把這個訂單的發票重發一下") == classifier.guess("帮我把这个订单的发票重发一下")
