"""Mailing a customer who has left, against a bare Redis and a real SMTP server."""

import asyncio

import anyio
import jwt
import pytest
from structlog.testing import capture_logs

from router.cli.doctor import mail_problems
from router.core.conversation import Answer, Submission
from router.core.mail import deliverable
from router.core.proposal import ProposalStatus
from router.gateway.auth import Verifier
from router.gateway.mailer import Mailer, link_to, open_mailer
from router.messages import Identity
from router.settings.sections import AdmissionLimits
from router.store import keys
from router.store.conversations import Conversations, Missing, NotAdmitted
from router.store.erasure import erase_conversation
from router.store.leases import Ending, Leases
from router.store.mails import DUE, Mails
from router.store.proposals import Proposals
from router.store.tickets import Tickets
from tests.deploy.servers import settings
from tests.levels.conftest import bare_redis, database  # noqa: F401
from tests.support.mail import mail_server

ANN, ADDRESS, PAGE = "ann", "ann@example.com", "https://shop.example/help"


@pytest.fixture(scope="module")
def inbox():
    with mail_server() as running:
        yield running


class Scene:
    """Ann has written, and an operator has her conversation."""

    def __init__(self, store, inbox):
        self.store, self.inbox = store, inbox
        self.conversations, self.mails, self.tickets = Conversations(store), Mails(store, 0), Tickets(store, settings())

    async def begin(self, email=ADDRESS, language="en"):
        self.id = await self.conversations.create(ANN)
        await self.turn("message", email, language)
        await self.tickets.claim(self.id, "op")

    async def turn(self, kind, email=None, language="en"):
        submission = Submission(kind=kind, text="my own words", actor=Identity(customer=ANN), trace_id="t")
        await self.conversations.accept(self.id, ANN, submission, email)
        lease = await Leases(self.store).claim(self.id)
        await Leases(self.store).finish(
            lease, Ending(Answer(), lease.memory.model_copy(update={"language": language})), []
        )

    async def answer(self):
        await self.tickets.say(self.id, "op", "the operator's words", None)

    async def settle(self):
        proposal = keys.new_proposal_id(self.id)
        await self.store.redis.hset(keys.conversation(self.id), f"state:{proposal}", "unknown")
        await self.store.redis.zadd(keys.UNSETTLED, {proposal: 0})
        await Proposals(self.store, 1).move(None, proposal, "unknown", ProposalStatus(state="done", told="Done."))

    async def last_event(self):
        return (await self.conversations.head(self.id, ANN)).events

    async def read(self):
        await self.conversations.mark_read(self.id, ANN, await self.last_event())

    def mailer(self, **mail):
        given = settings(smtp_url=self.inbox.url, mail={"link": PAGE, "grace_seconds": 0} | mail)
        return open_mailer(given, self.store, None)

    async def delivered(self, **mail):
        """What three gateways send between them."""
        await asyncio.gather(*(self.mailer(**mail).deliver() for _ in range(3)))
        return [self.inbox.get() for _ in range(self.inbox.qsize())]

    async def skip_the_pause(self):
        for mail_id in await self.store.redis.zrange(DUE, 0, -1):
            await self.store.redis.zadd(DUE, {mail_id: 0})

    async def state(self):
        return (await self.mails.contact(self.id)).state


@pytest.fixture
async def scene(database, inbox):  # noqa: F811
    inbox.refusal, inbox.refused = None, []
    made = Scene(database, inbox)
    await made.begin()
    return made


async def test_each_absence_gets_one_mail_with_a_link_and_nothing_that_was_said(scene):
    assert await scene.delivered() == [] and await scene.state() == "ready"
    await scene.answer()
    await scene.answer()
    assert await scene.state() == "waiting"
    [(to, first)] = await scene.delivered()
    assert to == [ADDRESS] and f"{PAGE}?conversation={scene.id}" in first.get_content().splitlines()
    assert "words" not in first.get_content()
    await scene.answer()
    assert await scene.delivered() == [] and await scene.state() == "sent"

    await scene.read()
    await scene.answer()
    [(_, second)] = await scene.delivered()
    assert second["Message-ID"] != first["Message-ID"]


