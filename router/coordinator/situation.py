"""A message in its conversation: what was asked or shown before it, and what it says when read afresh. No I/O."""

from dataclasses import dataclass

from router.coordinator.catalog import Catalog
from router.coordinator.classifier import OUT_OF_SCOPE
from router.coordinator.requests import read_requests, step_for
from router.coordinator.steps import Decide, Decision, Plan, Say, ShowAgain, Step
from router.language import cues
from router.language.choosing import Pick
from router.language.text import fold
from router.language.wording import Wording
from router.messages import Language
from router.store.memory import Memory, OpenProposal, OpenQuestion
from router.store.records import Inbound


@dataclass(frozen=True)
class Situation:
    inbound: Inbound
    memory: Memory
    catalog: Catalog
    wording: Wording
    language: Language

    @property
    def asked(self) -> OpenQuestion | None:
        """The question that the last reply put."""
        last = self.memory.questions[-1] if self.memory.questions else None
        return last if last and last.asked_in == self.inbound.number - 1 else None

    def just_shown(self, entry: OpenProposal) -> bool:
        """Shown by the last reply, and that before this message was accepted."""
        return entry.shown_in == self.inbound.number - 1 <= self.inbound.seen

    def fresh(self, text: str) -> list[Step]:
        return read_requests(text, self.memory, self.catalog, self.wording, self.language)

    def named(self, text: str) -> dict[str, str]:
        """In "not A, B" and "A, sorry, B" alike, the last one is meant."""
        return {mention.entity: mention.value for mention in self.catalog.entities.find(cues.wanted(fold(text)))}

    def decide(self, entries: list[OpenProposal], decision: Decision, *, seen: bool) -> list[Step]:
        if not entries:
            return [Say(self.wording.nothing_open)]
        if decision == "confirm" and not seen:
            return [show_again(entries)]
        return [Decide(entry.proposal.id, decision) for entry in entries]

    def answering(self, question: OpenQuestion, text: str, found: Pick | None) -> Plan:
        values, part = found.values if found else (), question.part
        steps: list[Step]
        if question.kind in ("confirm", "reject"):
            chosen = [entry for entry in self.memory.open if entry.proposal.id in values]
            decision: Decision = "confirm" if question.kind == "confirm" else "reject"
            steps = self.decide(chosen, decision, seen=question.asked_in <= self.inbound.seen)
        elif question.kind == "intent":
            label = values[0] if values[0] in self.catalog.intents or "." not in values[0] else OUT_OF_SCOPE
            steps = [step_for(label, part.text if part else "", part.named if part else {})]
        else:
            assert part is not None
            said = "" if found and found.bare else text
            named = {} if question.free and part.asked else self.named(said)
            steps = [part.model_copy(update={"text": said, "picked": values, "named": named})]
        return Plan(tuple(steps), closes=question, keeps_language=True)


def show_again(entries: list[OpenProposal]) -> ShowAgain:
    return ShowAgain(tuple(entry.proposal for entry in entries))
