"""The expressions in one specialist's manifest must not disturb another's."""

import nats
import pytest

from router.bus import subjects
from router.dialogue.catalog import entities_of
from router.messages import Entity, FactCard, IntentCard, Manifest, Text, encode
from tests.support.desk import eventually


def manifest(name="stranger", **more):
    intents = {"wave": IntentCard(examples=("wave at me",))}
    return Manifest(name=name, version="1.0.0", description="A stranger.", intents=intents, **more)


@pytest.mark.parametrize(
    ("patterns", "text", "values"),
    [
        ((r"XB-\d{4}", r"B-\d{4}"), "XB-1234 and B-5678", ["XB-1234", "B-5678"]),
        ((r"A-(?P<n>\d+)", r"B-(?P<n>\d+)"), "A-1 and B-2", ["A-1", "B-2"]),
        ((r"A-\d+", r"(?i)b-\d+"), "A-1 and B-2", ["A-1", "B-2"]),
        ((r"A-\d+", r"(?x) B - \d+  # a booking"), "A-1 and b-2", ["A-1", "B-2"]),
        ((r"(A)-\d+", r"([BC])\1-\d+"), "A-1, BB-2 and BC-3", ["A-1", "BB-2"]),
        ((r"\d{4}", r"\d{4}-\d\d"), "1234-56 and 7890", ["1234-56", "7890"]),
    ],
)
def test_each_pattern_of_a_shared_entity_counts(patterns, text, values):
    manifests = [manifest(f"s{n}", entities={"ref": Entity(pattern=pattern)}) for n, pattern in enumerate(patterns)]
    for ordered in (manifests, manifests[::-1]):
        assert [mention.value for mention in entities_of(ordered).find(text)] == values


@pytest.mark.parametrize(
    ("place", "fault"),
    [
        ("remember.pet.stated", {"remember": {"pet": FactCard(title=Text(en="Pet"), stated=(r"pet is (?<pet>\w+)",))}}),
        ("entities.ref", {"entities": {"ref": Entity(pattern=r"R-(?<n>\d+)")}}),
        ("entities.tag", {"entities": {"tag": Entity(pattern=r"T\d{99999999999999999999}")}}),
    ],
)
async def test_a_manifest_that_cannot_be_compiled_is_left_out_and_named(desk, place, fault):
    def logged():
        services = [path.stem for path in (desk.data_dir / "logs").glob("*.log")]
        return [line for service in services for line in desk.log(service) if f"`{place}`" in line.get("cause", "")]

    subject = subjects.contract("stranger", "1.0.0")
    async with await nats.connect(desk.environment["SWITCHDESK_NATS_URL"]) as client:
        await client.jetstream().publish(subject, encode(manifest(**fault)))
        try:
            line = eventually(logged, 15)[0]
            assert (line["event"], line["key"]) == ("an announced contract is ignored", "stranger.v1_0_0")
            assert "SF1029384756" in desk.customer().say("Has my order SO-10086 shipped?")["reply"]
        finally:
            await client.jetstream().publish(subject, b"", headers={"KV-Operation": "DEL"})
