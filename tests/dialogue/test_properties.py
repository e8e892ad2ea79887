"""What must hold of any message, whatever the classifier makes of it."""

import asyncio
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.core.conversation import Submission
from router.core.form import VALUES, FilledForm, Form, FormField
from router.core.proposal import Confirmed, Proposal, ProposalStatus
from router.dialogue.acts import Affirm, Chat, Decline, Inform, Request, Retract
from router.dialogue.catalog import build_catalog
from router.dialogue.interpreter import interpret
from router.dialogue.reader import read
from router.dialogue.reducer import MAX_PARTS, apply_acts, steps_for, understand
from router.dialogue.state import Frame, Memory, OpenProposal, Part, Situation
from router.dialogue.steps import Decide, Say
from router.language.consent import consent
from router.messages import Draft, Identity
from router.settings.wording import Wording
from tests.support.desk import CLASSIFIERS
from tests.support.routing import bundled_manifests

quick = settings(max_examples=250, derandomize=True, database=None, deadline=None)
ids = st.integers(10_000, 99_999).map("SO-{}".format)
WRITES = ["cancel {}", "I want to return {}", "please resend the invoice for {}", "帮我取消 {}", "{} 我要退货"]
READS = ["where is {}", "has {} shipped?", "查一下 {} 的物流"]
STORIES = ["", "Hi, ", "It was a birthday present. ", "你好，", "前几天下的单，"]
RETRACTIONS = ["never mind", "actually no", "scratch that", "on second thoughts leave it", "算了", "还是不用了"]
BREAKS = [", ", ". ", "，", "\n"]
WORDS = "yes ok no wait but the lamp cancel it thanks not please 好的 确认 不 吗 退 , ? 1 SO-10088 👍".split()  # noqa: SIM905

IDENTITY = Identity(customer="c")
DRAFT = Draft(tool="cancel_order", tool_version="1.0.0", arguments={}, text="Cancel order SO-10088?", intent="cancel")
PROPOSAL = Proposal(
    id="p", specialist="orders", version="1.0.0", identity=IDENTITY, language="en", draft=DRAFT, request="cancel",
    expires_at=datetime.now(UTC), trace_id="t",
)  # fmt: skip
ADDRESS = Frame(
    kind="slot",
    text="What is the new address?",
    free=True,
    form=Form(id="f", fields=(FormField(name="to", label="To"),)),
    part=Part(text="", specialist="orders", intent="change_address", asked="to", slots={"order_id": "SO-10088"}),
    asked_in=1,
)


@pytest.fixture(scope="module")
def catalog():
    return asyncio.run(build_catalog(bundled_manifests(), CLASSIFIERS))


def second_turn(catalog, **memory):
    return Situation(Memory(**memory), catalog, Wording(), "en", number=2, seen=1)


def parts(catalog, text):
    steps = steps_for(text, catalog, Wording())
    return [part for each in steps if isinstance(each, Part) for part in (each, *each.then)]


@quick
@given(st.sampled_from(STORIES), st.sampled_from(WRITES), ids, st.sampled_from(BREAKS), st.sampled_from(RETRACTIONS))
def test_a_retracted_request_proposes_nothing(catalog, story, write, order, gap, retraction):
    assert parts(catalog, story + write.format(order))
    assert parts(catalog, story + write.format(order) + gap + retraction) == []


@quick
@given(st.lists(st.tuples(st.sampled_from(WRITES + READS), ids), min_size=1, max_size=3, unique_by=lambda r: r[1]))
def test_each_request_keeps_the_record_that_it_named(catalog, requests):
    found = parts(catalog, "; ".join(form.format(order) for form, order in requests))
    alone = [part for form, order in requests for part in parts(catalog, form.format(order))]
    assert [(part.intent, part.named) for part in found] == [(part.intent, part.named) for part in alone]


@quick
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=7).map(" ".join))
def test_any_words_confirm_only_by_the_closed_list_and_pass_on_only_what_was_said(catalog, text):
    now = second_turn(catalog, open=(OpenProposal(proposal=PROPOSAL, shown_in=1),))
    acts = interpret(read(text, catalog), now)
    assert any(isinstance(act, Affirm) for act in acts) == bool(consent(text, "cancel"))
    steps = apply_acts(now, acts).steps
    assert steps
    for part in (each for each in steps if isinstance(each, Part)):
        assert set(re.findall(r"\w+", part.text)) <= set(re.findall(r"\w+", text))
        assert all(value in text for value in part.named.values())


def test_the_reader_gives_each_clause_its_role_and_ids(catalog):
    clauses = read("The lamp in SO-10089 is fine but the mug arrived cracked, thanks", catalog).clauses
    assert [(c.role, [m.value for m in c.ids]) for c in clauses] == [("fine", ["SO-10089"]), (None, []), ("thanks", [])]


def test_an_answer_closes_its_frame_and_an_aside_comes_back_to_it_once(catalog):
    now, aside = second_turn(catalog, questions=(ADDRESS,)), Request("orders.status", "where")
    answered = apply_acts(now, [Inform(ADDRESS, "1 Elm Street")])
    assert (answered.state.questions, answered.steps[0].asked) == ((), "to")
    assert apply_acts(now, [Retract(ADDRESS)]).state.questions == ()
    assert apply_acts(now, [Chat("why_asked", ADDRESS)]).steps[0].asks is ADDRESS
    [waiting] = apply_acts(now, [aside]).state.questions
    assert waiting.asked_in == 0
    again = second_turn(catalog, questions=(waiting.model_copy(update={"asked_in": 1}),))
    assert apply_acts(again, [aside]).state.questions[0].asked_in == 1


def test_a_decline_is_remembered_for_one_message_and_requests_past_the_limit_are_named(catalog):
    declined = apply_acts(second_turn(catalog), [Decline((PROPOSAL,))])
    assert (declined.steps, declined.state.declined) == ((Decide("p", "reject"),), PROPOSAL)
    many = apply_acts(second_turn(catalog, declined=PROPOSAL), [Request("orders.status", str(n)) for n in range(7)])
    assert [type(each) for each in many.steps] == [Part] * MAX_PARTS + [Say]
    assert many.state.declined is None


@pytest.mark.parametrize(("form_id", "taken"), [("f", True), ("old", False)])
def test_a_forms_answer_passes_no_reader(catalog, form_id, taken):
    filled = FilledForm(id=form_id, values={"to": "cancel SO-10086"})
    submission = Submission(text="cancel SO-10086", form=filled, actor=IDENTITY, trace_id="t")
    [only] = understand(second_turn(catalog, questions=(ADDRESS,)), submission).steps
    assert (isinstance(only, Part) and (only.text, only.slots[VALUES]) == ("", filled.values)) == taken


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize("text", ["no", *RETRACTIONS, "withdraw it", "取消退货"])
def test_a_no_decides_nothing_that_waits_in_another_conversation(catalog, text, number):
    elsewhere = Confirmed(proposal=PROPOSAL, standing=ProposalStatus(state="awaiting_approval"))
    now = Situation(Memory(), catalog, Wording(), number=number, seen=number - 1, confirmed=(elsewhere,))
    steps = apply_acts(now, interpret(read(text, catalog), now)).steps
    assert not [step for step in steps if isinstance(step, Decide)]


@pytest.mark.parametrize(
    "text",
    ["no need to cancel it", "I'm not exchanging the boots", "I won't be returning it", "水壶不退了", "外套不换了"],
)
def test_a_no_to_a_write_that_nobody_proposed_does_not_ask_for_it(catalog, text):
    assert not [part for part in parts(catalog, text) if part.intent in ("cancel", "return", "exchange")]
