"""The name of a company or another body, whole and as it was typed.

>>> TYPE.parse("It's for Blue Ocean Trading Co., Ltd. and the tax number is on its way", asked=True).value
'Blue Ocean Trading Co., Ltd.'
>>> TYPE.merge("Acme Tools Ltd", "Toys, not Tools").value
'Acme Toys Ltd'
"""

import re
from collections.abc import Iterator

from pydantic import JsonValue

from router.language.lexicon import sentence, word_set
from router.language.text import HAS_HAN, fold
from router.slots import names
from router.slots.base import Flaw, Parsed, SlotType
from router.slots.labels import labelled
from router.slots.reading import Candidate, choose, pattern

_LEGAL_FORMS = r"(?:(?:, ?| +(?:& )?|(?<=\.))%s(?![\w'-])\.?)+"
_GLUED = re.compile(r"[A-Za-z0-9_{}<>@#$%*+=/|\\^~-]+\Z")
"""What runs straight into a name may be its start."""


class Organisation(SlotType):
    label = sentence("slots.organisation_label")
    autocomplete = "organization"
    names = word_set("slots.organisation_names")

    def parse(self, text: str, *, asked: bool) -> Parsed | None:
        folded = fold(text)
        entries = labelled(folded)
        for kind in ("title", "name", None, "holder"):
            if kind:
                spans = [(entry.start, entry.end) for entry in entries if entry.kind == kind]
            else:
                starts, ends = [0, *(entry.end for entry in entries)], [*(entry.label for entry in entries), len(text)]
                spans = list(zip(starts, ends, strict=True))
            expected = asked or kind == "title"
            found = [name for span in spans for name in _candidates(text, folded, *span, expected=expected)]
            if kind:
                found = [_with_link(name, text, folded) for name in found]
            if chosen := choose(found, folded):
                return chosen
        return None

    def merge(self, current: JsonValue, text: str, *, field: str | None = None) -> Parsed | None:
        if not isinstance(current, str):
            return self.parse(text, asked=field is not None)
        if mended := names.mended(current, text):
            return mended
        whole = self.parse(text, asked=field is not None)
        if not (whole and _has_form(fold(str(whole.value)))) and (branch := _with_branch(current, text)):
            return branch
        return whole

    def check(self, value: JsonValue) -> list[Flaw]:
        return names.flaws(value)


def _with_link(name: Candidate, text: str, folded: str) -> Candidate:
    """A linking word that stands apart from the label and runs into the name may be the name's first character."""
    link = pattern("link_or_name", r"%s\Z").search(folded, 0, name.start)
    if not link or pattern("place").match(folded, name.start):
        return name
    return Candidate(text[link.start() : name.end], link.start(), name.end, sure=False)


def _has_form(name: str) -> bool:
    return _form_in(name, 0, len(name)) is not None


def _form_in(folded: str, start: int, end: int) -> re.Match[str] | None:
    company, legal = pattern("company_form"), pattern("legal_form", _LEGAL_FORMS)
    return company.search(folded, start, end) or legal.search(folded, start, end)


def _candidates(text: str, folded: str, start: int, end: int, *, expected: bool) -> list[Candidate]:
    """A name with a legal form beats any without one."""
    clauses = list(names.clauses(folded, start, end))
    if formal := [name for clause in clauses for name in _formal(text, folded, *clause, expected=expected)]:
        return formal
    return [name for clause in clauses if (name := _plain(text, folded, *clause, expected=expected))]


def _formal(text: str, folded: str, start: int, end: int, *, expected: bool) -> Iterator[Candidate]:
    while form := _form_in(folded, start, end):
        first, sure = names.name_start(folded, start, form.start())
        start = last = pattern("branch", "%s{0,2}").match(folded, form.end(), end).end()  # type: ignore[union-attr]
        if pattern("grammar").search(folded[form.end() : last]) and not form[0].isascii():
            start = last = form.end()
        stem = folded[first : form.start()]
        if not names.could_be_name(folded[first:last]) or not stem or pattern("no_name").fullmatch(stem):
            continue
        if not form[0].isascii():
            # Characters that run on after the legal form may be a branch of a kind that is not listed.
            rest = folded[last : names.name_end(folded, last, end)]
            sure &= not HAS_HAN.match(rest) or bool(pattern("grammar").search(rest))
        elif not names.capitalised(stem):
            if capital := re.search(r"(?<![^ ])[A-Z]", stem):
                first += capital.start()
            sure = expected and stem.islower() and len(stem.split()) <= 4
            if not expected and stem.islower() and form[0].strip(" .,") in ("limited", "co", "corporation"):
                continue
        elif "," in stem and "&" not in stem:
            sure = False
        if re.search(r"(?:[a-z]{5}|mbH|(?<!\.)[A-Z]{2})\.\Z", folded[first:last]) and folded[last - 4 : last] != "LTD.":
            last -= 1  # the stop ends the sentence, since the word before it is written without one
        if folded[first].isascii() and (cut := _GLUED.search(folded, max(first - names.LONGEST, 0), first)):
            first, sure = cut.start(), False
        if pattern("verb_or_firm").match(folded, first) and not re.search(
            r"\w\W*\Z", folded[max(first - 9, 0) : first]
        ):
            sure = False
        yield Candidate(text[first:last], first, last, sure)


def _plain(text: str, folded: str, start: int, end: int, *, expected: bool) -> Candidate | None:
    last = names.name_end(folded, start, end)
    first, clear = names.name_start(folded, start, last)
    name = folded[first:last]
    if not names.could_be_name(name) or re.search(r"\d{4}", name):
        return None
    if HAS_HAN.search(name):
        body = bool(pattern("body_form", r".{2}%s(?:\(\w+\))?\Z").search(name))
        addressed = body and pattern("addressee").search(folded, start, first)
        if not (expected or addressed) or not (clear or body):
            return None
        return Candidate(text[first:last], first, last, clear and body and len(name) >= 4)
    if not expected:
        return None
    if names.capitalised(name):
        return Candidate(text[first:last], first, last, "," not in name and "?" not in folded[last : last + 1])
    alone = not folded[start:first].strip() and len(name.split()) <= 4
    return Candidate(text[first:last], first, last, sure=False) if alone else None


def _with_branch(current: str, text: str) -> Parsed | None:
    folded = fold(text)
    for start, end in names.clauses(folded, 0, len(folded)):
        end = names.name_end(folded, start, end)
        start, _ = names.name_start(folded, start, end)
        branch = folded[start:end]
        if pattern("branch_alone").fullmatch(branch) and branch.lower() not in fold(current).lower():
            return Parsed(current + ("" if HAS_HAN.search(branch) else " ") + text[start:end], sure=False)
    return None


TYPE = Organisation()
