"""Which messages a lesson takes, what may be taught, and what is warned of. The messages are model-written."""

import csv
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from pydantic import ValidationError

from router.lessons.backlog import Miss, gaps_in
from router.lessons.lesson import Lesson, Teaching, Unteachable, language_of
from router.lessons.syllabus import Rule
from router.lessons.workspace import openers_in
from tests.support.desk import ROOT

WRAPPING = Rule(lesson="wrap", question="Do you offer gift wrapping?", answer="Yes.")
RULES = [
    WRAPPING,
    Rule(lesson="wrap", question="你们提供礼品包装吗", answer="有的。"),
    Rule(lesson="peru", question="Do you ship furniture to Peru?", answer="No."),
    Rule(lesson="student", question="Is there a student discount?", answer="10%."),
    Rule(lesson="yeet", question="yeet {order_id}", intent="orders.cancel"),
    Rule(lesson="stale", question="frobnicate the widget", intent="gone.intent"),
]


@pytest.mark.parametrize(
    ("text", "lessons"),
    [
        ("do you offer GIFT WRAPPING please", ["wrap"]),
        ("Is gift wrapping available?", ["wrap"]),
        ("Hi, I was wondering whether you do gift wrap. Thanks!", ["wrap"]),
        ("有没有礼品包装服务", ["wrap"]),
        ("能不能做禮品包裝", ["wrap"]),
        ("any discounts for students?", ["student"]),
        ("Where is SO-10086? And do you offer gift wrapping?", ["", "wrap"]),
        ("Do you do gift wrapping? And where is SO-10086?", ["wrap", ""]),
        ("Do you do gift wrapping and where is SO-10086?", ["wrap", ""]),
        ("SO-10086到哪了？有没有礼品包装服务？", ["", "wrap"]),
        ("Is gift wrapping available? Is there a student discount?", ["wrap", "student"]),
        ("Do you offer gift wrapping? I want to talk to a person.", ["wrap", ""]),
        ("Cancel SO-10088. Do you offer gift wrapping? Never mind, don't cancel it.", ["wrap"]),
        ("yeet SO-10088", ["yeet"]),
        ("Do you ship furniture to Chile?", [""]),
        ("is there a discount?", [""]),
        ("where is the student discount", [""]),
        ("I don't want gift wrapping", [""]),
        ("我不要礼品包装", [""]),
        ("remove the gift wrapping from my order", [""]),
        ("Do you offer gift wrapping SO-10088", [""]),
        ("SO-10088, do you offer gift wrapping?", [""]),
        ("don't yeet SO-10088", [""]),
        ("frobnicate the widget", [""]),
    ],
)
def test_a_lesson_takes_its_rewordings_and_nothing_else(classroom, text, lessons):
    assert [each.lesson for each in classroom.reactions(text, classroom.syllabus(RULES))] == lessons


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ({"questions": ["gift wrap?"]}, "intent_or_answer"),
        ({"questions": ["gift wrap?"], "intent": "orders.list", "answers": {"en": "Yes."}}, "intent_or_answer"),
        ({"questions": ["gift wrap?"], "intent": "orders.wrap"}, "no_such_intent"),
        ({"questions": ["I am [NAME_1], gift wrap?"], "intent": "orders.list"}, "masked_text"),
        ({"questions": ["gift wrap?"], "answers": {"en": "Write to [EMAIL_1]."}}, "masked_text"),
        ({"questions": ["gift wrap SO-10088?"], "answers": {"en": "Yes."}}, "about_a_record"),
        ({"questions": ["gift wrap?", "有礼品包装吗"], "answers": {"en": "Yes."}}, "languages_differ"),
        *(({"questions": [text], "intent": "orders.cancel"}, "asks_nothing") for text in ("Yes please", "no", "确认")),
        *(
            ({"questions": [text], "intent": "orders.cancel"}, "asks_nothing")
            for text in ("SO-10088", "2", "👍", "hello")
        ),
    ],
)
def test_what_cannot_be_taught_is_refused_with_its_cause(classroom, given, code):
    with pytest.raises(Unteachable) as refused:
        classroom.admitted(Teaching(**given))
    assert refused.value.code == code


@pytest.mark.parametrize(
    "text",
    [
        "I want to cancel my order",
        "Could you cancel the order?",
        "Can I return my gift card?",
        "Show my orders",
        "where is my order",
        "Do you offer gift wrapping? Also cancel my order",
        "订单到哪了",
        "能帮我退货吗",
    ],
)
def test_a_request_cannot_be_given_an_answer(classroom, text):
    with pytest.raises(Unteachable, match="needs an intent"):
        classroom.admitted(Teaching(questions=[text], answers={language_of(text): "No."}))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("I want a refund", "intent"),
        ("Can I return sale items?", "answer"),
        ("Will my order come in plain packaging?", "answer"),
    ],
)
def test_a_stored_answer_overrules_the_classifier_only_for_a_general_question(classroom, text, kind):
    syllabus = classroom.syllabus([Rule(lesson="old", question=text, answer="No.")])
    assert [each.kind for each in classroom.reactions(text, syllabus)] == [kind]


