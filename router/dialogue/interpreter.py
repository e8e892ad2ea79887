"""The local reader's second half: what a message does, given the state of its conversation. No I/O.

The order is fixed. Consent and buttons come first, since they are closed. Then each clause counts as what its role
says, if the state gives that role a meaning. What is left either answers the open question, corrects the proposal
just shown, or is a request. Whatever fits none of those is `Unsure`, and is never guessed.
"""

import re
from dataclasses import replace

from router.classifier import HUMAN, OUT_OF_SCOPE, Role
from router.core.proposal import Proposal
from router.dialogue import cues
from router.dialogue.acts import Act, Chat, ChatKind, Correct, Decline, Hedge, Inform, Inquire, Request, Select
from router.dialogue.choices import echoed, pick
from router.dialogue.reader import Clause, Utterance
from router.dialogue.requests import Asked, Grouping, as_one_group, group_clauses, requests_in
from router.dialogue.state import Frame, Situation
from router.dialogue.steps import OutOfScope, Unsure
from router.dialogue.verdicts import about, consent_to, loose_one_by_one, loose_yes, no_to
from router.language.foreign import is_foreign

_SMALL_TALK: dict[Role | None, ChatKind] = {
    "kept": "what_is_kept",
    "robot": "robot",
    "anger": "anger",
    "why": "why_asked",
    "stall": "take_your_time",
    "help": "help",
    "thanks": "thanks",
    "farewell": "farewell",
    "greeting": "greeting",
}
"""When a message has several, the first of these answers it."""
_ALWAYS_ANSWERED: tuple[ChatKind, ...] = ("what_is_kept", "robot", "anger")


def interpret(utterance: Utterance, now: Situation) -> list[Act]:
    text = utterance.text
    if acts := consent_to(now, text) or _button(utterance, now):
        return acts
    if not (now.asked and now.asked.free) and is_foreign(utterance.folded, now.catalog.classifier.knows):
        return [Chat("other_language")]
    clauses = [c if (role := _role_in(c, now)) == c.role else replace(c, role=role) for c in utterance.clauses]
    talk = [kind for role, kind in _SMALL_TALK.items() if any(clause.role == role for clause in clauses)]
    said = [clause for clause in clauses if clause.role not in _SMALL_TALK]
    if all(clause.empty for clause in said):
        return [_without_content(clauses, talk, text, now)]
    if len(now.memory.open) > 1 and (acts := loose_one_by_one(now, [clause for clause in said if not clause.empty])):
        return acts
    grouping = group_clauses([clause for clause in said if clause.role != "progress"], now.catalog)
    acts = _taken_back(said, grouping, text, now)
    if any(clause.role == "progress" for clause in said):
        acts.append(Inquire(now.unsettled))
    rest = [clause for clause in grouping.lead if clause.role != "retraction" and not clause.empty]
    if grouping.found or (rest and not acts and not grouping.retracted):
        acts += _content(grouping, rest, utterance, now)
    if _asks_about_a_denial(acts, utterance, now):
        return [Chat("why_denied")]
    acts += [Chat(kind) for kind in talk[:1] if kind in _ALWAYS_ANSWERED]
    return acts or [Chat("left_alone")]


def _asks_about_a_denial(acts: list[Act], utterance: Utterance, now: Situation) -> bool:
    """Just after staff have denied a request, a "why" is about that, unless it names a record or another subject."""
    denied = tuple(f"{each.proposal.specialist}." for each in now.confirmed if each.standing.state == "denied")
    if not (denied and cues.WHY.search(utterance.folded)):
        return False
    return all(
        isinstance(act, Unsure | OutOfScope)
        or (
            isinstance(act, Request)
            and act.label.startswith(denied)
            and not act.named
            and not now.catalog.writes(act.label)
        )
        for act in acts
    )


def _button(utterance: Utterance, now: Situation) -> list[Act]:
    """A button, position or id goes to the latest question that offered it, even after a change of subject."""
    for frame in reversed(now.memory.questions):
        current = frame is now.asked
        if not current and now.asked and now.asked.free:
            break
        found = pick(utterance.text, frame.choices, many=frame.many) if current or frame.kind == "slot" else None
        if current and frame.kind == "slot" and not (found and found.bare):
            found = echoed(utterance.text, frame.text, frame.choices) or found
        asks_about_it = utterance.mentions and any(c.joined or c.words.strip() for c in utterance.clauses)  # "and B?"
        pressed = any(choice.label == utterance.text for choice in frame.choices)
        if found and found.bare and (current or pressed or not asks_about_it):
            return [Select(frame, found.values, "" if found.values else utterance.text)]
    return []


