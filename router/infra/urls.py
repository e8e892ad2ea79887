"""Servers' URLs. They are checked before a client sees them, since its errors can quote part of the password."""

from urllib.parse import unquote, urlsplit

from router.errors import SetupError


def check_url(url: str, variable: str, schemes: tuple[str, ...]) -> None:
    """An `@` after the host means that a bare `/`, `?` or `#` cut the password short."""
    try:
        parts = urlsplit(url)
        placed = parts.path if parts.scheme == "unix" else parts.hostname and parts.port != 0
        usable = parts.scheme in schemes and placed and "@" not in parts.path + parts.query + parts.fragment
    except ValueError:
        usable = False
    if not usable:
        raise SetupError(
            f"{variable} is not usable. Write {schemes[0]}://user:password@host:port, or {schemes[1]}://… for TLS, "
            "with the password percent-encoded (/ as %2F, # as %23, a comma as %2C)."
        )


def login_of(urls: list[str]) -> tuple[str | None, str | None]:
    """The first user and password among them, decoded: the NATS client would send `%2F` as it stands."""
    for parts in map(urlsplit, urls):
        if parts.username:
            return unquote(parts.username), parts.password and unquote(parts.password)
    return None, None
