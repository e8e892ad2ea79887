"""What `up` has to run, and the addresses and secrets by which the parts find each other."""

import errno
import ipaddress
import shutil
import socket
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from router.bus import subjects
from router.errors import SetupError
from router.settings import Settings, given_variables
from router.up.data_dir import DeskFile, private_directory
from router.up.forks import Service
from router.up.servers import LOOPBACK, NATS, REDIS, LocalServer

DESK = "desk"
SERVICES = (DESK, "gateway", "coordinator")
TRACE_LIMIT = "SWITCHDESK_TRACE_MEGABYTES"
_BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} on {host} is already in use. Stop what is using it, or give another --port "
                "(0 picks a free one)."
            ) from error
        raise SetupError(f"Cannot listen on {host} port {port}: {error}. Give another --host or --port.") from error


def listen_again(host: str, remembered: int) -> socket.socket:
    """Listen on the remembered port if it is still free, else on any."""
    with suppress(SetupError):
        return listen(host, remembered)
    return listen(host, 0)


def free_ports(names: Iterable[str], remembered: dict[str, int]) -> dict[str, int]:
    """Pick a different loopback port for each name."""
    with ExitStack() as held:
        return {
            name: held.enter_context(listen_again(LOOPBACK, remembered.get(name, 0))).getsockname()[1] for name in names
        }


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> tuple[str, int]:
    """Where a client on this machine reaches it."""
    host, port = listener.getsockname()[:2]
    return {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host), port


def url_of(listener: socket.socket) -> str:
    host, port = address_of(listener)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@dataclass(frozen=True)
class Plan:
    settings: Settings
    state: DeskFile
    listener: socket.socket
    parent: socket.socket
    """Reaches the process that services are forked from."""
    servers: list[LocalServer]
    backends: dict[str, int]
    """The port of each."""

    def serve(self, target: str, *flags: str, descriptors: tuple[int, ...] = ()) -> Service:
        places = ("--workspace", str(self.settings.workspace), "--data-dir", str(self.settings.data_dir))
        return Service(self.parent, ["serve", target, *flags, *places], self.state.environment, descriptors)


def make_plan(settings: Settings, state: DeskFile, listener: socket.socket, parent: socket.socket) -> Plan:
    """Fills in `state`. What the operator has set wins; the rest is as it was last time, or else new."""
    if taken := settings.backends.keys() & {*SERVICES, NATS.name, REDIS.name}:
        raise SetupError(f"A backend cannot be called {min(taken)}. Rename it in switchdesk.toml.")
    given = given_variables(settings.workspace)
    secrets = {NATS.variable: settings.nats_url, REDIS.variable: settings.redis_url}
    secrets["SWITCHDESK_JWT_SECRET"] = settings.jwt_secret
    shared = {variable: secret.get_secret_value() for variable, secret in secrets.items() if secret}
    if not settings.jwt_secret and not settings.jwks_url:
        shared["SWITCHDESK_JWT_SECRET"] = state.secret("jwt")
    if settings.guests.enabled and not settings.guests.secret and "SWITCHDESK_JWT_SECRET" not in shared:
        shared["SWITCHDESK_GUESTS__SECRET"] = state.secret("guests")
    shared |= {"SWITCHDESK_JWT_ISSUER": settings.jwt_issuer, "SWITCHDESK_JWT_AUDIENCE": settings.jwt_audience}
    claims = ("jwt_audience_claim", "jwt_customer_claim", "jwt_roles_claim")
    shared |= {
        f"SWITCHDESK_{key.upper()}": getattr(settings, key) for key in claims if key in settings.model_fields_set
    }

    kinds = [kind for kind in (NATS, REDIS) if kind.variable not in shared]
    backends = [name for name in settings.backends if f"{name.upper()}_URL" not in given]
    state.ports |= free_ports([*backends, *(kind.name for kind in kinds)], state.ports)
    servers = [LocalServer(k, settings.data_dir / k.name, state.ports[k.name], state.secret(k.name)) for k in kinds]
    shared |= {server.kind.variable: server.url for server in servers}
    if NATS in kinds and (fitted := _room_for_traces(settings)) < settings.trace_megabytes:
        shared[TRACE_LIMIT] = str(fitted)
    for name in backends:
        token, data = f"{name.upper()}_TOKEN", f"{name.upper()}_DATA_DIR"
        shared[f"{name.upper()}_URL"] = f"http://{LOOPBACK}:{state.ports[name]}"
        shared[token] = given.get(token) or state.secret(f"backend:{name}")
        shared[data] = given.get(data) or str(private_directory(settings.data_dir / "backends" / name))

    state.ports[DESK] = listener.getsockname()[1]
    state.url, state.workspace, state.environment, state.pids = url_of(listener), settings.workspace, shared, {}
    return Plan(settings, state, listener, parent, servers, {name: state.ports[name] for name in backends})


def _room_for_traces(settings: Settings) -> int:
    """In MiB: what they hold already, so that none is dropped, and half of the disk that is free."""
    files = (settings.data_dir / NATS.name).glob(f"jetstream/*/streams/{subjects.TRACE_STREAM}/msgs/*")
    held = sum(file.stat().st_size for file in files)
    return 2 + (held + shutil.disk_usage(settings.data_dir).free // 2) // 2**20
