"""Opening hours, and how to say them."""

import re
from itertools import groupby
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from router.messages import Language, Strict

_SPAN = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)\s*[-–~]\s*([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)", re.ASCII)
_DAY = 24 * 60
_NAMES = {
    "en": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    "zh": ("周一", "周二", "周三", "周四", "周五", "周六", "周日"),
}


def _minutes(span: str) -> tuple[int, int]:
    """From the day's start. A span that ends before it begins runs into the next day."""
    if not (match := _SPAN.fullmatch(span.strip())):
        raise ValueError(f'write hours as "09:00-18:00", not {span[:40]!r}')
    start, end = int(match[1]) * 60 + int(match[2]), int(match[3]) * 60 + int(match[4])
    if start == end:
        raise ValueError(f'{span!r} has no length; a whole day is "00:00-24:00"')
    return start, end if end > start else end + _DAY


def _tidied(spans: tuple[str, ...]) -> tuple[str, ...]:
    def clock(minutes: int) -> str:
        return "{:02}:{:02}".format(*divmod(minutes - _DAY if minutes > _DAY else minutes, 60))

    return tuple(f"{clock(start)}–{clock(end)}" for start, end in sorted(set(map(_minutes, spans))))


def _listed(spans: object) -> object:
    return spans if isinstance(spans, list | tuple) else [one for one in re.split("[,，]", str(spans)) if one.strip()]


_Spans = Annotated[tuple[str, ...], BeforeValidator(_listed), AfterValidator(_tidied)]


class Hours(Strict):
    """The setting `[shop.hours]`. A day that is left out is closed."""

    mon: _Spans = ()
    tue: _Spans = ()
    wed: _Spans = ()
    thu: _Spans = ()
    fri: _Spans = ()
    sat: _Spans = ()
    sun: _Spans = ()

    @property
    def week(self) -> list[tuple[str, ...]]:
        return [spans for _, spans in self]

    def said(self, language: Language) -> str:
        names, chinese, runs = _NAMES[language], language == "zh", []
        for spans, alike in groupby(range(7), self.week.__getitem__):
            if not spans:
                continue
            days = [names[day] for day in alike]
            if len(days) == 7:
                when = "每天" if chinese else "every day"
            else:
                when = days[0] if len(days) == 1 else ("至" if chinese else " to ").join((days[0], days[-1]))
            runs.append(f"{when} {('、' if chinese else ' and ').join(spans)}")
        return ("，" if chinese else ", ").join(runs)
