"""The filler, in process: what a form shows, and what comes of submitting it."""

import random

import pytest

from router.contract.loading import load_contract
from router.core.form import EDIT, FORM, VALUES
from router.models.client import Models
from router.settings import Settings
from router.settings.wording import Wording
from router.specialist.specialist import Specialist
from router.tools.registry import ToolEnvironment
from tests.specialist.depot import task

CONTRACT = r"""
contract: 1
name: parcels
version: 1.0.0
description: Parcels.
remember: {door: {title: {en: Door code}}}
tools:
  admit: {version: 1.0.0, permission: write, python: "here:admit", confirm: "Use {code}?"}
  stock: {version: 1.0.0, permission: read, python: "here:stock"}
  swap: {version: 1.0.0, permission: write, python: "here:swap", confirm: "Swap {items} for {others}?"}
  move: {version: 1.0.0, permission: write, python: "here:move", confirm: "Send it to {address1}?"}
intents:
  admit:
    examples: [let the driver in]
    slots: {code: {pattern: 'K\d{4}', remember: door, ask: "Which code?"}}
    tool: admit
  swap:
    examples: [swap something]
    slots:
      items: {many: true, ask: "Which?", choices: {tool: stock, from: owned, value: id, label: id}}
      others:
        each: items
        unsaid: always_ask
        ask: For what?
        choices: {tool: stock, from: variants, where: {of: "{items}"}, value: id, label: id}
      pay: {unsaid: first, ask: "How?", choices: {tool: stock, from: methods, value: id, label: id}}
    tool: swap
  move:
    examples: [send it elsewhere]
    slots: {place: {type: address, ask: "Where to?"}}
    tool: move
"""
OWNED = ["mug", "mug", "mug", "lamp", "rug"]
VARIANTS = {"mug": ["red", "blue"], "lamp": ["tall", "short"], "rug": ["wool", "jute"]}


async def stock():
    variants = [{"of": item, "id": each} for item, some in VARIANTS.items() for each in some]
    return {"owned": [{"id": i} for i in OWNED], "variants": variants, "methods": [{"id": "visa"}, {"id": "gift"}]}


async def swap(items: list[str], others: list[str], pay: str):
    return {}


async def admit(code: str):
    return {}


async def move(address1: str, city: str, state: str, zip: str, country: str, address2: str = ""):
    return {}


class Customer:
    """Holds the last summary, and hands its slots back as a coordinator would."""

    def __init__(self, specialist):
        self.specialist = specialist

    async def _send(self, **changes):
        async def report(_):
            pass

        self.last = await self.specialist.answer(task(intent=self.intent, level="rules", **changes), report)

    async def say(self, intent, text, **changes):
        self.intent = intent
        await self._send(text=text, **changes)

    async def answer(self, values=None, **changes):
        slots = {k: v for k, v in self.last.slots.items() if k != FORM} | ({VALUES: values} if values else {})
        await self._send(text="", slots=slots, asked=self.last.question.slot, **changes)

    async def submit(self, changes):
        await self.answer({name: field["value"] for name, field in self.fields.items()} | changes)

    async def pick(self, *values):
        for value in values:
            await self.answer(picked=(value,))

    async def edit(self, **changes):
        await self._send(text="", slots=self.last.drafts[0].slots | {EDIT: True}, correcting=True, **changes)

    async def edit_a_swap(self, items, *others):
        await self.say("swap", "I want to swap something")
        await self.submit({"items": items})
        await self.pick(*others)
        await self.edit()

    @property
    def fields(self):
        return {field["name"]: field for field in self.last.slots[FORM]["fields"]}

    @property
    def swaps(self):
        arguments = self.last.drafts[0].arguments
        return sorted(zip(arguments["items"], arguments["others"], strict=True)), arguments["pay"]


@pytest.fixture
async def customer(tmp_path):
    async def permit(_):
        return True

    (path := tmp_path / "parcels.yaml").write_text(CONTRACT)
    around = ToolEnvironment({}, lambda reference: globals()[reference.partition(":")[2]], permit, Wording())
    models = Models(Settings())
    specialist = Specialist(load_contract(path), around, models)
    yield Customer(specialist)
    await specialist.aclose()
    await models.aclose()


