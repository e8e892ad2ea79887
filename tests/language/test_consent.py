"""Only a whole message from the closed lists is a yes."""

import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from router.language.consent import EMOJI, consent, one_by_one, places
from router.language.lexicon import section
from router.language.text import fold

LISTS = {language: section(language, "consent") for language in ("en", "zh")}
YES = [phrase for language in ("en", "zh") for kind in ("firm", "yes", "all") for phrase in LISTS[language][kind]]
LISTED = [*YES, *LISTS["en"]["polite"], *LISTS["zh"]["polite"], *sorted(EMOJI)]
WORDS = {word for phrase in LISTED for word in re.findall(r"[a-z']+|.", phrase)}

unlisted = st.one_of(
    st.from_regex(r"[a-z]{1,9}|[0-9]{1,5}", fullmatch=True),
    st.characters(min_codepoint=0x4E00, max_codepoint=0x9FFF),
    st.characters(min_codepoint=0x1F400, max_codepoint=0x1F64F),
    st.sampled_from(["?", "？", "...", "…", "。。", "no", "not", "but", "if", "不", "别", "吗", "❌", '"', ":(", "/s"]),
)


@settings(max_examples=500, derandomize=True, database=None, deadline=None)
@given(st.sampled_from(YES), st.lists(st.sampled_from(LISTED), max_size=2), unlisted, st.integers(0, 3), st.data())
def test_a_yes_with_anything_unlisted_beside_it_never_confirms(yes, more, stranger, place, data):
    assume(stranger not in WORDS)
    phrases = [yes, *more]
    assert consent(", ".join(phrases))
    phrases.insert(place, stranger)
    gaps = [" ", ", ", "! "] if stranger.isascii() and stranger.isalpha() else ["", " ", "，", "! "]
    assert consent(data.draw(st.sampled_from(gaps)).join(phrases)) is None


@pytest.mark.parametrize(
    "text", ["Yes!", "OK, thanks 👍🏽", "好的，确认。", "確認", "ＹＥＳ", "go  ahead\nplease", "好的谢谢"]
)
def test_a_plain_yes_is_one_however_it_is_typed(text):
    assert consent(text)


@pytest.mark.parametrize(
    "text", ["", "👍", "thanks", "please", "行行好", "yesterday", "okok", "yes " * 100, "thanks, ok"]
)
def test_politeness_alone_and_words_that_contain_a_yes_are_none(text):
    assert consent(text) is None


@pytest.mark.parametrize(
    ("text", "intent"), [("yes, cancel it please", "cancel"), ("退吧", "return"), ("好的，取消订单", "cancel")]
)
def test_words_for_one_kind_of_request_confirm_no_other(text, intent):
    assert consent(text, intent)
    assert consent(text, "change_items") is consent(text) is None


def test_a_place_or_a_name_must_be_the_whole_answer():
    assert (places("the second one please"), places("1 and 2"), places("第二个")) == ([1], [0, 1], [1])
    assert places("the second one 👎") == places("not the first") == places("2?") == places("1.2 kg") == []
    both = ["cancel", "resend"]
    assert one_by_one("no to the invoice, yes to the cancel", both) == {0: True, 1: False}
    assert one_by_one("yes to the cancel, no to the cancel", both) == one_by_one("yes to the cancel?", both) == {}
    assert one_by_one("yes to the invoice", ["issue", "resend"]) == {}


def test_the_lists_are_written_as_messages_are_read():
    assert all(phrase == " ".join(fold(phrase).lower().split()) for phrase in LISTED)
