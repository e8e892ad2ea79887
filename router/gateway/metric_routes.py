"""The route that Prometheus scrapes."""

from contextlib import suppress

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from router.contract.directory import Directory
from router.contract.fleet import survey
from router.gateway.access import UnrecordedOperator
from router.infra import subjects
from router.infra.bus import BUS_ERRORS, Bus
from router.levels.descent import level_of
from router.records.counts import Counts
from router.store import keys
from router.store.database import Database
from router.store.ledger import Ledger
from router.store.levels import Board
from router.store.tickets import Tickets


def add_metric_routes(
    api: APIRouter, bus: Bus, database: Database, directory: Directory, board: Board, tickets: Tickets
) -> None:
    @api.get("/metrics", tags=["operators"], response_class=PlainTextResponse)
    async def get_metrics(_: UnrecordedOperator) -> Response:
        """In Prometheus's text format. While NATS is away, what only it knows is left out."""
        from router.records import metrics

        queues = None
        if bus.client.is_connected:
            with suppress(*BUS_ERRORS):
                dead = await bus.jetstream.stream_info(subjects.DEAD_STREAM)
                queues = metrics.Queues(await survey(bus, directory), dead.state.messages)
        charter, position, redis = await board.charter(), await board.position(), database.redis
        readings = metrics.Readings(
            level=level_of(position.pinned, position.automatic, charter.top, charter.levels),
            periods=await Ledger(database, charter.spending, charter.turn).periods(),
            counts=await board.counts(),
            traffic=await Counts(database).read(),
            webhooks_waiting=await board.outbox.waiting(),
            conversations_waiting=await redis.zcard(keys.DUE),
            writes_unsettled=await redis.zcard(keys.UNSETTLED),
            approvals_waiting=await redis.zcard(keys.APPROVALS),
            tickets={"waiting": await tickets.count("waiting"), "claimed": await tickets.count("claimed")},
            queues=queues,
        )
        return Response(readings.text(), media_type=metrics.MEDIA_TYPE)
