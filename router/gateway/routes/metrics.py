"""The route that Prometheus scrapes."""

from contextlib import suppress

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from router.bus import subjects
from router.bus.connection import BUS_ERRORS
from router.bus.discovery import survey
from router.gateway.auth import UnrecordedOperator
from router.gateway.routes import Backend
from router.levels.descent import level_of
from router.records.metrics import MEDIA_TYPE, Counts, Queues, Readings
from router.store import keys
from router.store.levels import Ledger


def add_metric_routes(api: APIRouter, backend: Backend) -> None:
    bus, database, levels, tickets = backend.bus, backend.database, backend.levels, backend.tickets

    @api.get("/metrics", tags=["operators"], response_class=PlainTextResponse)
    async def get_metrics(_: UnrecordedOperator) -> Response:
        """In Prometheus's text format. While NATS is away, what only it knows is left out."""
        queues = None
        if bus.client.is_connected:
            with suppress(*BUS_ERRORS):
                dead = await bus.jetstream.stream_info(subjects.DEAD_STREAM)
                queues = Queues(await survey(bus, backend.directory), dead.state.messages)
        charter, position, redis = await levels.charter(), await levels.position(), database.redis
        readings = Readings(
            level=level_of(position.pinned, position.automatic, charter.top, charter.levels),
            periods=await Ledger(database, charter.spending, charter.turn).periods(),
            counts=await levels.counts(),
            traffic=await Counts(database).read(),
            webhooks_waiting=await levels.outbox.waiting(),
            mails_waiting=await backend.mails.queue.waiting(),
            conversations_waiting=await redis.zcard(keys.DUE),
            writes_unsettled=await redis.zcard(keys.UNSETTLED),
            approvals_waiting=await redis.zcard(keys.APPROVALS),
            tickets={"waiting": await tickets.count("waiting"), "claimed": await tickets.count("claimed")},
            queues=queues,
        )
        return Response(readings.text(), media_type=MEDIA_TYPE)
