"""The shop's configuration, read once from the environment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import parse_qs, unquote, urlsplit

from .domain.returns_policy import ReturnsPolicy

SMTP_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}


class SettingsError(Exception):
    """The operator left out a variable or mistyped it. The message never repeats a credential."""


@dataclass(frozen=True)
class Smtp:
    scheme: str
    host: str
    port: int
    sender: str
    user: str
    password: str = field(repr=False)

    @classmethod
    def from_url(cls, url: str) -> Self:
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            raise SettingsError("SHOP_SMTP_URL has a malformed host or port.") from None
        if parts.scheme not in SMTP_PORTS or not parts.hostname:
            raise SettingsError("SHOP_SMTP_URL must be smtp://, smtp+starttls:// or smtps:// followed by a host.")
        if parts.username and parts.scheme == "smtp":
            raise SettingsError("SHOP_SMTP_URL would send its password in the clear: use smtp+starttls:// or smtps://.")
        return cls(
            scheme=parts.scheme,
            host=parts.hostname,
            port=port or SMTP_PORTS[parts.scheme],
            sender=parse_qs(parts.query).get("from", ["invoices@example.com"])[0],
            user=unquote(parts.username or ""),
            password=unquote(parts.password or ""),
        )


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
        smtp = Smtp.from_url(smtp_url) if smtp_url else None
        try:
            returns = ReturnsPolicy.from_environment(environment)
        except ValueError as error:
            raise SettingsError(str(error)) from None
        return cls(database_in(data_dir), token, url.rstrip("/"), smtp, returns=returns)


def required(environment: Mapping[str, str], name: str, meaning: str) -> str:
    if value := environment.get(name, "").strip():
        return value
    raise SettingsError(f"Set {name} to {meaning}.")


def database_in(data_dir: str | Path) -> Path:
    return Path(data_dir) / "shop.sqlite"