def _role_in(clause: Clause, now: Situation) -> Role | None:
    """Return the clause's role if there is something for it to be about. Otherwise it may yet be a request."""
    role, frame = clause.role, now.asked_slot
    names_something = bool(clause.ids or clause.goods)
    cancels = cues.CANCEL.fullmatch(clause.residue or "-")
    if cancels and not clause.ids and (shown := [frame.text] if frame else [p.draft.text for p in now.shown]):
        return "detail" if any(cancels[0].lower() in text.lower() for text in shown) else "retraction"
    if now.unsettled and cues.WITHDRAW.search(clause.words) and not re.search(r"\d", clause.words):
        return "progress" if clause.question or cues.NEGATOR.search(clause.words) else "retraction"
    match role:
        case "regret" if (now.withdrawable or frame) and not (clause.ids and not about(now.withdrawable, [clause])):
            return "retraction" if not clause.goods or about(now.withdrawable, [clause]) else role
        case "progress" if not now.unsettled or (
            clause.ids and not about([e.proposal for e in now.unsettled], [clause])
        ):
            return None
        case "mistake" if not (now.shown or frame):
            return None if clause.guess.intent_sure else "background"
        case "stall" | "why" if not (frame or now.shown) or re.search(r"\d\d", clause.words):
            return None if clause.guess.intent_sure or frame else "background"
        case "greeting" | "thanks" | "farewell" if frame and not frame.choices and clause.guess.label == frame.label:
            return None
        case _ if role in _SMALL_TALK and (names_something or (role == "anger" and clause.guess.route == HUMAN)):
            return None if clause.guess.route_sure else "background"
    return role


def _without_content(clauses: list[Clause], talk: list[ChatKind], text: str, now: Situation) -> Act:
    markers = {marker for clause in clauses for marker in clause.markers}
    frame = now.asked_slot
    if talk and talk[0] in _ALWAYS_ANSWERED:
        return Chat(talk[0])
    if "no" in markers or any(clause.role == "retraction" for clause in clauses):
        return no_to(now, [clause for clause in clauses if clause.role not in _SMALL_TALK], text)
    if now.shown and not (frame and talk):  # "👍" or "thanks" may be meant as a yes, so say that nothing is done yet
        return Hedge(now.shown)
    if talk and talk[0] in ("why_asked", "take_your_time"):
        return Chat(talk[0], frame)
    if "yes" in markers and not (talk and not now.asked):
        return loose_yes(now, text)
    if frame and ("repair" in markers or not talk):
        return Chat("take_your_time", frame)
    return Chat(talk[0] if talk else "wordless")


def _taken_back(said: list[Clause], grouping: Grouping, text: str, now: Situation) -> list[Act]:
    """Return what the message takes back of earlier turns. What it takes back of itself is already gone."""
    forbidding = [clause for clause in said if clause.forbids]
    stops = [c for c in grouping.lead if c.role == "retraction" and not _strikes_an_item(c, now)]
    if stops and now.shown and _has_a_value([clause for clause in grouping.lead if clause.start > stops[0].start]):
        stops = []  # "scrap that, use 5 Elm Street" is a correction
    if named := [each for clause in forbidding for each in about(now.withdrawable, [clause])]:
        return [Decline(tuple(named))]
    if forbidding and not grouping.found and (frame := now.asked) and frame.label == forbidding[0].forbids:
        return [no_to(now, forbidding, text)]
    grouping.lead[:] = [c if c in stops or c.role != "retraction" else replace(c, role="detail") for c in grouping.lead]
    if not stops or (grouping.found and not (now.withdrawable or now.asked)):
        return []
    if not (now.withdrawable or now.asked) and (undoing := [c for c in stops if _asks_to_undo(c, now)]):
        grouping.lead[:] = [replace(undoing[0], role=None)]
        return []
    may_regret = any(c.ids or c.goods or c.guess.fitting for c in stops)
    if may_regret and not (now.withdrawable or now.asked or now.confirmed or any(_denies(c, now) for c in stops)):
        grouping.lead[:] = [replace(clause, role="regret") for clause in grouping.lead]
        return []  # with nothing to take back, "I don't want the lamp" asks for something
    return [no_to(now, stops, text)]


def _asks_to_undo(clause: Clause, now: Situation) -> bool:
    """ "Cancel my return" is a request if it means a write that neither "cancel" nor "my return" means alone."""
    verb = cues.CANCEL.search(clause.words) or cues.WITHDRAW.search(clause.words)
    if not verb or cues.NEGATOR.search(clause.words) or not clause.guess.intent_sure:
        return False
    alone, named = now.catalog.guess(verb[0]), now.catalog.guess(clause.words.replace(verb[0], " "))
    return now.catalog.writes(clause.guess.label) and clause.guess.label not in (alone.label, named.label)