@pytest.mark.parametrize(
    "past",
    [{"questions": ["a"] * 11}, {"questions": ["a" * 201]}, {"questions": [" "]}, {"answers": {"en": "a" * 1001}}],
)
def test_a_lesson_has_limits(past):
    with pytest.raises(ValidationError):
        Teaching(**{"questions": ["gift wrap?"], "answers": {"en": "Yes."}} | past)


def test_no_customers_id_is_kept(classroom):
    teaching = Teaching(questions=["yeet SO-10088", "yeet  SO-10086"], intent="orders.cancel")
    assert classroom.admitted(teaching).questions == ("yeet {order_id}",)


def test_collisions_with_openers_examples_and_lessons_are_found(classroom):
    openers = openers_in(ROOT)

    def found(question, **teaches):
        draft = [Rule(lesson="draft", question=question, **teaches)]
        return {(each.kind, each.owner) for each in classroom.conflicts(draft, RULES, openers)}

    assert found("Show my orders", intent="products.store") >= {
        ("opener", "en-list-shows-all-own-orders"),
        ("example", "orders.list"),
    }
    assert found("Show my orders", intent="orders.list") == set()
    assert found("Is gift wrapping available?", answer="No.") == {("lesson", "wrap")}
    assert found("Can I recycle old batteries with you?", answer="Yes.") == set()


def test_a_lesson_does_not_collide_with_its_own_export(classroom):
    draft = [Rule(lesson="draft", question=classroom.catalog.intents["products.store"].examples[0], answer="No.")]
    taken = [each.text for each in classroom.conflicts(draft, [], [])]
    assert taken and classroom.conflicts(draft, [], [], exported=taken) == []


def test_misses_are_grouped_by_frequency_and_go_once_taught(classroom):
    now = datetime.now(UTC)
    said = ["Is there a student discount?", "[NAME_1] Do you offer gift wrapping?", "is gift wrapping available", "yes"]
    misses = [Miss(text, "unsure", f"c{at}", now) for at, text in enumerate(said)]
    misses.append(Miss(said[1], "rated_down", "c1", now))
    wrapping, student = gaps_in(misses, classroom, [], {})
    assert (wrapping.conversations, wrapping.causes, student.conversations) == (2, ["rated_down", "unsure"], 1)
    assert [(each.question, each.masked) for each in wrapping.variants] == [(WRAPPING.question, True), (said[2], False)]

    def left(taught_at):
        fields = {"id": "wrap", "revision": "r", "by": "ann", "at": taught_at}
        lesson = Lesson(questions=[WRAPPING.question], answers={"en": "Yes."}, **fields)
        return [gap.causes for gap in gaps_in(misses, classroom, [lesson], {})]

    assert left(now + timedelta(seconds=1)) == [["unsure"]]
    assert sorted(left(now - timedelta(seconds=1))) == [["rated_down"], ["unsure"]]
    assert gaps_in(misses, classroom, [], {WRAPPING.question: now + timedelta(seconds=1)}) == [student]


def test_no_near_miss_with_another_subject_is_taken_and_most_rewordings_are(classroom):
    """The pairs are model-written, and the measure was developed on them."""
    taken = {"yes": [], "no": []}
    for pair in csv.DictReader(Path(__file__).with_name("rewordings.csv").read_text("utf-8").splitlines()):
        syllabus = classroom.syllabus([Rule(lesson="one", question=pair["lesson"], answer="So.")])
        if any(each.lesson for each in classroom.reactions(pair["message"], syllabus)):
            taken[pair["same"]].append(pair["message"])
    assert taken["no"] == [] and len(taken["yes"]) >= 18


@pytest.mark.parametrize("text", ["talk to a person", "Could I speak with one of your staff?", "转人工"])
@pytest.mark.parametrize("intent", [None, "orders.list"])
def test_no_lesson_keeps_a_customer_from_a_person(classroom, text, intent):
    answer = "" if intent else "Call 555"
    with pytest.raises(Unteachable) as refused:
        classroom.admitted(
            Teaching(questions=[text], intent=intent, answers={} if intent else {language_of(text): answer})
        )
    assert refused.value.code == "asks_for_a_person"
    stored = classroom.syllabus([Rule(lesson="old", question=text, intent=intent, answer=answer)])
    assert [each.kind for each in classroom.reactions(text, stored)] == ["person"]
