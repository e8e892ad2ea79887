"""Taking a case's turns at a desk, over its HTTP API."""

import http.client
import json
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any
from urllib.parse import quote, urlsplit

from router.errors import SetupError
from router.evals.cases import CaseTurn, Scripted
from router.evals.expectations import differences
from router.evals.loading import Entry
from router.evals.results import Played, Proposed
from router.messages import Level
from router.records.traces import Trace
from router.testing import ModelRequest, Reply, ThrowawayDesk

_WAIT_SECONDS = 45
_TURN_SECONDS = 660
_TRACE_SECONDS = 15
_SWITCH_SECONDS = 1  # within which every coordinator has seen a switch


class Barred(Exception):
    """The next step could confirm a write that this run may not make."""


class Prompter:
    """This is a script for `ScriptedModel`. What it has no answer for gets an error that is not worth a retry."""

    def __init__(self) -> None:
        self._left: dict[str, list[str | Scripted]] = {}
        self._last_called: set[str] = set()
        self._all_due = False

    def begin(self, step: CaseTurn) -> None:
        self._left = {name: list(answers) for name, answers in (step.model or step.recorded).items()}
        self._last_called, self._all_due = set(), bool(step.model)

    def end(self, played: Played) -> list[str]:
        """An answer that was never given tested nothing. A closing text after a proposed write is let off."""
        left = self._left if self._all_due else {}
        self._left = {}
        if any(proposal.tool in self._last_called for proposal in played.proposals):
            match left.get("agent"):
                case [str() | Scripted(call=(), object=None, status=200)]:
                    del left["agent"]
        return [f"model: {len(rest)} `{name}` answer(s) were never asked for" for name, rest in left.items() if rest]

    def __call__(self, request: ModelRequest) -> Reply:
        if not (left := self._left.get(request.step)):
            return Reply.route("more") if request.routing and self._left.get("agent") else Reply.error(400)
        answer = left.pop(0)
        if request.step == "agent":
            self._last_called = set() if isinstance(answer, str) else {tool for call in answer.call for tool in call}
        if isinstance(answer, str):
            return Reply.route(answer) if request.routing else Reply(answer)
        if answer.object is not None:
            return Reply.json(answer.object)
        return Reply(answer.text, tuple(pair for call in answer.call for pair in call.items()), status=answer.status)


def fetch(url: str, method: str, path: str, headers: Mapping[str, str], body: object = None) -> tuple[int, Any]:
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=_WAIT_SECONDS + 15)) as connection:
        try:
            sent = None if body is None else json.dumps(body).encode()
            connection.request(method, path, sent, {"Content-Type": "application/json", **headers})
            response = connection.getresponse()
            return response.status, json.loads(response.read() or "null")
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise SetupError(f"{method} {path} got no JSON answer: {error}") from error


