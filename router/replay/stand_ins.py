"""Made-up values of the right shape for a trace's placeholders, so that slots and schemas take them. No I/O."""

import re
from collections.abc import Callable

from router.messages import Language, Personal, Span
from router.records.replays import PLACEHOLDER

_LETTERS = str.maketrans("0123456789", "abcdefghij")
_HAN = str.maketrans("0123456789", "甲乙丙丁戊己庚辛壬癸")


class StandIns:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._placeholders: dict[str, str] = {}
        self.personal: dict[Personal, None] = {}

    def filled(self, span: Span) -> Span:
        return _rewritten(span, lambda text: PLACEHOLDER.sub(self._value, text))

    def masked(self, span: Span) -> Span:
        if not self._placeholders:
            return span
        values = re.compile("|".join(map(re.escape, sorted(self._placeholders, key=len, reverse=True))))
        return _rewritten(span, lambda text: values.sub(lambda found: self._placeholders[found[0]], text))

    def _value(self, found: re.Match[str]) -> str:
        kind, number, chinese = found[1], found[2].zfill(2), self._language == "zh"
        value = {
            "NAME": f"王{number.translate(_HAN)}" if chinese else f"Robin Stand{number.translate(_LETTERS)}",
            "ADDRESS": f"示例路7{number}号" if chinese else f"7{number} Standin Street",
            "PHONE": f"13800{number:0>6}",
            "EMAIL": f"standin{number}@example.com",
            "CARD": f"4000000000{number:0>6}",
            "ID": f"110101199001{number:0>6}",
            "SECRET": f"standin-{number}x",
        }.get(kind, found[0])
        self._placeholders[value] = found[0]
        if kind in ("NAME", "ADDRESS"):
            self.personal[Personal(kind="name" if kind == "NAME" else "address", value=value)] = None
        return value


def _rewritten(span: Span, change: Callable[[str], str]) -> Span:
    return span.model_copy(update={"input": change(span.input), "output": change(span.output)})
