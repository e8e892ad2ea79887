"""Which choices a message picks: by button, id, place, count or the words of a label. No I/O."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from router.dialogue import cues
from router.language.lexicon import expression, pattern
from router.language.numbers import number_in
from router.language.text import HAN, blank_matches, fold, latin_words, terms
from router.messages import Choice

MORE = "~more"
"""The value of the choice that turns the page. A question that has it shows only some of its choices."""
ENOUGH = "~enough"
"""The value of the choice that goes on with what was picked on earlier pages."""

_PLACE, _LAST, _LATEST = pattern("choices.place"), pattern("choices.last"), pattern("choices.latest")
_COUNT, _FIRST_FEW, _LINES = pattern("choices.count"), pattern("choices.first_few"), pattern("choices.lines")
_RUN, _NUMBER = pattern("choices.run"), pattern("choices.number")
_ALL, _EXCLUDED, _RULES_OUT = pattern("choices.all"), pattern("choices.excluded"), pattern("choices.rules_out")
_AND, _NEXT_PAGE, _STOP_WORDS = pattern("choices.and"), pattern("choices.next_page"), pattern("choices.stop_words")
_SHORT_NAME = expression("choices.short_name")
_AFTER_ALL = re.compile(rf"(?:{_ALL.pattern})(.*)", re.I)
_BARE_PLACE = re.compile(r"(?<![a-z0-9.-])(?:[1-9]\d\d|\d{1,2})(?![a-z0-9-]|\.\d)", re.I)
_EITHER, _ECHO_FILLER = pattern("choices.either"), pattern("choices.echo_filler")
_SPEAKER = pattern("choices.speaker")
_COPY = re.compile(r"~\d+$")


@dataclass(frozen=True, slots=True)
class Pick:
    values: tuple[str, ...]
    """This is empty when the message answers a paged question in a way that takes all the pages to read."""
    bare: bool = False
    """The message says nothing besides."""
    sure: bool = True
    """Otherwise the values are only the best reading: a word fits several choices, or a quantity is not given."""


def real_value(value: str) -> str:
    """Rows with the same value, such as two of one item, are kept apart as `id` and `id~2`."""
    return _COPY.sub("", value)


def pick(text: str, choices: Sequence[Choice], *, many: bool) -> Pick | None:
    """Read an answer to a question that showed these choices, in this order."""
    if not choices:
        return None
    text = fold(text)
    if any(choice.value == MORE for choice in choices):
        return _on_a_page(text, choices, many=many)
    found = _buttons(text, choices)
    text = _with_lines_named(text, choices) if many else text
    found = found or _ids(text, choices) or (_counted(text, choices) if many else None) or _positions(text, choices)
    if found is None:
        found = _by_words(text, choices, many=many, answering=True, ignore="")
        labels = " ".join(" ".join((c.label, *c.words)) for c in choices if c.value in found.values)
        bare = found.sure and cues.only_repeats(_ALL.sub(" ", re.sub(r"\bline\d+\b", " ", text)), labels)
        found = Pick(found.values, bare, found.sure)
    return found if found.values and (many or len(found.values) == 1) else None


def echoed(text: str, question: str, choices: Sequence[Choice]) -> Pick | None:
    """Read "for me" as a side of "Is it for you or for a company?".

    A side that names neither of the two choices means the one that the other side does not name.
    """
    if len(choices) != 2 or not (sides := _EITHER.search(fold(question).lower())):
        return None
    heard = re.findall(r"\w+", _ECHO_FILLER.sub(" ", fold(text).lower()))
    if not heard or "you" in heard or "?" in fold(text):
        return None
    heard = ["you" if _SPEAKER.fullmatch(word) else word for word in heard]
    fits = [side for side in sides.groups() if _ECHO_FILLER.sub(" ", side).split()[-len(heard) :] == heard]
    if len(fits) != 1:
        return None
    own, other = (pick(side, choices, many=False) for side in sorted(sides.groups(), key=lambda side: side not in fits))
    if own:
        return Pick(own.values, bare=True)
    return Pick(tuple(c.value for c in choices if c.value not in other.values), bare=True) if other else None


def mentioned(text: str, choices: Sequence[Choice], *, many: bool, ignore: str = "") -> Pick:
    """Return the choices that a request names in passing. Words in `ignore` already picked something else."""
    text = _with_lines_named(fold(text), choices) if many else fold(text)
    found = _ids(text, choices) or _by_words(text, choices, many=many, answering=False, ignore=ignore)
    if many and not found.values and not cues.goods(text):
        found = _counted(text, choices) or found
    return found if many or len(found.values) == 1 else Pick((), sure=found.sure)


def ruled_out(text: str, choices: Sequence[Choice]) -> tuple[str, ...]:
    """Return the choices that "all except the lamps" or "remove the mug" leaves out."""
    named = _RULES_OUT.sub(" ", " ".join(_EXCLUDED.findall(_with_lines_named(fold(text), choices))))
    by_id = _ids(named, choices) or _positions(named.strip(), choices)
    return (
        by_id.values
        if by_id
        else _cover(terms(named, characters=True), _terms_of(choices, answering=True), take_tied=True)[0]
    )


def amended(text: str, choices: Sequence[Choice], chosen: Sequence[str]) -> Pick:
    """Return what is chosen after "remove the mug", "the shirt too" or "the shirt, not the mug"."""
    named, struck = mentioned(text, choices, many=True), ruled_out(text, choices)
    kept = chosen if not named.values or cues.ADDITION.search(fold(text)) else ()
    return Pick(tuple(value for value in dict.fromkeys((*kept, *named.values)) if value not in struck), sure=named.sure)


def places_in(text: str, last: int) -> Iterator[tuple[int, int, int]]:
    """Yield each place, counted from one, that "the second one" or a lone "2" points at, with its span."""
    for cue, place in ((_PLACE, 0), (_LAST, last), (_LATEST, 1)):  # lists of records have the newest first
        yield from ((place or number_in(found[0]) or 0, *found.span()) for found in cue.finditer(text))
    if not re.search(r"[^\W\d]", cues.residue(_PLACE.sub(" ", text))):
        yield from ((int(found[0]), *found.span()) for found in _BARE_PLACE.finditer(blank_matches(_PLACE, text)))


def _on_a_page(text: str, choices: Sequence[Choice], *, many: bool) -> Pick | None:
    """A button, an id or a position is settled by the page. Words may fit a choice on another page better."""
    if _NEXT_PAGE.fullmatch(cues.residue(text)):
        return Pick((MORE,), bare=True)
    rows = [choice for choice in choices if choice.value not in (MORE, ENOUGH)]
    by_id = _ids(text, rows)
    found = _buttons(text, choices) or (by_id if by_id and by_id.bare else None)
    if not found and not _LINES.search(text):
        numbers_only = not re.search(r"[^\W\d]", cues.residue(text))  # "21" may be Show more, but "the 21st" is a row
        found = _positions(text, choices if numbers_only else rows)
    if found:
        return found if many or len(found.values) == 1 else None
    shown = " ".join(" ".join(c.words if c.value == MORE else (c.label, *c.words)) for c in choices)
    left = _BARE_PLACE.sub(" ", _PLACE.sub(" ", _ALL.sub(" ", _LINES.sub(" ", text)) if many else text))
    bare = cues.only_repeats(left, shown)
    points = (many and (_ALL.search(text) or _LINES.search(text))) or any(places_in(text, len(rows)))
    describes = terms(_STOP_WORDS.sub(" ", text), characters=bare) & terms(shown, characters=True)
    return Pick((), bare) if by_id or points or describes else None


def _with_lines_named(text: str, choices: Sequence[Choice]) -> str:
    """Write "lines 3 to 4" as "line3 line4", words that only the third and the fourth choice answer to."""

    def named(match: re.Match[str]) -> str:
        runs = [[number_in(n) or 0 for n in _NUMBER.findall(run)] for run in _RUN.findall(match[0])]
        lines = [n for n in range(1, len(choices) + 1) if any(run[0] <= n <= run[-1] for run in runs)]
        return "".join(f" line{n} " for n in lines or [0])

    return text if any(_LINES.search(choice.label) for choice in choices) else _LINES.sub(named, text)


def _buttons(text: str, choices: Sequence[Choice]) -> Pick | None:
    def key(spelling: str) -> str:
        return "".join(re.findall(r"[^\W_]", fold(spelling).lower()))

    known: dict[str, set[str]] = {}
    for choice in choices:
        for spelling in (choice.label, choice.value):
            known.setdefault(key(spelling), set()).add(choice.value)
    for lines in ([text], text.splitlines()):
        values = [known.get(key(line), set()) for line in lines if line.strip()]
        if values and all(len(value) == 1 for value in values):
            return Pick(tuple(min(value) for value in values), bare=True)
    return None


def _ids(text: str, choices: Sequence[Choice]) -> Pick | None:
    values, left = [], _EXCLUDED.sub(" ", text)
    for choice in choices:
        parts = re.fullmatch(r"([^\d]*?)\W*(\d{3,})", choice.value)
        if len(choice.value) > 2 and any(map(str.isdigit, choice.value)) and (not parts or parts[2] in left):
            spelled = rf"(?:{re.escape(parts[1])}\W?)?{parts[2]}" if parts else re.escape(choice.value)
            left, count = re.subn(rf"(?<![a-z0-9-]){spelled}(?![a-z0-9])", " ", left, flags=re.I)
            values += [choice.value] if count else []
    return Pick(tuple(values), not cues.residue(left) and not cues.NEGATOR.search(text)) if values else None


def _counted(text: str, choices: Sequence[Choice]) -> Pick | None:
    """ "The first two" says which. "Two of them" says only how many, which is enough if that is all of them."""
    values = tuple(choice.value for choice in choices)
    if cues.NEGATOR.search(text) or cues.goods(text) or _PLACE.search(_FIRST_FEW.sub(" ", text)):
        return None
    if (first := _FIRST_FEW.search(text)) and (count := number_in(_NUMBER.findall(first[0])[-1]) or 0) <= len(values):
        return Pick(values[:count], bare=not cues.residue(_FIRST_FEW.sub(" ", text)))
    counts = [number_in(found[0]) for found in _COUNT.finditer(text)]
    besides = terms(_STOP_WORDS.sub(" ", _COUNT.sub(" ", text)), characters=False)
    if not counts or any(besides & own for own in _terms_of(choices, answering=True).values()):
        return None
    alike = len(set(map(real_value, values))) == 1 and len(counts) == 1 and 0 < (counts[0] or 0) <= len(values)
    return Pick(values[: counts[0]]) if alike or counts == [len(values)] else Pick((), sure=False)


def _positions(text: str, choices: Sequence[Choice]) -> Pick | None:
    found = list(places_in(text, len(choices)))
    if (
        not found
        or cues.NEGATOR.search(text)
        or _EXCLUDED.search(text)
        or not all(1 <= place <= len(choices) for place, *_ in found)
    ):
        return None
    rest = "".join(c for at, c in enumerate(text) if not any(start <= at < end for _, start, end in found))
    values = dict.fromkeys(choices[place - 1].value for place, *_ in sorted(found, key=lambda each: each[1]))
    return Pick(tuple(values), bare=not cues.residue(rest))


def _terms_of(choices: Sequence[Choice], *, answering: bool) -> dict[str, set[str]]:
    def own_terms(choice: Choice) -> set[str]:
        words = fold(" ".join((choice.label, *choice.words) if answering else choice.words))
        short_names = {name[-1] + _SHORT_NAME for name in re.findall(f"[{HAN}]{{3,}}", " ".join(choice.words))}
        return {term for term in terms(words, characters=answering) if not _STOP_WORDS.fullmatch(term)} | short_names

    return {choice.value: own_terms(choice) | {f"line{place}"} for place, choice in enumerate(choices, 1)}


def _by_words(text: str, choices: Sequence[Choice], *, many: bool, answering: bool, ignore: str) -> Pick:
    known, spent = _terms_of(choices, answering=answering), terms(ignore, characters=True)
    # "Does not work" describes a choice. Only with several to pick from does "not the lamp" rule one out.
    heard = _EXCLUDED.sub(" ", text) if many or answering else text
    if not many:
        named_goods = terms(" ".join(cues.goods(heard)), characters=False) - spent
        # Goods say more than other words.
        known = {value: own for value, own in known.items() if own & named_goods} or known
        values, sure = _cover(terms(heard, characters=True) - spent, known)
        alike = not values and len({real_value(choice.value) for choice in choices}) == 1 and not sure
        return Pick((choices[0].value,)) if alike else Pick(values, sure=sure or bool(values))
    unoffered_goods = [
        name for name in cues.goods(heard) if not any(terms(name, characters=False) & t for t in known.values())
    ]
    if _ALL.search(text):
        named, stray = set[str](), False
        for clause in re.split("[,;。]|\\. ", heard):
            gap = _AFTER_ALL.search(clause)  # "everything … the lamp" with words between may mean all but the lamp
            stray |= bool(gap and cues.goods(gap[1]) and len(cues.residue(cues.without_goods(gap[1])).split()) > 2)
            kind = terms(_STOP_WORDS.sub(" ", _ALL.sub(" ", clause)), characters=True)
            named.update(_cover(kind, known, take_tied=bool(_ALL.search(clause)))[0])
        excluded = ruled_out(text, choices)
        values = tuple(value for value in known if (value in named or not named) and value not in excluded)
        counts = {number_in(found[0]) for found in _COUNT.finditer(heard)}  # "both" is not three
        return Pick(values, sure=not (unoffered_goods or stray) and (bool(named) or counts <= {len(values)}))
    copies: dict[str, list[str]] = {}
    for value in known:
        copies.setdefault(value if re.search(r"#\d|line\d", text) else real_value(value), []).append(value)
    kinds = {own[0]: known[own[0]] for own in copies.values()}
    whole, sure = _cover(terms(heard, characters=True) - spent, kinds)
    # "The red lamp and the red mug" needs "red" twice, so each half is also read by itself.
    pieces = {piece: _cover(terms(piece, characters=True) - spent, kinds) for piece in _AND.split(heard)}
    apart = {value: piece for piece, (values, _) in pieces.items() for value in values}
    if len(apart) > len(whole) and all(piece_sure for _, piece_sure in pieces.values()):
        whole, sure = tuple(apart), True
    picked: set[str] = set()
    for own in (own for own in copies.values() if own[0] in whole):
        count = _quantity(apart.get(own[0], heard) if len(whole) > 1 else heard, len(own), known[own[0]])
        picked.update(own[: count or 1])
        sure &= count is not None
    return Pick(tuple(value for value in known if value in picked), sure=sure and not unoffered_goods)


def _quantity(text: str, most: int, label: set[str]) -> int | None:
    """In "two of the three mugs" the number that is not the whole says how many. None means that it is not known."""
    counts = {number_in(found[0]) or 0 for found in _COUNT.finditer(text) if not {*latin_words(found[0])} & label}
    if most == 1 and not any(cues.goods(_AND.split(text[found.end() :])[0][:12]) for found in _COUNT.finditer(text)):
        return 1
    counts = counts - {most} or counts
    if not counts:
        return 1 if most == 1 else None
    return min(counts) if len(counts) == 1 and 0 < min(counts) <= most else None


def _cover(heard: set[str], known: dict[str, set[str]], *, take_tied: bool = False) -> tuple[tuple[str, ...], bool]:
    """Take the choice that explains most of the words, then the next, and say whether that left no doubt.

    A tie over the same words ends it, unless `take_tied` takes them all, as "all the lamps" does.
    """
    values: set[str] = set()
    while hits := {value: own & heard for value, own in known.items() if own & heard and value not in values}:
        best = max(hits.values(), key=len)
        tied = [value for value, hit in hits.items() if hit & best and len(hit) == len(best)]
        if len(tied) > 1 and not take_tied:
            break
        values.update(tied)
        heard = heard.difference(*(hits[value] for value in tied))
    return tuple(value for value in known if value in values), not hits