@pytest.mark.parametrize("cause", ["approve", "deny", "settled", "closed"])
async def test_a_decision_or_an_outcome_is_mailed_and_lifts_its_conversation(scene, cause):
    await scene.tickets.release(scene.id, "op")
    later = await scene.conversations.create(ANN)
    if cause == "closed":
        await scene.tickets.close(scene.id, "op")
    else:
        await (scene.settle() if cause == "settled" else scene.turn(cause))
    listed, _ = await scene.conversations.page(ANN, None, 10)
    assert [(each.id, each.unread) for each in listed] == [(scene.id, True), (later, False)]
    assert len(await scene.delivered()) == 1


async def test_what_staff_do_among_themselves_is_neither_unread_nor_mailed(scene):
    await scene.tickets.add_note(scene.id, "op", "For colleagues only.", None)
    await scene.tickets.release(scene.id, "op")
    await scene.tickets.claim(scene.id, "colleague")
    assert await scene.delivered() == [] and not (await scene.mails.contact(scene.id)).unread


async def test_the_mail_is_in_the_conversations_language(scene):
    await scene.begin(language="zh")
    await scene.answer()
    [(_, mail)] = await scene.delivered()
    assert "新进展" in mail["Subject"] and "新消息" in mail.get_content()


async def test_what_is_read_within_the_grace_is_not_mailed(scene):
    await scene.answer()
    assert await scene.delivered(grace_seconds=600) == []
    with pytest.raises(Missing):
        await scene.conversations.mark_read(scene.id, "bob", 99)
    await scene.read()
    assert await scene.delivered() == [] and await scene.store.redis.keys(f"{DUE}*") == []


async def test_what_came_after_the_last_thing_read_is_still_mailed(scene):
    await scene.answer()
    shown = await scene.last_event()
    await scene.delivered()
    await scene.answer()
    await scene.conversations.mark_read(scene.id, ANN, shown)
    assert len(await scene.delivered()) == 1


@pytest.mark.parametrize(("code", "attempts"), [(451, 9), (550, 1)])
async def test_retries_keep_the_message_id_and_end(scene, code, attempts):
    scene.inbox.refusal = f"{code} Not for {ADDRESS}"
    await scene.answer()
    with capture_logs() as logs:
        for _ in range(attempts + 1):
            await scene.delivered()
            await scene.delivered()
            await scene.skip_the_pause()
    assert len(scene.inbox.refused) == attempts and len({mail["Message-ID"] for mail in scene.inbox.refused}) == 1
    assert logs[-1]["event"] == "a mail was given up" and ADDRESS not in str(logs)
    assert await scene.state() == "failed"


async def test_a_gateway_that_is_stopped_finishes_the_mail_in_hand(scene):
    class StoppedMeanwhile:
        async def send(self, mail, mail_id=None):
            running.cancel()
            await asyncio.sleep(0)

    await scene.answer()
    with anyio.CancelScope() as running:
        await Mailer(settings(mail={"grace_seconds": 0}), scene.store, StoppedMeanwhile(), PAGE).deliver()
    assert await scene.state() == "sent" and not await scene.mails.queue.waiting()


async def test_an_address_can_be_left_changed_and_removed(scene):
    await scene.begin(email=None)
    await scene.answer()
    assert await scene.delivered() == [] and await scene.state() == "no_address"
    await scene.mails.leave(scene.id, ANN, "typo@example.com")
    await scene.mails.leave(scene.id, ANN, "right@example.com")
    assert [to for to, _ in await scene.delivered()] == [["right@example.com"]]
    for address in (None, "right@example.com"):
        await scene.mails.leave(scene.id, ANN, address)
    assert await scene.delivered() == []

    await scene.read()
    await scene.mails.leave(scene.id, ANN, None)
    await scene.turn("message", ADDRESS)
    await scene.answer()
    assert await scene.delivered() == []
    with pytest.raises(Missing):
        await scene.mails.leave(scene.id, "bob", "bob@example.com")


