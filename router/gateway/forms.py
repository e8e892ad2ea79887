"""A filled form and a press of Edit each become a message, with a text that any transcript can show."""

import time
from collections.abc import Mapping

from router.core.conversation import Inbound, Submission
from router.core.form import FilledForm, Form, FormValue
from router.gateway.auth import Caller
from router.gateway.form_text import EDIT, filled_text
from router.gateway.problems import Problem, key_reused
from router.gateway.shapes import as_it_stands
from router.gateway.turns import new_trace_id
from router.language.text import tidy
from router.store import keys
from router.store.conversations import Conversations, Missing, once_field
from router.store.database import Database


def completed(form: Form, given: Mapping[str, FormValue]) -> dict[str, FormValue]:
    """A field that was left out keeps its value. Only the shape is checked here: the specialist judges the values."""
    fields = {field.name: field for field in form.fields}
    for name, value in given.items():
        if name not in fields:
            raise Problem(422, "invalid_request", f"values.{name}: the form has no such field")
        if isinstance(value, list) != (many := fields[name].kind == "choices"):
            raise Problem(422, "invalid_request", f"values.{name}: this field takes {'a list' if many else 'a string'}")
    return {field.name: field.value or ([] if field.kind == "choices" else "") for field in form.fields} | dict(given)


class Forms:
    """Each method gives the submission for `Turns.submit`. A repeat of a key gives the first one, open or not."""

    def __init__(self, conversations: Conversations, database: Database) -> None:
        self._conversations, self._redis = conversations, database.redis

    async def filled(
        self, conversation_id: str, caller: Caller, form_id: str, given: Mapping[str, FormValue], key: str | None
    ) -> Submission:
        await self._conversations.head(conversation_id, caller.customer)
        memory = await self._conversations.memory(conversation_id)
        given = {name: tidy(v) if isinstance(v, str) else [*map(tidy, v)] for name, v in given.items()}
        if first := await self.first(conversation_id, caller, key):
            if first.form is None or first.form != FilledForm(id=form_id, values={**first.form.values, **given}):
                raise key_reused()
            return _message(caller, key, first.text, form=first.form)
        current = (asked for asked in memory.questions if not asked.lapsed(time.time()))
        form = next((asked.form for asked in current if asked.form and asked.form.id == form_id), None)
        if form is None:
            raise Problem(409, "form_closed", "That form is no longer open. Answer the latest turn, or ask again.")
        values = completed(form, given)
        return _message(
            caller, key, filled_text(form, values, memory.language), form=FilledForm(id=form_id, values=values)
        )

    async def edit(self, caller: Caller, proposal_id: str, key: str | None) -> Submission:
        conversation_id = keys.conversation_of_proposal(proposal_id)
        head = await self._conversations.head(conversation_id, caller.customer)
        if not await self._redis.hexists(keys.conversation(conversation_id), f"proposal:{proposal_id}"):
            raise Missing
        memory = await self._conversations.memory(conversation_id)
        states = await self._conversations.states(conversation_id, [proposal_id])
        if first := await self.first(conversation_id, caller, key):
            if first.edits != proposal_id:
                raise key_reused()
            return _message(caller, key, first.text, edits=proposal_id)
        shown = next((entry.proposal.shown() for entry in memory.open if entry.proposal.id == proposal_id), None)
        if shown is None or as_it_stands(shown, states).state != "pending":
            raise Problem(409, "not_editable", "That proposal is no longer pending.")
        if not shown.editable:
            raise Problem(409, "not_editable", "That proposal has no form. Say what to change in a message.")
        if head.with_staff:
            raise Problem(409, "not_editable", "An operator has the conversation. Tell them what to change.")
        return _message(caller, key, EDIT[memory.language], edits=proposal_id)

    async def first(self, conversation_id: str, caller: Caller, key: str | None) -> Inbound | None:
        """The message that has this key. Read it after the state, or a form that it closed could seem stale."""
        if key and (number := await self._redis.hget(keys.conversation(conversation_id), once_field("message", key))):
            return (await self._conversations.turns(conversation_id, caller.customer, [int(number)]))[0].inbound
        return None


def _message(
    caller: Caller, key: str | None, text: str, *, form: FilledForm | None = None, edits: str | None = None
) -> Submission:
    return Submission(
        text=text, form=form, edits=edits, actor=caller.identity, idempotency_key=key, trace_id=new_trace_id()
    )
