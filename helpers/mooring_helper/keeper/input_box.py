"""The harness's input box. Each step is a generator, which yields whenever it has to wait."""

from __future__ import annotations

import re
import time
import unicodedata
from typing import Callable, Generator, TypeVar

from ..base.picture import SHAPED
from ..stores.screens import MAX_SHORT_PASTE, ScreenReader, is_command
from ..stores.turns import letters
from .control import PASTE_END, PASTE_START
from .terminal import Terminal
from .watcher import Watcher

Result = TypeVar("Result")
Steps = Generator[None, None, Result]

SHOW_S = 10.0  # For a harness that has read keys to show them, on a loaded machine.
ERASE_AGAIN_S = 0.5
ROW_LENGTH, MAX_ERASURES = 20, 200


def wait(done: Callable[[], object], limit_s: float = float("inf")) -> Steps[bool]:
    deadline = time.monotonic() + limit_s
    while not done():
        if time.monotonic() >= deadline:
            return False
        yield
    return True


def _legible(text: str) -> str:
    """The letters that are sure to be seen. What follows a shaped one may cover it."""
    return letters(SHAPED.sub("", unicodedata.normalize("NFC", text)))


class InputBox:
    """From the paste of one text until it has left the box again."""

    def __init__(self, terminal: Terminal, watcher: Watcher, reader: ScreenReader, prompt: str) -> None:
        self.typed = reader.to_type(prompt)
        self._letters = _legible(self.typed)
        self._terminal = terminal
        self._watcher = watcher
        self._reader = reader
        self._draft: str | None = None  # A person's keys, which the harness had read but not yet shown at the paste.

    def content(self) -> str | None:
        """None unless the harness has read every key, and shows its box."""
        reading = None if self._terminal.has_unread_input() else self._watcher.read()
        return reading.box if reading else None

    def true_content(self) -> str | None:
        """`content`, without what an erased text left behind because the harness took it to be narrower."""
        content = self.content()
        if content and not content.isascii() and not self._watcher.has_redrawn(content):
            return None
        return content

    def holds_text(self) -> bool:
        """Whether the box shows the text and nothing else: all of it, its end, or the harness's stand-in for it."""
        content = self.content()
        if not content or not content.strip():
            return False
        shown = _legible(content)
        if is_command(self.typed) and shown.startswith(self._letters):
            return True  # A hint at its arguments may follow.
        is_end = self._letters.endswith(shown) and (shown != "" or self._letters == "" or "\n" in content)
        return is_end or bool(re.fullmatch(self._reader.folded_paste, content.strip()))

    @property
    def may_hide_draft(self) -> bool:
        """Whether the box may scroll or fold the text, and with it what stands before it."""
        return len(self.typed) > MAX_SHORT_PASTE or "\n" in self.typed

    def paste(self, is_interrupted: Callable[[], bool]) -> Steps[bool]:
        """True once the text has stood in the box for long enough that an Enter will send it."""
        pastes = (PASTE_START + piece.encode(errors="replace") + PASTE_END for piece in self._reader.pastes(self.typed))
        self._terminal.type(b"".join(pastes))
        self._watcher.redrawn_box = ""
        yield from wait(lambda: is_interrupted() or not self._terminal.has_unread_input())
        yield from wait(lambda: is_interrupted() or self.holds_text() or self._follows_draft(self.content()), SHOW_S)
        yield from wait(is_interrupted, self._reader.settle_s)
        return (yield from wait(lambda: is_interrupted() or self.holds_text(), 1.0)) and not is_interrupted()

    def enter(self, must_end: Callable[[], bool]) -> Steps[bool]:
        """Presses Enter once: a second could answer what the first has opened. False if the text stays in the box."""
        self._terminal.type(b"\r")
        yield from wait(lambda: must_end() or not self._terminal.has_unread_input())
        return (yield from wait(lambda: must_end() or self._has_let_go(), SHOW_S))

    def take_out(self, must_end: Callable[[], bool]) -> Steps[bool]:
        """False if it had to end while the text may still be there. No key is typed unless the box is shown."""
        # Until the paste is shown, an empty box proves nothing.
        yield from wait(lambda: must_end() or not self._terminal.has_unread_input())
        yield from wait(lambda: must_end() or self.content(), SHOW_S)
        while not must_end():
            content = self.true_content()
            if content == "":
                return True
            if content is not None:
                self._terminal.type(self._erasing(content).encode())
                yield from wait(lambda: must_end() or not self._terminal.has_unread_input())
                if self._draft is not None:
                    return (yield from wait(lambda: _legible(self.content() or "") == self._draft, SHOW_S))
                yield from wait(lambda: self.content() == "", ERASE_AGAIN_S)
            yield
        return False

    def _has_let_go(self) -> bool:
        return self._watcher.read() is not None and not self.holds_text()

    def _follows_draft(self, content: str | None) -> bool:
        shown = _legible(content or "")
        return bool(self._letters) and shown != self._letters and shown.endswith(self._letters)

    def _erasing(self, content: str) -> str:
        """The keys that erase the text, or some of it. They leave a draft that stands before it."""
        draft, folded, _ = re.sub(self._reader.folded_paste, "\0", content).partition("\0")
        if folded and _legible(draft) and _legible(draft) not in self._letters:
            self._draft = _legible(draft)
            return "\x7f"
        if self._follows_draft(content):
            self._draft = _legible(content)[: -len(self._letters)]
            return "\x7f" * len(self.typed)
        rows = self.typed.count("\n") + len(self.typed) // ROW_LENGTH + 1
        return self._reader.erase_keys * (1 if folded else min(rows, MAX_ERASURES))
