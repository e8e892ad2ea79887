"""`switchdesk status`: the fleet, as tables or as JSON."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from nats.js.errors import NotFoundError

from router.bus import subjects
from router.bus.connection import BUS_ERRORS, open_bus
from router.bus.discovery import HEARTBEAT_SECONDS, Directory, Fleet, survey
from router.cli.columns import in_columns
from router.errors import SetupError
from router.settings import Settings
from router.up.data_dir import read_state
from router.up.servers import NATS

_LISTEN_SECONDS = HEARTBEAT_SECONDS * 1.5


def show_status(settings: Settings, *, as_json: bool) -> None:
    state = read_state(settings.data_dir)
    own_password = state.secrets.get(NATS.name)
    if own_password and settings.nats_url and own_password in settings.nats_url.get_secret_value() and not state.pids:
        raise SetupError(f"No desk is running on {settings.data_dir}. Start one with: switchdesk up")
    fleet = asyncio.run(_listen(settings))
    print(fleet.model_dump_json(indent=2) if as_json else as_text(fleet))


async def _listen(settings: Settings) -> Fleet:
    """It connects under the coordinator's name, so that a coordinator's NATS user may hear the answers."""
    async with open_bus(settings, subjects.COORDINATOR) as bus:
        directory = Directory(bus)
        try:
            await directory.replicas.listen()
            await asyncio.sleep(_LISTEN_SECONDS)
            with suppress(NotFoundError):  # no coordinator has ever run here
                await directory.read()
            return await survey(bus, directory)
        except BUS_ERRORS as error:
            cause = bus.last_error or repr(error)
            raise SetupError(f"NATS did not answer: {cause}. It needs JetStream, and a coordinator's user.") from error


def as_text(fleet: Fleet) -> str:
    specialists = [
        (s.name, v.version, v.state, len(v.replicas), f"{v.traffic}%", f"{v.busy}/{v.slots}", v.backlog)
        for s in fleet.specialists
        for v in s.versions
    ]
    coordinators = [(c.id, c.release, f"{c.busy}/{c.slots}", ", ".join(c.routes)) for c in fleet.coordinators]
    notes = [
        f"{specialist.name} has no live replica: its customers are told to try again later."
        for specialist in fleet.specialists
        if specialist.state == "down"
    ]
    if not specialists:
        notes.append("No specialist is announced.")
    if not coordinators:
        notes.append("No coordinator is live: turns wait until one is.")
    if fleet.waiting_turns:
        notes.append(f"Turns waiting for a coordinator: {fleet.waiting_turns}.")
    blocks = [
        _table(("SPECIALIST", "VERSION", "STATE", "REPLICAS", "TRAFFIC", "BUSY", "BACKLOG"), specialists),
        _table(("COORDINATOR", "RELEASE", "BUSY", "ROUTES"), coordinators),
        "\n".join(notes),
    ]
    return "\n\n".join(filter(None, blocks))


def _table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [heading, *([str(cell) for cell in row] for row in rows)]
    return in_columns(lines) if rows else ""
