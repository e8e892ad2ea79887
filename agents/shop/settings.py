"""The shop's configuration, read once from the environment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from router import SetupError, Smtp

from .domain.returns_policy import ReturnsPolicy


class SettingsError(Exception):
    """The operator left out a variable or mistyped it. The message never repeats a credential."""


@dataclass(frozen=True)
class Settings:
    database: Path
    token: str = field(repr=False)
    public_url: str
    smtp: Smtp | None = None
    returns: ReturnsPolicy = field(default_factory=ReturnsPolicy)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        token = required(environment, "SHOP_TOKEN", "the credential that the desk presents to the shop")
        data_dir = required(environment, "SHOP_DATA_DIR", "the directory that holds shop.sqlite")
        url = environment.get("SHOP_PUBLIC_URL") or required(environment, "SHOP_URL", "the shop's own address")
        if not url.startswith(("http://", "https://")):
            raise SettingsError("SHOP_URL and SHOP_PUBLIC_URL must start with http:// or https://.")
        smtp_url = environment.get("SHOP_SMTP_URL")
        try:
            smtp = Smtp(smtp_url, "SHOP_SMTP_URL", "invoices@example.com") if smtp_url else None
            returns = ReturnsPolicy.from_environment(environment)
        except (SetupError, ValueError) as error:
            raise SettingsError(str(error)) from None
        return cls(database_in(data_dir), token, url.rstrip("/"), smtp, returns=returns)


def required(environment: Mapping[str, str], name: str, meaning: str) -> str:
    if value := environment.get(name, "").strip():
        return value
    raise SettingsError(f"Set {name} to {meaning}.")


def database_in(data_dir: str | Path) -> Path:
    return Path(data_dir) / "shop.sqlite"
