"""Showing a long list of choices a page at a time. No I/O."""

from collections.abc import Iterable, Sequence

from router.contract.templates import render
from router.dialogue.choices import ENOUGH, MORE
from router.messages import MAX_CHOICES, Choice, Language, Strict
from router.settings.wording import Wording

PAGE_SIZE = 20
_WORDS_CHARS = 16_000
"""For all of a question's `words`, so that with its labels it fits in a summary at three bytes a character."""


class Page(Strict):
    """Where the customer has got to in one slot's choices."""

    slot: str
    offset: int = 0
    picked: tuple[str, ...] = ()
    """What was picked on the pages before."""

    def turned(self, count: int, picked: Iterable[str]) -> "Page":
        """The first page follows the last."""
        offset = self.offset + PAGE_SIZE
        kept = tuple(dict.fromkeys((*self.picked, *picked)))
        return Page(slot=self.slot, offset=offset if offset < count else 0, picked=kept)


def is_paged(choices: Sequence[Choice]) -> bool:
    return len(choices) > MAX_CHOICES


def page_of(
    question: str, choices: Sequence[Choice], page: Page, wording: Wording, language: Language
) -> tuple[str, tuple[Choice, ...]]:
    """The question's text and the choices to send with it.

    The choice that turns the page carries the words of the other pages, by which the coordinator
    can tell that a message answers this question.
    """
    if not is_paged(choices):
        return question, _within(choices, _WORDS_CHARS)
    start = page.offset if page.offset < len(choices) else 0
    end = min(start + PAGE_SIZE, len(choices))
    unseen = [text for c in (*choices[end:], *choices[:start]) for text in (c.value, c.label, *c.words)]
    turn = wording.next_page if end < len(choices) else wording.first_page
    controls = [Choice(value=MORE, label=turn[language], words=_distinct(unseen, _WORDS_CHARS * 3 // 4))]
    if page.picked:
        enough = render(wording.enough_picked[language], {"count": len(page.picked)}, language)
        controls.append(Choice(value=ENOUGH, label=enough))
    place = {"first": start + 1, "last": end, "count": len(choices)}
    text = render(wording.page[language], {**place, "question": question}, language)
    return text, (*_within(choices[start:end], _WORDS_CHARS // 4), *controls)


def _within(choices: Sequence[Choice], room: int) -> tuple[Choice, ...]:
    if sum(len(words) for choice in choices for words in choice.words) <= room:
        return tuple(choices)
    return tuple(c.model_copy(update={"words": _distinct(c.words, room // len(choices))}) for c in choices)


def _distinct(texts: Iterable[str], room: int) -> tuple[str, ...]:
    """Each word once, for as many as there is room."""
    words = dict.fromkeys(word for text in texts for word in text.replace("、", " ").split())
    return (" ".join(words)[:room],)