async def test_like_items_are_one_option_with_a_quantity_that_cannot_be_exceeded(customer):
    await customer.say("swap", "I want to swap something")
    assert [(o["value"], o["most"]) for o in customer.fields["items"]["options"]] == [
        ("mug", 3),
        ("lamp", 1),
        ("rug", 1),
    ]
    await customer.submit({"items": ["mug"] * 4})
    assert customer.fields["items"]["error"]
    await customer.submit({"items": ["mug"] * 2})
    await customer.pick("red", "blue")
    assert customer.swaps == ([("mug", "blue"), ("mug", "red")], "visa")


async def test_edit_names_the_item_that_each_replacement_is_for(customer):
    await customer.edit_a_swap(["mug", "lamp"], "red", "tall")
    assert [customer.fields[f"others.{i}"]["label"] for i in (0, 1)] == ["mug: For what?", "lamp: For what?"]


async def test_removing_an_item_keeps_what_was_chosen_for_the_rest(customer):
    await customer.edit_a_swap(["mug", "lamp"], "red", "tall")
    await customer.submit({"items": ["lamp"], "others.1": "short"})
    assert customer.swaps == ([("lamp", "short")], "visa")


async def test_adding_an_item_asks_only_about_it_and_keeps_the_rest_of_the_form(customer):
    await customer.edit_a_swap(["lamp"], "tall")
    await customer.submit({"items": ["mug", "lamp"], "pay": "gift"})
    await customer.pick("blue")
    assert customer.swaps == ([("lamp", "tall"), ("mug", "blue")], "gift")


@pytest.mark.parametrize(
    ("wrong", "answer", "expected"),
    [
        ({"pay": "cash"}, "gift", ([("lamp", "tall"), ("mug", "red")], "gift")),
        ({"others.0": "wool"}, "blue", ([("lamp", "tall"), ("mug", "blue")], "visa")),
    ],
)
async def test_the_answer_that_follows_a_value_not_on_offer_is_used(customer, wrong, answer, expected):
    await customer.edit_a_swap(["mug", "lamp"], "red", "tall")
    await customer.submit(wrong)
    await customer.pick(answer)
    assert customer.swaps == expected


async def test_an_address_keeps_every_field_and_edit_changes_one(customer):
    home = {"address1": "4 Quay Lane", "address2": "Unit 2", "city": "Salem", "state": "OR", "zip": "97301"}
    home["country"] = "USA"
    await customer.say("move", "send it elsewhere")
    await customer.submit({f"place.{name}": value for name, value in home.items()})
    assert customer.last.drafts[0].arguments == home
    await customer.edit()
    await customer.submit({"place.zip": "97302"})
    assert customer.last.drafts[0].arguments == home | {"zip": "97302"}


async def test_every_value_in_a_proposal_was_picked_or_kept_from_the_last_one(customer):
    for seed in range(25):
        chance = random.Random(seed)
        await customer.edit_a_swap(["lamp"], "tall")
        for _ in range(3):
            items, pay = chance.sample(OWNED, chance.randint(1, 5)), chance.choice(["visa", "gift"])
            changes, added, expected = {"items": items, "pay": pay}, list(items), []
            for place, item in enumerate(customer.fields["items"]["value"]):
                other = changes[f"others.{place}"] = chance.choice(VARIANTS[item])
                if item in added:
                    added.remove(item)
                    expected.append((item, other))
            await customer.submit(changes)
            for item in sorted(added, key=OWNED.index):
                expected.append((item, other := chance.choice(VARIANTS[item])))
                await customer.pick(other)
            assert customer.swaps == (sorted(expected), pay), seed
            await customer.edit()


async def test_a_value_is_the_one_typed_else_said_else_remembered_and_is_otherwise_asked_for(customer):
    for seed in range(60):
        chance = random.Random(seed)
        typed, said, remembered = (chance.choice(["", f"K{n}"]) for n in chance.sample(range(1_000, 10_000), 3))
        text = f"let the driver in {said} at number {chance.randrange(10_000)}"
        await customer.say("admit", text, recalled={"door": remembered} if remembered else {})
        if not (said or remembered):
            assert customer.last.question.slot == "code" and not customer.last.drafts, seed
            continue
        if typed:
            await customer.edit(recalled={"door": remembered} if remembered else {})
            await customer.submit({"code": typed})
        assert customer.last.drafts[0].arguments == {"code": typed or said or remembered}, seed
