"""Proposals and their states are kept in their conversation's hash."""

from datetime import UTC, datetime

from router.core.conversation import TurnKind
from router.core.proposal import MOVES, Proposal, ProposalState, ProposalStatus, check_move
from router.core.records import read_stored
from router.store import keys
from router.store.conversations import once_field
from router.store.database import Database
from router.store.leases import Lease, LeaseLost


class Proposals:
    def __init__(self, database: Database, turn_seconds: float) -> None:
        self._database = database
        self._redis = database.redis
        self._attempt_ms = int((turn_seconds + 2) * 1000)

    async def get(self, proposal_id: str) -> tuple[Proposal, ProposalStatus] | None:
        conversation = _home_of(proposal_id)
        fields = [f"{field}:{proposal_id}" for field in ("proposal", "state", "told")]
        record, state, told = await self._redis.hmget(conversation, fields)
        return (read_stored(Proposal, record), ProposalStatus(state=state, told=told or "")) if record else None

    async def move(
        self, lease: Lease | None, proposal_id: str, expected: ProposalState, target: ProposalStatus
    ) -> tuple[ProposalStatus, bool]:
        """Compare and set. Return the status that results, and whether this call set it.

        Outside a turn (no lease), the customer is sent the wording as a notice, once.
        """
        check_move(expected, target.state)
        confirming = lease is not None and expected == "pending" and target.state in ("executing", "awaiting_approval")
        moved = await self._database.run(
            "move",
            keys.conversation_of_proposal(proposal_id),
            [keys.UNSETTLED, keys.APPROVALS],
            lease.fence if lease else "",
            proposal_id,
            expected,
            target.state,
            target.told,
            once_field("confirm", proposal_id) if confirming else "",
            lease.inbound.number if lease else 0,
            self._attempt_ms,
        )
        if moved is None:
            raise LeaseLost
        return ProposalStatus(state=moved[0], told=moved[1]), bool(moved[2])

    async def take_unsettled(self, limit: int) -> list[str]:
        """Take those due another look. Each is put off by one attempt's time, so that other replicas leave it."""
        now = await self._database.now_ms()
        due = await self._redis.zrangebyscore(keys.UNSETTLED, "-inf", now, start=0, num=limit)
        if due:
            await self._redis.zadd(keys.UNSETTLED, dict.fromkeys(due, now + self._attempt_ms), xx=True)
        return list(due)

    async def seconds_under_way(self, proposal_id: str) -> float:
        """Count from when its write began, which after a wait for staff is long after it was proposed."""
        conversation = _home_of(proposal_id)
        began_ms = int(await self._redis.hget(conversation, f"began:{proposal_id}") or 0)
        return (await self._database.now_ms() - began_ms) / 1000

    async def any_open(self, conversation_id: str, *, confirmed: bool = False) -> bool:
        """Whether any of its proposals is not final. With `confirmed`, only those left to staff or the reconciler."""
        wanted = ("awaiting_approval", "unknown") if confirmed else MOVES
        states = self._redis.hscan_iter(keys.conversation(conversation_id), "state:*", 1_000)
        return any([state in wanted async for _, state in states])

    async def look_again(self, proposal_id: str, seconds: float) -> None:
        await self._redis.zadd(keys.UNSETTLED, {proposal_id: await self._database.now_ms() + seconds * 1000}, xx=True)

    async def drop(self, proposal_id: str) -> None:
        """Forget one whose conversation has expired."""
        await self._redis.zrem(keys.UNSETTLED, proposal_id)
        await self._redis.zrem(keys.APPROVALS, proposal_id)

    async def index_by_customer(self) -> None:
        """Release 0.1 kept no list of each customer's confirmed proposals, so those that it left are added."""
        for waiting in (keys.APPROVALS, keys.UNSETTLED):
            async for proposal_id, _ in self._redis.zscan_iter(waiting):
                await self._database.run("index", keys.conversation_of_proposal(proposal_id), [], proposal_id)

    async def was_ruled(self, proposal_id: str, ruling: TurnKind) -> bool:
        conversation = _home_of(proposal_id)
        return bool(await self._redis.hexists(conversation, once_field(ruling, proposal_id)))

    async def awaiting_approval(self, limit: int) -> list[tuple[Proposal, datetime]]:
        """Each comes with the time since which it has waited, the oldest first."""
        waiting = []
        for proposal_id, since_ms in await self._redis.zrange(keys.APPROVALS, 0, limit - 1, withscores=True):
            if found := await self.get(proposal_id):
                waiting.append((found[0], datetime.fromtimestamp(since_ms / 1000, UTC)))
            else:
                await self.drop(proposal_id)
        return waiting


def _home_of(proposal_id: str) -> str:
    """The key of the conversation that holds it."""
    return keys.conversation(keys.conversation_of_proposal(proposal_id))