def _denies(clause: Clause, now: Situation) -> bool:
    """ "I'm not returning the lamp" is a no to a write, since it would ask for that write without its "not"."""
    affirmed, denials = cues.NEGATOR.subn("", clause.words)
    guess = now.catalog.guess(affirmed)
    return bool(clause.forbids) or (denials > 0 and guess.route_sure and now.catalog.writes(guess.label))


def _strikes_an_item(clause: Clause, now: Situation) -> bool:
    """ "I'll keep the lamp" corrects a proposal that is for more than the lamp."""
    return bool(clause.goods) and len(now.shown) == 1 and bool(cues.goods(now.shown[0].draft.text) - clause.goods)


def _content(grouping: Grouping, lead: list[Clause], utterance: Utterance, now: Situation) -> list[Act]:
    found, memory, catalog = grouping.found, now.memory, now.catalog
    asked = requests_in(found or [as_one_group(lead)], utterance, memory, catalog)
    first = [found[0].head, *found[0].around] if found else lead
    first = sorted((c for c in first if c.role not in ("fine", "retraction")), key=lambda c: c.start) or lead
    if now.shown and not (now.asked_slot and not first[0].markers):
        return _after_a_proposal(first, asked, utterance, now, sure=bool(found))
    frame = next((frame for frame in reversed(memory.questions) if frame.asked_in and frame.kind == "slot"), None)
    menu = now.asked if now.asked and now.asked.kind == "intent" and now.asked.part and len(asked) == 1 else None
    if menu and (picked := _after_a_menu(menu, first, asked[0], utterance, now)):
        return [picked]
    if frame and found and lead and _asks_for_more(found[0].head, asked[0], now):  # "5 Elm Street. Also, where is B?"
        answer = _answer(frame, lead, None, utterance, now)
        if isinstance(answer, Select) or (answer and frame.free and _has_a_value(lead)):
            found[0].around = [clause for clause in found[0].around if clause not in lead]
            return [answer, *requests_in(found, utterance, memory, catalog)]
    for same in reversed([each for each in memory.questions if each.asked_in and each.kind == "slot"]):
        fits = same is frame or (isinstance(asked[0], Request) and asked[0].label == same.label)
        if fits and (answer := _answer(same, first, asked[0] if found else None, utterance, now)):
            return [answer, *asked[1:]] if found else [answer]
    if memory.declined and not found and all(clause.role == "detail" for clause in first):
        return [Correct(memory.declined, utterance.span(first), explicit=False)]  # "no", and then the right address
    return list(asked)


def _answer(frame: Frame, clauses: list[Clause], request: Asked | None, said: Utterance, now: Situation) -> Act | None:
    """Return the clauses as an answer to the frame, unless they are plainly something else."""
    text, current = said.span(clauses), frame is now.asked
    named = _named_in(clauses)
    question, asks = any(clause.question for clause in clauses), any(clause.asks for clause in clauses)
    if current and isinstance(request, Request) and request.mistyped and not asks:
        request = None  # a number that is no id is what was asked for
    picked = pick(text, frame.choices, many=frame.many)
    selection = Select(frame, picked.values, text, named) if picked and picked.sure else None
    if isinstance(request, Request) and request.label == frame.label and not frame.by_a_model:
        return (selection if current else None) or Inform(frame, text, named, resumes=not (current and frame.form))
    if all(clause.bare for clause in clauses):  # an id is no address: it says which record the question is about
        resumes = frame.free and not frame.by_a_model and not text.strip(" .。").isdecimal()
        return Inform(frame, text, named, resumes=resumes) if current and not question else None
    if request is None or isinstance(request, Unsure | OutOfScope):
        guess = said.guess(clauses, now.catalog)
        if guess.route == OUT_OF_SCOPE and guess.route_sure and asks and not picked:
            return None
        if question and (frame.free or not current) and not _has_a_value(clauses):
            about_it = not guess.route_sure or frame.label.startswith(f"{guess.route}.")
            return Chat("why_asked", frame) if current and about_it else None
        fits = current or picked or ((frame.free or not frame.choices) and not asks and _has_a_value(clauses))
        return (selection or Inform(frame, text, {} if frame.free else named)) if fits else None
    if not isinstance(request, Request) or not current or named or (question and not _has_a_value(clauses)):
        return None
    own = frame.part is not None and request.label.startswith(f"{frame.part.specialist}.")
    if selection and own and not asks:
        return selection
    # "Send it to 5 Elm Street" sounds like a request, but it is what was asked for.
    gives = not frame.choices and (_has_a_value(clauses) or (own and not asks and frame.form is not None))
    return Inform(frame, text, otherwise=request) if gives and (own or frame.form) else None


