"""The NATS accounts that fence each specialist in to the subjects that hold its name.

Permissions alone are no fence. NATS does not check a request's reply subject, and JetStream answers
wherever it is told to: in another's queue, or on its own API. So each specialist has an account of its
own, where a reply subject leads nowhere, and reaches the desk's account only through the imports here.
"""

import json
from collections.abc import Sequence

from router.bus import subjects

DESK = "desk"
"""The account that holds the streams, and its one user."""

_MANY_REPLIES = 'response_type: stream, response_threshold: "60s"'
_HEADER = """\
# Written by `switchdesk credentials`, which overwrites it. docs/going-live.md explains the fence.
# Passwords come from the server's environment, and it does not start without them.
"""


def password_variable(user: str) -> str:
    return f"NATS_PASSWORD_{user.upper().replace('-', '_')}"


def accounts_config(specialists: Sequence[str]) -> str:
    """The `accounts` block of a nats-server configuration."""
    exports = [f'{{stream: "{subjects.ROLL_CALL}"}}']
    for name in specialists:
        exports.append(f'{{service: "{_pull(name)}", accounts: ["{name}"], {_MANY_REPLIES}}}')
        exports.append(f'{{stream: "{_pings(name)}", accounts: ["{name}"]}}')
        exports += [f'{{service: "{subject}", accounts: ["{name}"]}}' for subject in _sent(name)]
    desk = _account(
        DESK,
        "jetstream: enabled",
        f'users: [{{user: "{DESK}", password: ${password_variable(DESK)}}}]',
        _listed("exports", exports),
    )
    return f"{_HEADER}accounts {{\n{desk}{''.join(map(_specialist, specialists))}}}\n"


def _sent(name: str) -> list[str]:
    """All that a specialist may publish, but for its pulls.

    An acknowledgement has two forms, the newer with a domain and an account's hash before the stream. Their tokens
    are counted out, since NATS refuses imports that overlap, and so that neither reaches another stream's consumer.
    """
    stream = subjects.task_stream(name)
    return [
        f"$JS.ACK.{stream}.*.*.*.*.*.*",
        f"$JS.ACK.*.*.{stream}.*.*.*.*.*.>",
        f"$JS.API.CONSUMER.INFO.{stream}.*",
        f"{subjects.CONTRACTS_PREFIX}{name}.*",
        subjects.result(name, "*", "*"),
        subjects.heartbeat(name),
        subjects.pong(name, "*"),
        subjects.permit(name),
        subjects.dead(name),
    ]


def _pull(name: str) -> str:
    return subjects.pull(subjects.task_stream(name), "*")


def _pings(name: str) -> str:
    """Shared as a stream: a service would hide from the coordinator that nobody is subscribed."""
    return subjects.every_ping(name)


def _specialist(name: str) -> str:
    """The permissions repeat the imports, so that a stray message is refused aloud and not dropped in silence."""
    sent = [_pull(name), *_sent(name)]
    heard = [subjects.ROLL_CALL, _pings(name)]
    replies = f"{subjects.inbox(name)}.>"
    user = [
        f'user: "{name}"',
        f"password: ${password_variable(name)}",
        "permissions: {",
        f"  publish: {json.dumps(sent)}",
        f"  subscribe: {json.dumps([*heard, replies])}",
        "}",
    ]
    imports = [_import("stream", subject) for subject in heard] + [_import("service", subject) for subject in sent]
    return _account(name, _listed("users", user, "[{", "}]"), _listed("imports", imports))


def _import(kind: str, subject: str) -> str:
    return f'{{{kind}: {{account: "{DESK}", subject: "{subject}"}}}}'


def _listed(key: str, lines: list[str], opening: str = "[", closing: str = "]") -> str:
    return "".join([f"{key}: {opening}\n", *(f"      {line}\n" for line in lines), f"    {closing}"])


def _account(name: str, *entries: str) -> str:
    return "".join([f'  "{name}": {{\n', *(f"    {entry}\n" for entry in entries), "  }\n"])
