"""`switchdesk token` and `switchdesk chat`. The desk itself reads a choice's number, and a yes or no."""

import http.client
import importlib
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from typer import Argument, Option

from router.cli import DataDir, TokenOption, Url
from router.cli.api import Api, Refused, printable
from router.cli.attach import attached_settings, gateway_url, token_for
from router.cli.form import fill_in
from router.core.conversation import Notice
from router.errors import SetupError
from router.gateway.form_text import EDIT, form_text
from router.gateway.shapes import Turn
from router.language.lexicon import sentence
from router.language.text import detect_language

app = typer.Typer()

PROMPT = "> "
_TOKEN_HOURS = 24
_YES_OR_NO = sentence("terminal.yes_or_no")
_OR_EDIT = sentence("terminal.or_edit")
_OR_FORM = sentence("terminal.or_form")
_STAFF = sentence("terminal.staff")


class Notices:
    def __init__(self, api: Api, conversation_id: str, console: Console) -> None:
        self._api, self._conversation_id, self._console = api, conversation_id, console
        self._shown = 0
        self.printing = threading.Lock()
        self.prompting = False
        threading.Thread(target=self._listen, daemon=True).start()

    def catch_up(self) -> None:
        for notice in self._api.notices(self._conversation_id):
            self._show(notice)

    def _listen(self) -> None:
        while True:
            with suppress(OSError, http.client.HTTPException):  # the next message says what is wrong with the desk
                for notice in self._api.follow_notices(self._conversation_id):
                    self._show(notice)
            time.sleep(2)

    def _show(self, notice: Notice) -> None:
        with self.printing:
            if notice.number <= self._shown:
                return
            self._shown = notice.number
            if redraw := self.prompting and sys.stdout.isatty():
                print("\r\x1b[K", end="", flush=True)
            speaker = _STAFF[detect_language(notice.text, "en")] if notice.kind == "staff" else ""
            self._console.print(speaker + printable(notice.text), style="green" if speaker else "", end="\n\n")
            if redraw:
                import readline

                print(PROMPT + readline.get_line_buffer(), end="", flush=True)


class Dialogue:
    """Takes each line as a message, as a press of Edit, or as the start of the open form.

    Piped lines cannot see a form's fields coming, so they always answer in words.
    """

    def __init__(
        self, api: Api, conversation_id: str, console: Console, printing: threading.Lock, *, interactive: bool
    ) -> None:
        self._api, self._conversation_id, self._console = api, conversation_id, console
        self._printing, self._interactive = printing, interactive
        self._last: Turn | None = None

    def take(self, line: str) -> bool:
        """Say whether the line did anything."""
        word, last = line.strip().casefold(), self._last
        if not word:
            return self._fill_in()
        if last and (proposal_id := _editable(last)) and word in (EDIT.en.casefold(), EDIT.zh):
            self._show(self._api.edit(proposal_id), filling=self._interactive)
            self._fill_in()
        else:
            self._show(self._api.ask(self._conversation_id, line), filling=False)
        return True

    def _fill_in(self) -> bool:
        """A form that comes back, with errors or for the next slot, is asked straight away."""
        filled = False
        while self._interactive and (turn := self._last) and turn.form:
            try:
                values = fill_in(turn.form, turn.language, _input, self._print)
            except EOFError:
                self._print("\n")
                break
            self._print("")
            self._show(self._api.submit(self._conversation_id, turn.form.id, values), filling=True)
            filled = True
        return filled

    def _show(self, turn: Turn, *, filling: bool) -> None:
        self._last = turn
        if turn.silent:
            return
        with self._printing:
            if filling and turn.form:
                self._print(turn.reply)
                return
            show_turn(self._console, turn)
            if turn.form and self._interactive:
                self._print(_OR_FORM[turn.language] + "\n", "yellow")

    def _print(self, text: str, style: str = "") -> None:
        self._console.print(printable(text), style=style)


def _editable(turn: Turn) -> str | None:
    """The id of the turn's one pending proposal that has a form."""
    ids = [proposal.id for proposal in turn.proposals if proposal.state == "pending" and proposal.editable]
    return ids[0] if len(ids) == 1 else None


def connect(customer: str | None, url: str | None, token: str | None, data_dir: Path | None) -> Api:
    if customer and token:
        raise SetupError("A token already names its customer. Give CUSTOMER or --token, not both.")
    settings = attached_settings(None, data_dir)
    url = url or gateway_url(settings)
    if token:
        return Api(url, token)
    if not (customer := customer or next((demo.id for demo in settings.demo_customers), None)):
        raise SetupError("This workspace has no demo customers. Name one: switchdesk chat CUSTOMER")
    return Api(url, token_for(settings, customer, (), _TOKEN_HOURS))


@app.command()
def token(
    customer: Annotated[str, Argument(help="The customer's id, which becomes the token's subject.")],
    role: Annotated[list[str] | None, Option(help="A role to grant, such as operator. May be repeated.")] = None,
    hours: Annotated[float, Option(help="How long the token is valid.")] = _TOKEN_HOURS,
    data_dir: DataDir = None,
) -> None:
    if not 0 < hours <= 24 * 3650:
        raise typer.BadParameter("give more than 0, and ten years at most.", param_hint="--hours")
    print(token_for(attached_settings(None, data_dir), customer, tuple(role or ()), hours))


@app.command()
def chat(
    customer: Annotated[str | None, Argument(help="Whom to speak as.", show_default="the first demo customer")] = None,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    api = connect(customer, url, token, data_dir)
    conversation_id = api.start_conversation()
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    notices = Notices(api, conversation_id, console)
    if sys.stdin.isatty():
        console.print(f"Talking to {api.url}, in English or Chinese. Ctrl-D leaves.\n", style="dim")
    dialogue = Dialogue(api, conversation_id, console, notices.printing, interactive=sys.stdin.isatty())
    for line in _typed(notices) if sys.stdin.isatty() else _piped():
        try:
            if dialogue.take(line):
                notices.catch_up()
        except Refused as error:
            print(f"The desk refused: {error}", file=sys.stderr)
    notices.printing.acquire()  # for good: a thread that prints while Python exits aborts it


def show_turn(console: Console, turn: Turn) -> None:
    def show(text: str, style: str = "") -> None:
        console.print(printable(text), style=style)

    show(turn.reply)
    pending = [proposal for proposal in turn.proposals if proposal.state == "pending"]
    for proposal in pending:
        if proposal.text not in turn.reply:
            show(proposal.text, "bold")
    if turn.form and (filled := form_text(turn.form, turn.language, turn.reply)):
        show(filled, "cyan")
    for number, choice in enumerate(turn.choices, 1):
        show(f"  {number}. {choice.label}", "cyan")
    if pending and not (turn.choices or turn.form):
        show(_YES_OR_NO[turn.language], "yellow")
        if _editable(turn):
            show(_OR_EDIT[turn.language], "yellow")
    show("")


def _typed(notices: Notices) -> Iterator[str]:
    importlib.import_module("readline")  # gives input() history, and editing that knows wide characters
    while True:
        try:
            notices.prompting = True
            line = _input(PROMPT)
            notices.prompting = False
            yield line
        except EOFError:
            print()
            return


def _input(prompt: str) -> str:
    return input(printable(prompt)).encode(errors="replace").decode()


def _piped() -> Iterator[str]:
    return (line.decode("utf-8-sig", errors="replace").strip() for line in sys.stdin.buffer)