def _after_a_proposal(
    first: list[Clause], asked: list[Asked], said: Utterance, now: Situation, *, sure: bool
) -> list[Act]:
    """Words that follow a proposal amend it, unless they plainly ask for something else. They never confirm it."""
    proposal, markers, request = now.shown[-1], first[0].markers, asked[0] if isinstance(asked[0], Request) else None
    text, words = said.span(first, opening=True), " ".join(clause.words for clause in first)
    # After a proposal, bare digits in a sentence are more likely its postcode than another order.
    ids = (m for c in first for m in c.ids if c.bare or c.asks or not said.folded[m.start : m.end].isdecimal())
    named = {mention.entity: mention.value for mention in ids}
    if any(clause.role == "fine" for clause in said.clauses):
        text = said.text  # which items are meant is then for the customer to tick
    own = request is not None and request.label == f"{proposal.specialist}.{proposal.draft.intent}"
    explicit = bool(markers - {"yes"} or cues.INSTEAD.search(words) or any(c.role == "mistake" for c in first))
    elsewhere = bool(set(named.values()) - set(proposal.draft.facts.values()))
    question, value = any(clause.question for clause in first), _has_a_value(first)
    if not (explicit or elsewhere or question) and cues.only_repeats(words, re.split("[?？]", proposal.draft.text)[0]):
        return [Hedge(now.shown), *asked[1:]]  # "yes, cancel the order"
    writes = request is not None and now.catalog.writes(request.label)
    if sure and not own:
        on_it = writes and not named and "no" not in markers and _same_record(request, proposal, first, now)
        adds = bool(cues.ADDITION.search(text) and any(c.goods for c in first)) and not (writes and first[0].asks)
        amends = (
            not elsewhere and not question and (value or on_it or adds or ({"yes", "repair"} <= markers and writes))
        )
    else:
        amends = (explicit or not (question or (elsewhere and sure))) and not (own and named and not explicit)
        amends &= explicit or not isinstance(asked[0], OutOfScope) or not any(clause.asks for clause in first)
    if not amends:
        dropped = "no" in markers or (writes and explicit and not elsewhere and bool(cues.INSTEAD.search(words)))
        before: list[Act] = [Decline((proposal,))] if dropped and len(now.shown) == 1 else []
        return [*before, *asked, *([Hedge(now.shown)] if "yes" in markers and not before else [])]
    if len(meant := list(now.shown) if len(now.shown) == 1 else about(now.shown, first)) != 1:
        return list(asked) if sure else [Hedge(now.shown)]
    otherwise = request if sure and not own and "yes" not in markers else None
    vague = any(clause.role == "mistake" for clause in first)
    return [Correct(meant[0], text, named, explicit, otherwise, wants_form=vague), *asked[1:]]


def _same_record(request: Request | None, proposal: Proposal, clauses: list[Clause], now: Situation) -> bool:
    """ "Correct the tax id" is about the invoice just proposed, although by itself it would be about an old one."""
    card = (
        now.catalog.intents[request.label] if request and request.label.startswith(f"{proposal.specialist}.") else None
    )
    return bool(card and proposal.draft.facts.keys() & card.entities) and not any(clause.goods for clause in clauses)


def _after_a_menu(menu: Frame, clauses: list[Clause], act: Asked, said: Utterance, now: Situation) -> Act | None:
    """Words that lean to one of the menu's readings pick it, and keep what the first message said."""
    assert menu.part is not None
    text, offered = said.span(clauses), [choice.value for choice in menu.choices if choice.value != HUMAN]
    label = act.label if isinstance(act, Request) else None
    if isinstance(act, Unsure | OutOfScope) and (both := now.catalog.guess(f"{menu.part.text}, {text}")).intent_sure:
        label = both.label
    named = _named_in(clauses)
    if label not in offered or (named and menu.part.named and named != menu.part.named):
        return None
    return Select(menu, (label,), text, named)


def _named_in(clauses: list[Clause]) -> dict[str, str]:
    return {mention.entity: mention.value for clause in clauses for mention in clause.ids}


def _has_a_value(clauses: list[Clause]) -> bool:
    return any(clause.role == "detail" or clause.has_number_or_email for clause in clauses)


def _asks_for_more(head: Clause, act: Asked, now: Situation) -> bool:
    """A request in a message that opens with an answer is another one, unless it could be that answer's lead-in."""
    own = now.asked is not None and isinstance(act, Request) and act.label == now.asked.label
    return not own and (head.joined or head.asks or not (isinstance(act, Request) and now.catalog.writes(act.label)))
