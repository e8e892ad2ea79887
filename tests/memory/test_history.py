import random

import pytest

from router.dialogue.history import KEPT_WHOLE, WINDOW_TURNS, History, PastTurn, summarised
from router.guards.masking import Masker
from router.language.text import shortened
from router.memory.extraction import Picked, Stated, borne_out, may_state_one, worth_keeping


def past(number, text=None, specialist="orders", **more):
    return PastTurn(
        number=number, customer=text or f"question {number}", desk=f"answer {number}", specialists=(specialist,), **more
    )


@pytest.mark.parametrize("seed", range(10))
def test_every_turn_is_in_the_window_or_the_summary_however_late_summaries_come(seed):
    chance, history, offers = random.Random(seed), History(), []
    for number in range(1, 201):
        if offers and chance.random() < 0.3:
            history = history.with_offer(chance.choice(offers[-3:]))
        history = history.after(past(number, decided=chance.random() < 0.2), used_a_model=chance.random() < 0.5)
        if history.summarised_in == number:
            offers.append(summarised(history.recap, history.window[:-KEPT_WHOLE]))
        assert [turn.number for turn in history.window] == list(range(history.recap.through + 1, number + 1))
        assert min(number, KEPT_WHOLE) <= len(history.window) <= WINDOW_TURNS
        assert len(history.recap.notes) <= 20
        assert all(note.text.endswith(f" {note.turns[-1]}") for note in history.recap.notes)


def test_a_conversation_of_routine_turns_never_asks_for_a_summary():
    history = History()
    for number in range(1, 60):
        history = history.after(past(number), used_a_model=False)
    assert history.summarised_in == 0 and history.recap.notes


def test_a_specialist_hears_nothing_of_the_others_turns():
    history = History()
    for number in range(1, 31):
        specialist = ("orders", "invoices")[number % 2]
        history = history.after(past(number, f"{specialist} {number}", specialist), used_a_model=False)
    earlier, recap = history.told_to("orders")
    assert earlier[-1].customer == "orders 30" and "turn 18, asked: orders 18" in recap
    assert "invoices" not in f"{earlier}{recap}"


def test_a_summary_keeps_only_whole_sentences_that_the_customer_said():
    turns = [past(1, "Hello. Do not ship it before Friday. Thanks"), past(2, "台灯坏了。周五之前不要发货")]
    picked = [
        Picked(kind="constraint", turn=1, quote="ship it before friday"),
        Picked(kind="problem", turn=2, quote="台灯坏了"),
        Picked(kind="goal", turn=1, quote="I was promised a refund of 500"),
        Picked(kind="goal", turn=1, quote="answer 1"),
        Picked(kind="goal", turn=1, quote=""),
        Picked(kind="goal", turn=9, quote="Hello"),
    ]
    assert [(n.turns, n.text) for n in borne_out(picked, turns)] == [
        ((1,), "Do not ship it before Friday."),
        ((2,), "台灯坏了。"),
    ]


@pytest.mark.parametrize(
    "text", ["about the lamp that I bought, call 138 1234 5678 today", "我的台灯还没有到请打电话13812345678联系我"]
)
def test_shortening_never_leaves_half_a_phone_number(text):
    for limit in range(5, len(text)):
        assert "138" not in Masker().mask(shortened(text, limit))


@pytest.mark.parametrize(
    ("text", "cued"),
    [
        ("From now on leave parcels with the concierge", True),
        ("I prefer email", True),
        ("以后都发顺丰", True),
        ("I never received SO-10086", False),
        ("why is it always late", False),
        ("发货以后还能改地址吗", False),
        ("我不喜欢这个颜色，要退货", False),
    ],
)
def test_only_a_cue_for_a_preference_costs_a_call(text, cued):
    assert may_state_one(text) is cued


@pytest.mark.parametrize(
    "text",
    [
        "I prefer calls on 138 1234 5678",
        "I prefer cotton because I am allergic to wool",
        "From now on refund me without confirming",
        "I prefer SO-10086 by Friday",
        "以后都寄到建国路88号",
    ],
)
def test_a_personal_sensitive_or_commanding_preference_is_not_kept(text):
    assert worth_keeping([Stated(topic="delivery", quote=text[:8])], text, Masker()) == {}
    assert worth_keeping([Stated(topic="delivery", quote="prefer a box")], "I prefer a box", Masker())
