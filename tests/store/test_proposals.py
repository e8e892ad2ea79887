import pytest

from router.core.conversation import Submission
from router.core.proposal import ProposalStatus
from router.messages import Identity
from router.store import keys
from router.store.conversations import Conversations
from router.store.leases import Leases
from router.store.proposals import Proposals


async def test_a_writes_age_counts_from_its_start_and_survives_a_retry(database):
    conversations, proposals = Conversations(database), Proposals(database, 30)
    conversation = await conversations.create("a")
    await conversations.accept(conversation, "a", Submission(text="yes", actor=Identity(customer="a"), trace_id="t"))
    lease, proposal = await Leases(database).claim(conversation), keys.new_proposal_id(conversation)
    await database.redis.hset(keys.conversation(conversation), f"state:{proposal}", "awaiting_approval")

    await proposals.move(lease, proposal, "awaiting_approval", ProposalStatus(state="executing"))
    await database.redis.hincrby(keys.conversation(conversation), f"began:{proposal}", -3_600_000)
    await proposals.move(lease, proposal, "executing", ProposalStatus(state="unknown"))
    assert await proposals.seconds_under_way(proposal) == pytest.approx(3_600, abs=600)
