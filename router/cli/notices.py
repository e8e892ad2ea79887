"""What staff and the desk say outside a turn, shown in `switchdesk chat` as it arrives."""

import http.client
import sys
import threading
import time
from contextlib import suppress

from rich.console import Console

from router.cli.api import Api, printable
from router.language.text import detect_language
from router.messages import Text
from router.store.records import Notice

PROMPT = "> "
_STAFF = Text(en="Staff: ", zh="人工客服：")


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
