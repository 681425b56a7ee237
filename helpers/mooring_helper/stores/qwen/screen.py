"""Qwen Code's screen: an input box between two lines, with a spinner above it during a turn."""

from __future__ import annotations

import re

from ...base.picture import Picture
from ..screens import COMMAND, QUIT, SPINNER, Reading, ScreenReader, box_text, is_rule, offers_choice, rows_between

MARGIN = 2
MARKERS = (">", "*", "!")  # A star while it approves everything.
HINT = "  Type your message"


class QwenScreen(ScreenReader):
    misread = rf"\?(?:btw\b|$)|{COMMAND}|{QUIT}"
    new_thread_commands = ("/clear", "/new", "/reset")
    settle_s = 0.6

    def read(self, picture: Picture) -> Reading:
        if picture.title.startswith("✳"):
            return Reading("waiting")
        rows = rows_between(picture, is_rule) if picture.shows_cursor else None
        top = rows[0] if rows else _box_without_focus(picture)
        if top is None or picture.text(top, 0, MARGIN) not in MARKERS:
            return Reading("waiting" if offers_choice(picture) else None)
        status = [picture.text(top - above) for above in range(2, 6)]
        is_working = picture.title.startswith("◐") or any(re.match(f" *{SPINNER} ", line) for line in status)
        activity = "working" if is_working else "idle"
        if not rows:
            return Reading(activity)
        box = box_text(picture, rows, MARGIN, is_hint=picture.text(top, MARGIN).startswith(HINT))
        return Reading(activity, "!" if picture.cells[top][0] == "!" else box)


def _box_without_focus(picture: Picture) -> int | None:
    """Its first row, while the person's window is in the background. A dialog takes the box off the screen."""
    rules = [row for row, line in enumerate(picture.lines()) if is_rule(line)]
    return rules[-2] + 1 if len(rules) > 1 else None


READER = QwenScreen()
