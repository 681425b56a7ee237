"""Reads the harness's screen, a little at a time, for its activity and its input box."""

from __future__ import annotations

import time
from typing import Callable

from ..base.picture import Picture
from ..stores.screens import Reading, ScreenReader
from .loop import Loop
from .screen import Screen

SLICE_BYTES = 4 << 10  # A key's echo waits for one slice at most.
FLOOD_BYTES = 128 << 10
FLOOD_PAUSE_S = 0.5
AFTER_OUTPUT_S, CONFIRM_S = 0.15, 0.1
REDRAW_S, REDRAW_AGAIN_S = 0.5, 10.0


class Watcher:
    def __init__(self, loop: Loop, screen: Screen, reader: ScreenReader | None) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self.redraw: Callable[[], None] = lambda: None
        self.reader = reader
        self.redrawn_box = ""
        self._loop = loop
        self._screen = screen
        self._evident: str | None = None
        self._shown: str | None = None
        self._glimpsed: str | None = None  # Shown once, perhaps by a screen that was half drawn.
        self._total = 0
        self._is_pausing = False  # For a flood to pass.
        self._redrawn_s = -REDRAW_AGAIN_S

    @property
    def activity(self) -> str:
        shown = self._shown if self._needs_screen() else None
        return "waiting" if shown == "waiting" else self._evident or shown or ""

    def look(self, evident: str | None) -> str:
        """The activity, given what the harness's own evidence says. If the screen changes it, calls `on_change`."""
        self._evident = evident
        if self._needs_screen():
            self._loop.after(0, self._watch)
        return self.activity

    def saw_output(self) -> None:
        if self._needs_screen() and not self._is_pausing:
            self._loop.after(AFTER_OUTPUT_S, self._watch)

    def stop(self) -> None:
        """The harness has ended, and what it left on the screen means nothing."""
        self.reader = self._shown = None

    def read(self) -> Reading | None:
        """None while the screen is not known in full: ask again shortly."""
        if self.reader is None:
            return Reading()
        picture = self.picture()
        return self.reader.read(picture) if picture else None

    def picture(self) -> Picture | None:
        """None while the screen is not known in full: ask again shortly."""
        is_mid_frame = self._screen.draw(SLICE_BYTES).is_mid_frame
        if self._screen.undrawn:
            self._loop.after(0, self._catch_up)
            return None
        if self._screen.has_gap:
            # A harness draws only what has changed, so part of its screen may have gone with the dropped output.
            self._screen.has_gap = False
            if time.monotonic() > self._redrawn_s + REDRAW_AGAIN_S:
                self.ask_for_redraw()
        if is_mid_frame or time.monotonic() < self._redrawn_s + REDRAW_S:
            return None
        return self._screen.picture()

    def is_waiting(self) -> bool:
        """Whether the harness waits for a person, even if it has only just begun to."""
        reading = self.read() if self._needs_screen() else None
        return self.activity == "waiting" or (reading is not None and reading.activity == "waiting")

    def ask_for_redraw(self) -> None:
        self._redrawn_s = time.monotonic()
        self.redraw()

    def has_redrawn(self, box: str) -> bool:
        """Whether the harness was asked to draw its whole screen since the box came to show this. If not, it is now."""
        if box == self.redrawn_box:
            return True
        self.redrawn_box = box
        self.ask_for_redraw()
        return False

    def _needs_screen(self) -> bool:
        return self.reader is not None and (self._evident is None or self.reader.adds_to_evidence)

    def _catch_up(self) -> None:
        if self._screen.undrawn and not self._is_flooded():
            self._screen.draw(SLICE_BYTES)
            self._loop.after(0, self._catch_up)

    def _is_flooded(self) -> bool:
        """Whether much output is still coming. Playing it would only slow it down."""
        earlier, self._total = self._total, self._screen.total
        return self._total - earlier > FLOOD_BYTES or (self._total > earlier and self._screen.undrawn > FLOOD_BYTES)

    def _watch(self) -> None:
        self._is_pausing = self._needs_screen() and self._is_flooded()
        if not self._needs_screen():
            return
        if self._is_pausing:
            self._loop.after(FLOOD_PAUSE_S, self._watch)
            return
        reading = self.read()
        if reading is None or reading.activity not in (self._shown, self._glimpsed):
            self._loop.after(CONFIRM_S, self._watch)
        elif reading.activity != self._shown:
            self._shown = reading.activity
            self.on_change()
        if reading:
            self._glimpsed = reading.activity