class Visit:
    """A visit is one attempt at a case. It holds its customers' conversations and the proposals shown to them."""

    def __init__(self, desk: ThrowawayDesk, entry: Entry, barred: Collection[str] = ()) -> None:
        self._desk, self._entry, self._barred = desk, entry, barred
        self._conversations: dict[str, str] = {}
        self._proposals: dict[str, Proposed] = {}
        self._open: set[str] = set()
        """The ids of the proposals that no step has pressed."""
        self._form_path: str | None = None
        roles = list(entry.case.roles) or None
        self._tokens = {customer: desk.token(customer, roles=roles) for customer in entry.customers}

    def forget(self) -> None:
        for customer in self._tokens:
            self._needed(customer, "DELETE", "/v1/memory/facts")

    def take(self, step: CaseTurn) -> Played:
        customer, said = step.customer or self._entry.customer, step.say or f"[{step.press}]"
        body: object
        if step.fill is not None:
            if self._form_path is None:
                raise SetupError("the last reply has no form to fill")
            said = f"[fill {json.dumps(step.fill, ensure_ascii=False)}]"
            path, body = self._form_path, {"values": step.fill}
        elif step.say is None:
            shown = [proposal for proposal in self._proposals.values() if step.proposal in (None, proposal.tool)]
            if len(shown) <= step.back:
                raise SetupError(f"there is no proposal to {step.press}")
            pressed = shown[-1 - step.back]
            self._check_allowed([pressed] if step.press == "confirm" else [])
            self._open.discard(pressed.id)
            path, body = f"/v1/proposals/{pressed.id}/{step.press}", None
        else:
            self._check_allowed(self._proposals[each] for each in self._open)  # any message may be a yes
            if step.new_conversation or customer not in self._conversations:
                self._conversations[customer] = self._needed(customer, "POST", "/v1/conversations")["id"]
            path, body = f"/v1/conversations/{self._conversations[customer]}/turns", {"text": step.say}
        status, turn = self._ask(customer, "POST", f"{path}?wait={_WAIT_SECONDS}", body)
        if status >= 400:
            return Played(said=said, status=status, reply=str(turn.get("detail", "")))
        deadline = time.monotonic() + _TURN_SECONDS
        while turn["status"] != "done":
            if time.monotonic() > deadline:
                raise SetupError("the turn never ended")
            turn = self._needed(customer, "GET", f"/v1/turns/{turn['id']}?wait={_WAIT_SECONDS}")
        proposals = tuple(Proposed(**{key: each[key] for key in Proposed.model_fields}) for each in turn["proposals"])
        self._proposals |= {proposal.id: proposal for proposal in proposals}
        self._open |= {proposal.id for proposal in proposals}
        forms = f"/v1/conversations/{turn['conversation_id']}/forms/"
        self._form_path = forms + quote(turn["form"]["id"], safe="") if turn["form"] else None
        choices = tuple(f"{choice['label']} ({choice['value']})" for choice in turn["choices"])
        same = {key: turn[key] for key in ("reply", "language", "routes", "usage", "trace_id")}
        return Played(said=said, choices=choices, proposals=proposals, **same)

    def judge_state(self, url: str, token: str) -> Iterator[str]:
        headers = {"Authorization": f"Bearer {token}", "X-Customer-Id": quote(self._entry.customer, safe="@|:+=")}
        for path, expected in self._entry.case.state.items():
            status, found = fetch(url, "GET", quote(path, safe="/?&=%"), headers)
            if status == 200:
                yield from differences(expected, found, f"state: {path}")
            else:
                yield f"state: {path} was answered {status}"

    def _check_allowed(self, confirmable: Iterable[Proposed]) -> None:
        if tool := next((proposal.tool for proposal in confirmable if proposal.tool in self._barred), None):
            why = f"It could confirm `{tool}`, which is not an HTTP call to one of `[backends]`."
            raise Barred(f"{why} If that reaches no real system, run the file with `switchdesk eval`.")

    def _ask(self, customer: str, method: str, path: str, body: object = None) -> tuple[int, Any]:
        return fetch(self._desk.url, method, path, {"Authorization": f"Bearer {self._tokens[customer]}"}, body)

    def _needed(self, customer: str, method: str, path: str) -> Any:
        status, answer = self._ask(customer, method, path)
        if status >= 400:
            raise SetupError(f"{method} {path} was answered {status}: {answer}")
        return answer


class Restraints:
    """The pinned level and the switches of one desk, which it sets as an operator would."""

    def __init__(self, desk: ThrowawayDesk) -> None:
        self._desk = desk
        self._level: Level | None = None
        self._off: set[str] = set()

    def apply(self, level: Level | None, switched_off: Collection[str]) -> None:
        if level != self._level:
            self._put("level", {"pinned": None})  # a desk with no model refuses a pin above its own level
            self._put("level", {"pinned": level})
            self._level = level
        if changed := self._off ^ {*switched_off}:
            for name in changed:
                self._put(f"switches/{quote(name, safe='')}", {"on": name in self._off})
                self._off ^= {name}
            time.sleep(_SWITCH_SECONDS)

    def _put(self, what: str, body: object) -> None:
        status, answer = fetch(self._desk.url, "PUT", f"/v1/operator/{what}", _as_operator(self._desk), body)
        if status >= 400 and answer.get("code") != "no_model":
            raise SetupError(f"{what} could not be set: {answer.get('detail')}")


def _as_operator(desk: ThrowawayDesk) -> dict[str, str]:
    return {"Authorization": f"Bearer {desk.token('evals', roles=['operator'])}"}


def read_traces(desk: ThrowawayDesk, ids: list[str]) -> dict[str, Trace]:
    """Traces are stored in order, so only the last is waited for."""
    headers = _as_operator(desk)
    found, deadline = {}, time.monotonic() + _TRACE_SECONDS
    for trace_id in reversed(ids):
        while True:
            status, trace = fetch(desk.url, "GET", f"/v1/operator/traces/{trace_id}", headers)
            if status == 200:
                found[trace_id] = Trace.model_validate(trace)
            if status == 200 or time.monotonic() > deadline:
                break
            time.sleep(0.1)
    return found
