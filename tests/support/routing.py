"""The routing cases, read against the bundled contracts and two small ones such as a shop adds."""

from dataclasses import dataclass

import yaml

from router.classifier import HUMAN, OUT_OF_SCOPE
from router.contract.loading import contract_paths, load_contract, manifest_of
from router.core.conversation import Inbound
from router.dialogue.catalog import Catalog
from router.dialogue.reducer import understand
from router.dialogue.state import Memory, Part, Situation
from router.dialogue.steps import HandOff, OutOfScope, Step, label_of
from router.language.text import detect_language
from router.messages import Entity, IntentCard, Manifest
from router.settings.wording import Wording
from tests.support.desk import ROOT

_BOOKING = ("booking_id",)
_SMALL = {
    "loyalty": {
        "balance": IntentCard(
            examples=(
                "how many points do I have",
                "my loyalty balance",
                "check my reward points",
                "我有多少积分",
                "查一下积分",
            )
        ),
        "redeem": IntentCard(
            examples=(
                "redeem 200 points",
                "turn my points into a voucher",
                "spend my reward points",
                "兑换积分",
                "用积分换券",
            ),
            writes=True,
        ),
    },
    "bookings": {
        "view": IntentCard(
            examples=("when is my appointment", "show appointment BK-101", "我的预约是几点", "查一下预约"),
            entities=_BOOKING,
        ),
        "cancel": IntentCard(
            examples=(
                "cancel my appointment",
                "call off the fitting",
                "I can't make my appointment",
                "取消预约",
                "预约不去了",
            ),
            entities=_BOOKING,
            writes=True,
        ),
    },
}


@dataclass(frozen=True)
class Case:
    kind: str
    memory: Memory
    text: str
    expected: list[str]

    def understood(self, catalog: Catalog) -> list[str]:
        inbound = Inbound.model_construct(text=self.text)
        plan = understand(Situation(self.memory, catalog, Wording(), detect_language(self.text, "en"), 2, 1), inbound)
        return [name for step in plan.steps for name in _names(step)]


def cases() -> list[Case]:
    listed = yaml.safe_load((ROOT / "tests/dialogue/routing_cases.yaml").read_text(encoding="utf-8"))
    return [Case("multi-intent", Memory(), *case) for case in listed["multi_intent"]] + [
        Case("follow-up", Memory.model_validate(memory), *case) for memory, *case in listed["follow_up"]
    ]


def bundled_manifests() -> list[Manifest]:
    return [manifest_of(load_contract(path).contract) for path in contract_paths(ROOT)]


def small_manifests() -> list[Manifest]:
    entities = {"bookings": {"booking_id": Entity(pattern=r"BK-\d{3}", remember=True)}}
    return [
        Manifest(
            name=name, version="1.0.0", description=name, intents=intents, tools={}, entities=entities.get(name, {})
        )
        for name, intents in _SMALL.items()
    ]


def _names(step: Step) -> list[str]:
    if isinstance(step, Part):
        return [" ".join([label_of(part), *part.named.values()]) for part in (step, *step.then)]
    return [{HandOff: HUMAN, OutOfScope: OUT_OF_SCOPE}.get(type(step), type(step).__name__)]
