"""The first two stages of routing: the conversation's state, then the local classifier. No I/O.

This is where a typed yes is judged, so no model can confirm anything.
"""

import re
from dataclasses import dataclass

from router.coordinator.catalog import Catalog
from router.coordinator.classifier import OUT_OF_SCOPE
from router.coordinator.requests import is_bare, read_requests, step_for
from router.coordinator.steps import Decide, Decision, HandOff, OutOfScope, Plan, Say, ShowAgain, Step, Unsure
from router.language import cues
from router.language.choosing import Pick, pick
from router.language.entities import without
from router.language.text import clip, fold
from router.language.wording import Wording
from router.messages import MAX_LABEL_CHARS, MAX_SUMMARY_CHARS, Choice, Exchange, Language
from router.store.memory import Memory, OpenProposal, OpenQuestion, Part
from router.store.records import Inbound

_CANCEL = re.compile(r"\W*(cancel|取消)(?: that|吧)?\W*", re.I)
_CONFIRM = re.compile(r"confirm|确认|确定", re.I)


def _takes_a_yes(question: OpenQuestion) -> bool:
    by_a_model = question.kind == "slot" and question.part is not None and not question.part.asked
    return question.kind == "intent" or by_a_model


@dataclass(frozen=True)
class Understanding:
    inbound: Inbound
    memory: Memory
    catalog: Catalog
    wording: Wording
    language: Language

    def plan(self) -> Plan:
        inbound = self.inbound
        if inbound.kind != "message":
            return Plan((Decide(inbound.proposal_id or "", inbound.kind),), keeps_language=True)
        text = inbound.text
        return (
            self._as_small_talk(text)
            or self._as_bare_pick(text)
            or self._as_verdict(text)
            or self._as_correction(text)
            or self._as_answer_or_request(text)
        )

    @property
    def _asked(self) -> OpenQuestion | None:
        """The question that the last reply put."""
        last = self.memory.questions[-1] if self.memory.questions else None
        return last if last and last.asked_in == self.inbound.number - 1 else None

    def _just_shown(self, entry: OpenProposal) -> bool:
        """Shown by the last reply, and that before this message was accepted."""
        return entry.shown_in == self.inbound.number - 1 <= self.inbound.seen

    def _fresh(self, text: str) -> list[Step]:
        return read_requests(text, self.memory, self.catalog, self.wording, self.language)

    def _named(self, text: str) -> dict[str, str]:
        """In "not A, B" and "A, sorry, B" alike, the last one is meant."""
        return {mention.entity: mention.value for mention in self.catalog.entities.find(cues.wanted(fold(text)))}

    def _as_small_talk(self, text: str) -> Plan | None:
        kind = cues.small_talk(fold(text))
        return Plan((Say(getattr(self.wording, kind)),)) if kind else None

    def _as_bare_pick(self, text: str) -> Plan | None:
        """A button, position or id goes to the latest question that offered it, even after a change of subject."""
        for question in reversed(self.memory.questions):
            current = question is self._asked
            if not question.choices or not (current or question.kind == "slot"):
                continue
            if not current and self._asked and self._asked.free:
                break
            found = pick(text, question.choices, many=question.many)
            mentions = self.catalog.entities.find(text)
            asks_about_it = mentions and re.search(r"[^\W_]|\?", without(fold(text), mentions))  # "and SO-2?"
            if (
                found
                and found.bare
                and (current or not asks_about_it or any(c.label == text for c in question.choices))
            ):
                return self._answered(question, text, found)
        return None

    def _answered(self, question: OpenQuestion, text: str, found: Pick | None) -> Plan:
        values, part = found.values if found else (), question.part
        steps: list[Step]
        if question.kind in ("confirm", "reject"):
            chosen = [entry for entry in self.memory.open if entry.proposal.id in values]
            decision: Decision = "confirm" if question.kind == "confirm" else "reject"
            steps = self._decide(chosen, decision, seen=question.asked_in <= self.inbound.seen)
        elif question.kind == "intent":
            known = values[0] in self.catalog.intents or "." not in values[0]
            steps = [
                step_for(values[0] if known else OUT_OF_SCOPE, part.text if part else "", part.named if part else {})
            ]
        else:
            assert part is not None
            said = "" if found and found.bare else text
            named = {} if question.free and part.asked else self._named(said)
            steps = [part.model_copy(update={"text": said, "picked": values, "named": named})]
        return Plan(tuple(steps), closes=question, keeps_language=True)

    def _decide(self, entries: list[OpenProposal], decision: Decision, *, seen: bool) -> list[Step]:
        if not entries:
            return [Say(self.wording.nothing_open)]
        if decision == "confirm" and not seen:
            return [ShowAgain(tuple(entry.proposal for entry in entries))]
        return [Decide(entry.proposal.id, decision) for entry in entries]

    def _as_verdict(self, text: str) -> Plan | None:
        """A plain yes or no. It may repeat the proposal's own words, and may add none."""
        folded, asked, entries = fold(text), self._asked, list(self.memory.open)
        stance = cues.stance(folded)
        word, rest = stance.word, folded[stance.rest :]
        if (cancel := _CANCEL.fullmatch(folded)) and (asked or any(map(self._just_shown, entries))):
            shown = [asked.text] if asked else [entry.proposal.draft.text for entry in entries]
            word, rest = (None, rest) if any(cancel[1].lower() in s.lower() for s in shown) else ("no", "")
        if word is None or (word == "yes" and stance.amends):
            return None
        if word == "yes" and cues.is_question(folded):
            return (
                Plan((ShowAgain(tuple(e.proposal for e in entries)),)) if entries and not cues.residue(rest) else None
            )
        everything = cues.EVERYTHING.search(folded) is not None
        rest = cues.EVERYTHING.sub(" ", rest)
        if plain := not cues.residue(rest) or cues.small_talk(rest):
            if asked and not any(map(self._just_shown, entries)) and asked.kind in ("slot", "intent"):
                return self._yes_or_no_to(asked, text, word)
            if asked and word == "yes" and _takes_a_yes(asked) and not _CONFIRM.search(folded):
                return Plan((ShowAgain(tuple(e.proposal for e in entries)),))  # it may have meant the question
        elif word == "no" or not (entries := [e for e in entries if cues.only_repeats(rest, e.proposal.draft.text)]):
            return None
        decision: Decision = "confirm" if word == "yes" else "reject"
        if not entries:
            return Plan((Say(self.wording.nothing_open if word == "yes" else self.wording.left_alone),))
        if len(entries) > 1 and not everything:
            return Plan((self._ask_which(entries, decision),), keeps_language=bool(plain))
        listed = asked is not None and asked.kind == "confirm" and asked.asked_in <= self.inbound.seen
        return Plan(tuple(self._decide(entries, decision, seen=listed or all(map(self._just_shown, entries)))))

    def _yes_or_no_to(self, question: OpenQuestion, text: str, word: str) -> Plan:
        by_label = pick(text, question.choices, many=False) if question.kind == "slot" else None
        if by_label or (question.kind == "slot" and question.part and not question.part.asked):
            return self._answered(question, text, by_label)  # a yes/no slot, or a model's own question
        if word == "no":
            return Plan((Say(self.wording.left_alone),), closes=question)
        if len(question.choices) == 1:
            return self._answered(question, text, Pick((question.choices[0].value,), bare=True))
        return Plan((Say(self.wording.clarify, asks=question),), closes=question)

    def _ask_which(self, entries: list[OpenProposal], decision: Decision) -> Say:
        choices = tuple(
            Choice(value=e.proposal.id, label=clip(e.proposal.draft.text, MAX_LABEL_CHARS)) for e in entries
        )
        if decision == "confirm":
            return Say(
                self.wording.confirm_which, asks=OpenQuestion(kind="confirm", text="", choices=choices, many=True)
            )
        return Say(self.wording.decline_which, asks=OpenQuestion(kind="reject", text="", choices=choices, many=True))

    def _as_correction(self, text: str) -> Plan | None:
        """ "Yes, but …" and "no wait, …" amend the proposal that was just shown. They never confirm it."""
        entries = [entry for entry in self.memory.open if entry.shown_in == self.inbound.number - 1]
        stance = cues.stance(fold(text))
        rest = text[stance.rest :]
        if not entries or (self._asked and self._asked.kind == "slot" and not (stance.word or stance.amends)):
            return None
        if not cues.residue(fold(rest)):
            return Plan((ShowAgain(tuple(entry.proposal for entry in entries)),)) if stance.amends else None
        fresh, named = self._fresh(rest), self._named(rest)
        request = fresh[0] if isinstance(fresh[0], Part) and not is_bare(rest, self.catalog) else None
        signalled = stance.word or stance.amends or cues.INSTEAD.search(fold(rest))
        if not signalled and not (len(entries) == 1 and isinstance(fresh[0], Unsure) and not cues.is_question(rest)):
            return None
        proposal = entries[-1].proposal
        own = request is not None and (request.specialist, request.intent) == (
            proposal.specialist,
            proposal.draft.intent,
        )
        looks_up = request is not None and not self.catalog.writes(f"{request.specialist}.{request.intent}")
        adds = stance.word == "yes" and not stance.amends and bool(named) and request is not None
        if (
            isinstance(fresh[0], Decide | HandOff)
            or len(fresh) > 1
            or looks_up
            or adds
            or (request and named and not own)
        ):
            if stance.word == "no" and len(entries) == 1 and not isinstance(fresh[0], Decide):
                return Plan((Decide(proposal.id, "reject"), *fresh))
            again = [ShowAgain(tuple(entry.proposal for entry in entries))] if stance.word == "yes" else []
            return Plan((*fresh, *again))
        if len(entries) > 1:
            return Plan(tuple(fresh) if request else (ShowAgain(tuple(entry.proposal for entry in entries)),))
        part = Part(
            text=rest,
            specialist=proposal.specialist,
            intent=proposal.draft.intent,
            named=named or ({} if proposal.draft.slots else proposal.draft.facts),
            request=proposal.request,
            slots=proposal.draft.slots,
            corrects=proposal.id,
            earlier=(Exchange(customer=proposal.request, desk=clip(proposal.draft.text, MAX_SUMMARY_CHARS)),),
            otherwise=None if own or stance.word == "yes" else request,
        )
        return Plan((part,), keeps_language=request is None)

    def _as_answer_or_request(self, text: str) -> Plan:
        """A clear request is routed afresh and leaves the question open; anything else answers it."""
        fresh = self._fresh(text)
        questions = [q for q in self.memory.questions if q.kind == "slot" and q.asked_in]
        first = fresh[0]
        if isinstance(first, Part) and len(fresh) == 1 and not is_bare(text, self.catalog):
            same = next(
                (
                    q
                    for q in reversed(questions)
                    if q.part and q.part.intent == first.intent and q.part.specialist == first.specialist
                ),
                None,
            )
            if same and same.part and same.part.asked:
                found = pick(text, same.choices, many=same.many) if same is self._asked else None
                update = {"text": text, "named": first.named, "asked": same.part.asked if found else None}
                return Plan((same.part.model_copy(update=update | {"picked": found.values if found else ()}),), same)
        question = questions[-1] if questions else None
        if question is None or not self._answers(question, text, fresh):
            return Plan(tuple(fresh))
        return self._answered(question, text, pick(text, question.choices, many=question.many))

    def _answers(self, question: OpenQuestion, text: str, fresh: list[Step]) -> bool:
        current, first, folded = question is self._asked, fresh[0], fold(text)
        stance = cues.stance(folded)
        asks = cues.is_question(folded) or cues.WISH.search(folded) is not None
        if is_bare(text[stance.rest :], self.catalog):
            return (
                current
                and not (question.free and question.part and question.part.asked)
                and not cues.is_question(folded.replace("呢", "?"))
            )
        own = isinstance(first, Part) and question.part is not None and first.specialist == question.part.specialist
        if current and not (question.choices or question.free) and len(fresh) == 1 and not self._named(text):
            fits = own or isinstance(first, Unsure | OutOfScope)
            if fits and re.search(r"[\d@]", folded):  # a number or a code was asked for, and here is one
                return True
        if isinstance(first, Unsure | OutOfScope) and len(fresh) == 1:
            if isinstance(first, OutOfScope) and (asks or not question.free):
                return current and pick(text, question.choices, many=question.many) is not None
            fits = question.free or current or pick(text, question.choices, many=question.many) is not None
            return fits and (current or not asks)
        if not current or not isinstance(first, Part) or asks or first.named or len(fresh) > 1:
            return False
        # "Send it to 5 Elm Street" sounds like a request, but it is what was asked for.
        described = pick(text, question.choices, many=question.many) is not None
        return (described and own) or (question.free and cues.lead_in(folded) > 0)
