"""A workspace's own words: `[wording]` replaces the desk's sentences, and `[vocabulary]` describes its trade."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints, ValidationInfo, field_validator

from router.language.lexicon import RETAIL, sentence
from router.language.text import fold
from router.messages import Language, Strict, Text

_BRACED = re.compile(r"\{([^{}]*)\}")
_CARRYING = {"text", "question", "slot", "source", "limit", "link"}
"""Without these the customer would miss the answer itself."""


def in_place_of(original: Text, given: Text) -> Text:
    """A language that the shop leaves out keeps the desk's sentence."""
    known = set(_BRACED.findall(original.en + original.zh))
    for said in filter(None, (given.en, given.zh)):
        used = set(_BRACED.findall(said))
        if unknown := used - known:
            raise ValueError(f"{_listed(unknown)} cannot be filled in; this sentence takes {_listed(known) or 'none'}")
        if re.search("[{}]", _BRACED.sub("", said)):
            raise ValueError("a brace has no partner")
        if missing := known & _CARRYING - used:
            raise ValueError(f"this sentence needs {_listed(missing)}")
    return Text(en=given.en or original.en, zh=given.zh or original.zh)


def _listed(names: set[str]) -> str:
    return ", ".join(f"{{{name}}}" for name in sorted(names))


class Wording(Strict):
    """Each field is a sentence under `[wording]` in the language files."""

    @field_validator("*")
    @classmethod
    def _fits(cls, given: Text, info: ValidationInfo) -> Text:
        return in_place_of(cls.model_fields[str(info.field_name)].default, given)

    greeting: Text = sentence("wording.greeting")
    help: Text = sentence("wording.help")
    thanks: Text = sentence("wording.thanks")
    farewell: Text = sentence("wording.farewell")
    robot: Text = sentence("wording.robot")
    anger: Text = sentence("wording.anger")
    other_language: Text = sentence("wording.other_language")
    keeps_missing: Text = sentence("wording.keeps_missing")
    take_your_time: Text = sentence("wording.take_your_time")
    why_asked: Text = sentence("wording.why_asked")
    back_to: Text = sentence("wording.back_to")
    mistyped: Text = sentence("wording.mistyped")
    read_as: Text = sentence("wording.read_as")
    is_that_right: Text = sentence("wording.is_that_right")
    what_to_change: Text = sentence("wording.what_to_change")
    unusable_value: Text = sentence("wording.unusable_value")
    form_closed: Text = sentence("wording.form_closed")
    or_one_of_these: Text = sentence("wording.or_one_of_these")
    wordless: Text = sentence("wording.wordless")
    out_of_scope: Text = sentence("wording.out_of_scope")
    person: Text = sentence("wording.person")
    handoff: Text = sentence("wording.handoff")
    nobody_on_duty: Text = sentence("wording.nobody_on_duty")
    opening_hours: Text = sentence("wording.opening_hours")
    staff_joined: Text = sentence("wording.staff_joined")
    staff_left: Text = sentence("wording.staff_left")
    send_again: Text = sentence("wording.send_again")
    staff_away: Text = sentence("wording.staff_away")
    ticket_closed: Text = sentence("wording.ticket_closed")
    staff_only: Text = sentence("wording.staff_only")
    clarify: Text = sentence("wording.clarify")
    about: Text = sentence("wording.about")
    clarify_widely: Text = sentence("wording.clarify_widely")
    not_understood: Text = sentence("wording.not_understood")
    later: Text = sentence("wording.later")
    skipped: Text = sentence("wording.skipped")
    condition_unmet: Text = sentence("wording.condition_unmet")
    too_many: Text = sentence("wording.too_many")
    left_alone: Text = sentence("wording.left_alone")
    nothing_open: Text = sentence("wording.nothing_open")
    not_yet_confirmed: Text = sentence("wording.not_yet_confirmed")
    still_open: Text = sentence("wording.still_open")
    confirm_which: Text = sentence("wording.confirm_which")
    decline_which: Text = sentence("wording.decline_which")
    not_corrected: Text = sentence("wording.not_corrected")
    noted: Text = sentence("wording.noted")
    what_is_kept: Text = sentence("wording.what_is_kept")
    recalled: Text = sentence("wording.recalled")
    withdrawn: Text = sentence("wording.withdrawn")
    it_was: Text = sentence("wording.it_was")
    still_waiting: Text = sentence("wording.still_waiting")
    how_to_withdraw: Text = sentence("wording.how_to_withdraw")
    withdraw_elsewhere: Text = sentence("wording.withdraw_elsewhere")
    checking_elsewhere: Text = sentence("wording.checking_elsewhere")
    may_repeat: Text = sentence("wording.may_repeat")
    declined: Text = sentence("wording.declined")
    expired: Text = sentence("wording.expired")
    closed: Text = sentence("wording.closed")
    already: Text = sentence("wording.already")
    changed: Text = sentence("wording.changed")
    done: Text = sentence("wording.done")
    not_done: Text = sentence("wording.not_done")
    try_confirming_later: Text = sentence("wording.try_confirming_later")
    outcome_unknown: Text = sentence("wording.outcome_unknown")
    needs_person: Text = sentence("wording.needs_person")
    passed_to_staff: Text = sentence("wording.passed_to_staff")
    awaiting_approval: Text = sentence("wording.awaiting_approval")
    approved: Text = sentence("wording.approved")
    denied: Text = sentence("wording.denied")
    why_denied: Text = sentence("wording.why_denied")
    unavailable: Text = sentence("wording.unavailable")
    failed: Text = sentence("wording.failed")
    switched_off: Text = sentence("wording.switched_off")
    writes_stopped: Text = sentence("wording.writes_stopped")
    not_found: Text = sentence("wording.not_found")
    no_passage: Text = sentence("wording.no_passage")
    source: Text = sentence("wording.source")
    not_allowed: Text = sentence("wording.not_allowed")
    verify_first: Text = sentence("wording.verify_first")
    unread_subject: Text = sentence("wording.unread_subject")
    unread_mail: Text = sentence("wording.unread_mail")
    as_customer: Text = sentence("wording.as_customer")
    as_guest: Text = sentence("wording.as_guest")
    code_subject: Text = sentence("wording.code_subject")
    code_mail: Text = sentence("wording.code_mail")
    too_often: Text = sentence("wording.too_often")
    ask: Text = sentence("wording.ask")
    ask_again: Text = sentence("wording.ask_again")
    at_most: Text = sentence("wording.at_most")
    at_least: Text = sentence("wording.at_least")
    no_choices: Text = sentence("wording.no_choices")
    unusable_choice: Text = sentence("wording.unusable_choice")
    page: Text = sentence("wording.page")
    next_page: Text = sentence("wording.next_page")
    first_page: Text = sentence("wording.first_page")
    enough_picked: Text = sentence("wording.enough_picked")
    type_choice: Text = sentence("wording.type_choice")
    type_choices: Text = sentence("wording.type_choices")
    type_confirm: Text = sentence("wording.type_confirm")
    from_staff: Text = sentence("wording.from_staff")
    sent_to_staff: Text = sentence("wording.sent_to_staff")
    photo_kept: Text = sentence("wording.photo_kept")
    photo_link: Text = sentence("wording.photo_link")
    photo_unreadable: Text = sentence("wording.photo_unreadable")
    photo_too_large: Text = sentence("wording.photo_too_large")
    photo_too_many: Text = sentence("wording.photo_too_many")
    photo_not_kept: Text = sentence("wording.photo_not_kept")
    overtaken: Text = sentence("wording.overtaken")
    working: Text = sentence("wording.working")


