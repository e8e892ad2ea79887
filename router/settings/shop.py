"""The setting `[shop]`: how the shop looks, where it is, when it is open, and which pages are its own."""

import re
from datetime import UTC, datetime, tzinfo
from itertools import groupby
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, AnyHttpUrl, BeforeValidator, Field, ValidationError, field_validator

from router.language.lexicon import section, sentence
from router.messages import Language, Strict

_SPAN = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)\s*[-–~]\s*([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)", re.ASCII)
_DAY = 24 * 60

ANY_PORT = ":*"
_LOCAL_ANY_PORT = re.compile(r"https?://(localhost|127\.0\.0\.1):\*")
_ORIGIN = re.compile(r"https?://[a-z0-9-]+(\.[a-z0-9-]+)*(:\d+)?")
MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)")
"""An ISO 8601 time with its offset. A bare date, or a time without one, is the shop's own already."""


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


_Spans = Annotated[
    tuple[str, ...],
    BeforeValidator(_listed),
    AfterValidator(_tidied),
    Field(description="Spans such as 09:00-18:00. A day left out is closed."),
]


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
        words, runs = section(language, "hours"), []
        for spans, alike in groupby(range(7), self.week.__getitem__):
            if not spans:
                continue
            days = [words["days"][day] for day in alike]
            if len(days) == 7:
                when = words["every_day"]
            else:
                when = days[0] if len(days) == 1 else words["to"].join((days[0], days[-1]))
            runs.append(f"{when} {words['and'].join(spans)}")
        return str(words["comma"]).join(runs)


def _colour(text: str) -> str:
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", text):
        raise ValueError('write a colour as "#17695c"')
    return (text if len(text) == 7 else "#" + "".join(digit * 2 for digit in text[1:])).lower()


def _currency(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", text):
        raise ValueError('write a currency as its three-letter code, such as "CNY"')
    return text.upper()


def _origin(text: str) -> str:
    """As a browser writes it: lower case, Punycode, and no default port."""
    if _LOCAL_ANY_PORT.fullmatch(text):
        return text
    try:
        origin = str(AnyHttpUrl(text)).removesuffix("/")
    except ValidationError:
        origin = ""
    if not _ORIGIN.fullmatch(origin):
        raise ValueError('write an origin as "https://shop.example.com", with no path or wildcard')
    return origin


class Shop(Strict):
    colour: Annotated[str, AfterValidator(_colour)] | None = Field(None, description="The chat's accent.")
    currency: Annotated[str, AfterValidator(_currency)] | None = Field(
        None, description="The currency of an amount that comes with none."
    )
    time_zone: ZoneInfo | None = Field(None, description="An IANA name; UTC if unset.")
    hours: Hours | None = Field(None, description="When staff answer. Unset means at any time.")
    origins: tuple[Annotated[str, AfterValidator(_origin)], ...] = Field(
        (), max_length=50, description="Pages that may embed the chat and call the API."
    )

    @field_validator("hours")
    @classmethod
    def _opens(cls, hours: Hours | None) -> Hours | None:
        if hours is not None and not any(hours.week):
            raise ValueError('give at least one day, as mon = "09:00-18:00", or leave the table out')
        return hours

    @property
    def zone(self) -> tzinfo:
        return self.time_zone or UTC

    def opening_hours(self, language: Language) -> str:
        """Such as "Monday to Friday 09:00–18:00 (UTC+8)", with today's offset. Empty when no hours are set."""
        if self.hours is None:
            return ""
        said, offset = self.hours.said(language), _offset(datetime.now(self.zone))
        return sentence("hours.with_offset")[language].format(hours=said, offset=offset)

    def local(self, text: str) -> datetime | None:
        """The shop's own time, if `text` is a moment."""
        try:
            return datetime.fromisoformat(text).astimezone(self.zone) if MOMENT.fullmatch(text) else None
        except (ValueError, OverflowError):
            return None

    def with_local_times(self, text: str) -> str:
        """The same moments, written with the shop's offset, so that a model reads the right day off them."""
        if self.time_zone is None:
            return text
        return MOMENT.sub(lambda found: local.isoformat() if (local := self.local(found[0])) else found[0], text)


def _offset(at: datetime) -> str:
    sign, hours, minutes = (written := at.strftime("%z"))[0], int(written[1:3]), int(written[3:5])
    return f"UTC{sign}{hours}:{minutes:02}" if minutes else f"UTC{sign}{hours}" if hours else "UTC"
