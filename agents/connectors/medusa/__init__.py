"""The connector for Medusa v2."""

import os
from collections.abc import Mapping
from urllib.parse import urlsplit

from fastapi import FastAPI

from ...shop.settings import SettingsError, required
from ..app import build_app
from .admin import Admin
from .connector import Medusa


def create_app(environment: Mapping[str, str] = os.environ) -> FastAPI:
    url = required(environment, "MEDUSA_URL", "the address of the Medusa server, such as http://localhost:9000")
    key = required(environment, "MEDUSA_API_KEY", "a secret API key from Medusa's admin, which begins with sk_")
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        raise SettingsError("MEDUSA_URL must begin with http:// or https:// and a host, and hold no password.")
    if not (key.isascii() and key.isprintable()):
        raise SettingsError("MEDUSA_API_KEY holds a character that no key has. Copy it again.")
    return build_app(Medusa(Admin(url, key)), environment)
