"""Tells one occurrence of a question from the next, which may have the same words.

An occurrence is over once a person has pressed a key, the agent has stopped waiting, or the screen has shown
something else. A screen that shows nothing readable ends none, since it may be half drawn.
"""

from __future__ import annotations

import os
import re
import time

from ..base.documents import Json
from ..base.picture import Picture
from ..stores.dialogs import Dialog
from .control import Control
from .input_box import Steps, wait
from .journal import Journal
from .screen import Screen
from .terminal import Terminal
from .watcher import Watcher

AFTER_KEY_S = 0.3  # For a person's last key to reach the screen.
STEADY_S, READ_S = 0.1, 4.0
REWRAP_S, LONGEST_REWRAP_S = 0.5, 3.0
MAX_FOLLOWED_BYTES = 128 << 10
# What a terminal sends by itself: focus, the pointer's movement, and replies to queries.
REPORTS = re.compile(
    rb"(?:\x1b(?:\[(?:[IO]|<35;\d+;\d+[Mm]|[?>][\d;]*[cnu]|\??[\d;]*(?:\$y|[Rnt]))|[\]P_][^\x07\x1b]*(?:\x07|\x1b\\)))+"
)


class Occurrence:
    def __init__(self, dialog: Dialog, waiting_ms: int, pressed_s: float) -> None:
        self.id = f"q{os.urandom(6).hex()}"
        self.dialog = dialog  # As it was last seen.
        self.waiting_ms = waiting_ms  # Since when the agent had been waiting.
        self.pressed_s = pressed_s  # When a person last pressed a key before it.

    def describe(self) -> Json:
        return {"id": self.id, "text": self.dialog.text, "choices": self.dialog.choices()}


class Occurrences:
    def __init__(self, journal: Journal, control: Control, terminal: Terminal, screen: Screen, watcher: Watcher):
        self._journal = journal
        self._control = control
        self._terminal = terminal
        self._screen = screen
        self._watcher = watcher
        self._open: Occurrence | None = None
        self._followed: Picture | None = None
        control.on_keys = self._saw_keys

    def find(self) -> Steps[Occurrence | None]:
        """The question that is open now. One that is new must first have stood still for a moment."""
        if not (yield from wait(self._has_had_keys, 2 * AFTER_KEY_S)):
            return None
        earlier, since_s, deadline = None, None, time.monotonic() + READ_S
        while self._watcher.reader and self._has_had_keys() and time.monotonic() < deadline:
            picture = self._watcher.picture()
            dialog = self._read(picture) if picture else None
            if self._open and self.is_open(self._open) and self._is_that(self._open, dialog):
                return self._open
            if picture is None or self._is_rewrapping():
                since_s = None
            elif since_s is None or dialog != earlier:
                earlier, since_s = dialog, time.monotonic()
            elif time.monotonic() > since_s + STEADY_S:
                if dialog is None:
                    return None
                if self._journal.run.activity == "waiting":
                    self._open = Occurrence(dialog, self._journal.run.activity_ms, self._control.pressed_s)
                    return self._open
            yield
        return None

    def is_open(self, occurrence: Occurrence) -> bool:
        return occurrence is self._open and occurrence.waiting_ms == self._journal.run.activity_ms

    def is_shown(self, occurrence: Occurrence) -> bool:
        """Whether it is open, and on the screen at this very moment, with nothing on its way in either direction."""
        picture = self._watcher.picture()
        is_there = picture is not None and self._is_that(occurrence, self._read(picture))
        is_quiet = not (self._terminal.has_unread_input() or self._terminal.has_unread_output())
        return is_there and is_quiet and self.is_open(occurrence)

    def close(self) -> None:
        self._open = self._followed = None

    def saw_output(self) -> None:
        """While a question is open each piece of output is looked at, since the gap before the next can be short."""
        reader, occurrence = self._watcher.reader, self._open
        if occurrence is None:
            return
        if reader is None or not self.is_open(occurrence) or self._screen.undrawn > MAX_FOLLOWED_BYTES:
            self.close()
            return
        if self._screen.draw(self._screen.undrawn).is_mid_frame:
            return
        picture = self._screen.picture()
        if picture == self._followed:
            return
        self._followed, dialog = picture, self._read(picture)
        if self._is_that(occurrence, dialog) or self._is_rewrapping():
            return
        reading = reader.read(picture)
        if dialog or reading.box is not None or reading.activity in ("working", "idle"):
            self.close()

    def _read(self, picture: Picture) -> Dialog | None:
        return self._watcher.reader.read_dialog(picture) if self._watcher.reader else None

    def _is_that(self, occurrence: Occurrence, dialog: Dialog | None) -> bool:
        if dialog is None or not dialog.asks_as(occurrence.dialog):
            return False
        occurrence.dialog = dialog
        return True

    def _has_had_keys(self) -> bool:
        return time.monotonic() > self._control.pressed_s + AFTER_KEY_S and not self._terminal.has_unread_input()

    def _is_rewrapping(self) -> bool:
        """After a change of size, the screen is cut off or out of line until the harness has drawn it again."""
        limit_s = REWRAP_S if self._screen.has_output_at_this_size else LONGEST_REWRAP_S
        return time.monotonic() < self._terminal.resized_s + limit_s

    def _saw_keys(self, data: bytes) -> None:
        if not REPORTS.fullmatch(data):
            self.close()
