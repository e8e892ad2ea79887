"""Whether NATS can store a record. After a full disk it stays connected and stores nothing until it is restarted."""

from contextlib import suppress

from nats.aio.msg import Msg
from nats.js.errors import APIError, NoStreamResponseError

from router.infra import subjects
from router.infra.bus import BUS_ERRORS, Bus
from router.infra.streams import ensure_probe_stream
from router.settings import Settings

_BLOCK = bytes(4_096)
"""Too large for what is left of a file's last block on a full disk."""


class StorageProbe:
    """It writes to a stream of its own, and an empty message to the audit trail only after that has refused one."""

    def __init__(self, bus: Bus, settings: Settings) -> None:
        self._bus, self._settings = bus, settings
        self._refused_at: int | None = None
        """The audit trail's last sequence when it refused a record, until it has stored another."""

    async def listen(self) -> None:
        async def doubt(_: Msg) -> None:
            with suppress(*BUS_ERRORS):  # a server that cannot even say fails the probe's own write
                self._refused_at = await self._audit_sequence()

        await self._bus.client.subscribe(subjects.AUDIT_REFUSED, cb=doubt)

    async def fault(self) -> str | None:
        """The cause, in words that name no path or address."""
        if not self._bus.client.is_connected:
            return "NATS is away."
        try:
            await self._store()
        except BUS_ERRORS as error:
            what = f"it refuses with error {error.err_code}" if isinstance(error, APIError) else "it does not answer"
            return f"NATS cannot store records: {what}. Check its disk, and restart it if that has been full."
        return None

    async def _store(self) -> None:
        try:
            await self._bus.jetstream.publish(subjects.PROBE, _BLOCK)
        except NoStreamResponseError:
            await ensure_probe_stream(self._bus, self._settings)
            await self._bus.jetstream.publish(subjects.PROBE, _BLOCK)
        if self._refused_at is not None:
            if await self._audit_sequence() == self._refused_at:
                await self._bus.jetstream.publish(subjects.AUDIT, b"")
            self._refused_at = None

    async def _audit_sequence(self) -> int:
        return (await self._bus.jetstream.stream_info(subjects.AUDIT_STREAM)).state.last_seq
