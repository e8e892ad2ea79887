"""What the shop's owner decides about returns. The reference shop and every connector apply the same policy."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Self

from .language import Language
from .refusals import Code, Refusal


@dataclass(frozen=True)
class ReturnsPolicy:
    days: int | None = None
    needs_reason: bool = False
    instructions_en: str | None = None
    instructions_zh: str | None = None

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        """Raise ValueError, naming the variable, for a value that cannot be read."""
        days, reason, english, chinese = (
            environment.get(f"SHOP_RETURN_{name}", "").strip()
            for name in ("DAYS", "REASON", "INSTRUCTIONS", "INSTRUCTIONS_ZH")
        )
        if days and not days.isdecimal():
            raise ValueError("SHOP_RETURN_DAYS must be a whole number of days, or empty for no limit.")
        if reason.lower() not in ("", "optional", "required"):
            raise ValueError("SHOP_RETURN_REASON must be `required` or `optional`.")
        return cls(int(days) if days else None, reason.lower() == "required", english or None, chinese or None)

    def admit(self, delivered_on: date | None, reason: str | None, today: date) -> None:
        """Refuse a return that is late or lacks a required reason. An unknown day of delivery is never late."""
        if self.days is not None and delivered_on is not None and (today - delivered_on).days > self.days:
            raise Refusal(Code.return_window_closed, f"Returns are taken for {self.days} days after delivery.")
        if self.needs_reason and not reason:
            raise Refusal(Code.reason_required)

    def instructions(self, language: Language) -> str | None:
        """How to send the goods, in the given language or in the only one that the shop wrote."""
        return (language == "zh" and self.instructions_zh) or self.instructions_en or self.instructions_zh