async def test_leaving_addresses_is_rate_limited_but_refusing_mail_is_not(scene):
    scene.store.admission = AdmissionLimits(per_minute=1)
    await scene.mails.leave(scene.id, ANN, "first@example.com")
    with pytest.raises(NotAdmitted):
        await scene.mails.leave(scene.id, ANN, "second@example.com")
    await scene.mails.leave(scene.id, ANN, None)
    assert await scene.state() == "no_address"


async def test_a_stranger_gets_only_so_many_mails_however_their_address_is_spelt(scene):
    for address in ("jo@example.com", "Jo+1@example.com", "j.o@example.com"):
        await scene.begin()
        await scene.mails.leave(scene.id, ANN, address)
        await scene.answer()
    assert len(await scene.delivered(per_address_per_day=2)) == 2


async def test_erasure_takes_the_address_and_the_waiting_mail(scene):
    await scene.answer()
    assert await erase_conversation(scene.store, scene.id, ANN) == "erased"
    assert await scene.delivered() == []
    assert [key for key in await scene.store.redis.keys() if scene.id in key or key == DUE] == []


async def test_a_guest_returns_only_with_the_same_order_and_their_only_address(scene):
    conversations, guest = scene.conversations, "desk-guest:1"
    first = await conversations.create(guest)
    await conversations.grant(first, "SO-1", ADDRESS)
    assert await conversations.returning_guest(first, "SO-1", ADDRESS) == guest
    for claim in [(first, "SO-2", ADDRESS), (first, "SO-1", "bob@example.com"), (scene.id, "SO-1", ADDRESS)]:
        assert await conversations.returning_guest(*claim) is None
    await conversations.grant(await conversations.create(guest), "SO-2", "bob@example.com")
    assert await conversations.returning_guest(first, "SO-1", ADDRESS) is None


@pytest.mark.parametrize(
    "typed",
    [
        "a@example.com\r\nBcc: b@example.com",
        "a@example.com\n",
        "a@example.com, b@example.com",
        "Ann <a@example.com>",
        "=?utf-8?q?a=0D=0ABcc=3A_b?=@example.com",
        "a@example",
        "a" * 250 + "@example.com",
        ["a@example.com"],
    ],
)
def test_only_one_bare_address_is_deliverable(typed):
    assert deliverable(typed) is None


@pytest.mark.parametrize(
    ("verified", "address"), [(None, ADDRESS), (True, ADDRESS), ("true", ADDRESS), (False, None), ("false", None)]
)
async def test_a_tokens_address_counts_unless_it_is_unverified(verified, address):
    claims = {"sub": ANN, "iss": "switchdesk", "aud": "switchdesk", "exp": 2**32, "email": ADDRESS}
    token, given = jwt.encode(claims | {"email_verified": verified}, "s" * 32), settings(jwt_secret="s" * 32)
    assert (await Verifier(given, emails=True).caller(token)).email == address
    assert (await Verifier(given).caller(token)).email is None


def test_mail_needs_a_server_and_a_page_to_lead_to(inbox, capsys):
    assert open_mailer(settings(mail={"link": PAGE}), None, None) is None
    assert open_mailer(settings(smtp_url=inbox.url), None, None) is None
    assert mail_problems(settings(smtp_url=inbox.url)) == [] and "MAIL__LINK" in capsys.readouterr().out
    [problem] = mail_problems(settings(smtp_url=inbox.url.replace("smtp:", "smtp+starttls:")))
    assert "SMTPNotSupportedError" in problem


def test_a_link_keeps_the_pages_own_query_and_fragment():
    assert link_to(f"{PAGE}?lang=zh#chat", "c1") == f"{PAGE}?lang=zh&conversation=c1#chat"