def _phrase(text: str) -> str:
    if not (plain := " ".join(fold(text).lower().split())):
        raise ValueError("a word may not be empty")
    return plain


def _expression(text: str) -> str:
    try:
        if re.compile(text).match("") or re.compile(f"(?:{text})").match(""):
            raise ValueError(f"{text!r} matches any text")
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from error
    return text


_Phrases = list[Annotated[str, AfterValidator(_phrase)]]
_Expression = Annotated[str, AfterValidator(_expression)]
_Topic = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,23}$")]


class IntentConsent(Strict):
    yes: _Phrases = Field([], description="What confirms that intent's proposal.")
    beside: _Phrases = Field([], description="What may stand beside a yes.")
    names: _Phrases = Field([], description="What fills 'yes to …'.")


class TradeWords(Strict):
    """One language's part of a vocabulary. language/retail.toml explains each key."""

    receipt_fields: _Phrases = Field([], description="The fields of a write that the audit trail keeps.")
    routine_deeds: _Phrases = Field([], description="What the shop does unasked.")
    records: _Phrases = Field([], description="Things with numbers of their own.")
    number_labels: _Phrases = Field([], description="Words for such a number.")
    not_names: _Phrases = Field([], description="Words that end a name or a town.")
    shopping: _Phrases = Field([], description="Words that say nothing of a request's subject.")
    goods: _Phrases = Field([], description="Names of common goods.")
    policies: _Phrases = Field([], description="What is asked about a product.")
    states: dict[_Expression, _Expression] = Field({}, description="A result -> the claim it allows.")
    preferences: dict[_Topic, Annotated[str, StringConstraints(min_length=1)]] = Field(
        {}, description="A topic -> its title."
    )
    intents: dict[str, IntentConsent] = Field({}, description="Consent that counts for one intent.")


class Vocabulary(Strict):
    """The setting `[vocabulary]`. A key that it leaves out keeps the value in language/retail.toml."""

    replace: dict[Language, TradeWords] = Field({}, description="By language, keys in place of the defaults.")
    extend: dict[Language, TradeWords] = Field({}, description="By language, words and rows to add.")

    def merged(self) -> dict[str, dict[str, Any]]:
        merged = {language: dict(entries) for language, entries in RETAIL.items()}
        for language, words in self.replace.items():
            merged[language] |= words.model_dump(exclude_unset=True)
        for language, words in self.extend.items():
            for key, more in words.model_dump(exclude_unset=True).items():
                old = merged[language][key]
                merged[language][key] = old | more if isinstance(more, dict) else old + more
        return merged
