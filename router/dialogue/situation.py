"""A message in its conversation: what was asked or shown before it, and what it says when read afresh. No I/O."""

from dataclasses import dataclass
from typing import Literal

from router.classifier import OUT_OF_SCOPE
from router.core.conversation import Inbound
from router.core.proposal import Confirmed, Proposal
from router.dialogue import cues
from router.dialogue.catalog import Catalog
from router.dialogue.choices import Pick
from router.dialogue.requests import read_requests, step_for
from router.dialogue.state import Memory, OpenProposal, OpenQuestion
from router.dialogue.steps import Decide, Plan, Say, ShowAgain, Step
from router.language.text import clip, fold
from router.messages import MAX_LABEL_CHARS, Choice, Language
from router.settings.wording import Wording


@dataclass(frozen=True)
class Situation:
    inbound: Inbound
    memory: Memory
    catalog: Catalog
    wording: Wording
    language: Language
    confirmed: tuple[Confirmed, ...] = ()

    @property
    def withdrawable(self) -> list[Proposal]:
        """What a no can still stop: the open proposals, and this conversation's that wait for staff."""
        waiting = [e.proposal for e in self.confirmed if e.number and e.standing.state == "awaiting_approval"]
        return [*(entry.proposal for entry in self.memory.open), *waiting]

    @property
    def asked(self) -> OpenQuestion | None:
        """The question that the last reply put."""
        last = self.memory.questions[-1] if self.memory.questions else None
        return last if last and last.asked_in == self.inbound.number - 1 else None

    def just_shown(self, entry: OpenProposal) -> bool:
        """Shown by the last reply, and that before this message was accepted."""
        return entry.shown_in == self.inbound.number - 1 <= self.inbound.seen

    def fresh(self, text: str) -> list[Step]:
        return read_requests(text, self.memory, self.catalog, self.wording, self.language, self.withdrawable)

    def named(self, text: str) -> dict[str, str]:
        """In "not A, B" and "A, sorry, B" alike, the last one is meant."""
        return {mention.entity: mention.value for mention in self.catalog.entities.find(cues.wanted(fold(text)))}

    def ask_which(self, proposals: list[Proposal], kind: Literal["confirm", "reject"]) -> Say:
        choices = tuple(Choice(value=each.id, label=clip(each.draft.text, MAX_LABEL_CHARS)) for each in proposals)
        ask = self.wording.confirm_which if kind == "confirm" else self.wording.decline_which
        if kind == "confirm" and len(proposals) == 1:
            ask = self.wording.not_yet_confirmed
        return Say(ask, asks=OpenQuestion(kind=kind, text="", choices=choices, many=True))

    def answering(self, question: OpenQuestion, text: str, found: Pick | None) -> Plan:
        values, part = found.values if found else (), question.part
        steps: list[Step]
        if question.kind in ("confirm", "reject"):
            if question.kind == "reject":
                steps = [Decide(proposal_id, "reject") for proposal_id in values]
            elif chosen := [entry.proposal for entry in self.memory.open if entry.proposal.id in values]:
                steps = [self.ask_which(chosen, "confirm")]  # picked in words that are no plain yes
            else:
                steps = [Say(self.wording.nothing_open)]
        elif question.kind == "intent":
            label = values[0] if values[0] in self.catalog.intents or "." not in values[0] else OUT_OF_SCOPE
            steps = [step_for(label, part.text if part else "", part.named if part else {})]
        else:
            assert part is not None
            said = "" if values and found and found.bare else text
            named = {} if question.free and part.asked else self.named(said)
            steps = [part.model_copy(update={"text": said, "picked": values, "named": named})]
        return Plan(tuple(steps), closes=question, keeps_language=True)


def show_again(entries: list[OpenProposal], *, doubted: bool = False) -> ShowAgain:
    return ShowAgain(tuple(entry.proposal for entry in entries), doubted)
