import pytest

from router.dialogue.choices import pick, places_in
from router.messages import Choice


@pytest.mark.parametrize(("word", "read"), [("FIRST", True), ("f\u0131rst", False), ("F\u0130RST", False)])
def test_an_ordinal_from_a_turkish_keyboard_is_passed_over_and_raises_nothing(word: str, read: bool) -> None:
    text, choices = f"the {word} one", [Choice(value="a", label="Lamp"), Choice(value="b", label="Mug")]
    assert (pick(text, choices, many=False) is not None) == read
    assert [place for place, *_ in places_in(text, 2)] == [1] * read
