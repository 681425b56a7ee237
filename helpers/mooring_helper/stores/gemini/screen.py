"""Gemini CLI's screen. Its title tells most, but a setting can turn that off, and it says "Ready" in a dialog."""

from __future__ import annotations

import re

from ...base.picture import Picture
from ..screens import COMMAND, SPINNER, Reading, ScreenReader, box_text, is_rule, offers_choice, rows_from_marker

MARGIN = 3
MARKER = " [>*!] "  # A star while it approves everything.
HINT = "  Type your message"


class GeminiScreen(ScreenReader):
    shows_box_early = True  # A prompt that it gets then goes to a second file, without the history.
    misread = COMMAND
    settle_s = 0.4

    def read(self, picture: Picture) -> Reading:
        if "Action Required" in picture.title:
            return Reading("waiting")
        rows = rows_from_marker(picture, MARKER, MARGIN) if picture.column >= MARGIN else None
        top = rows[0] if rows else _box_without_focus(picture)
        if top is None:
            is_framed = any(line.lstrip().startswith("╰─") for line in [*filter(None, picture.lines())][-1:])
            return Reading("waiting" if is_framed and offers_choice(picture) else None)
        status = [picture.text(top - above) for above in range(1, 7)]
        if any(re.match(f" *{SPINNER} Resuming session", line) for line in status):
            return Reading()
        is_working = picture.title.startswith("✦") or any(re.match(f" *{SPINNER} ", line) for line in status)
        if rows is None:
            return Reading("working" if is_working else "idle")
        has_hint = picture.text(rows[0], MARGIN).startswith(HINT)
        box = box_text(picture, rows, MARGIN, is_hint=has_hint) or ("" if has_hint else " ")
        return Reading("working" if is_working else "idle", "!" if picture.cells[rows[0]][1] == "!" else box)


def _box_without_focus(picture: Picture) -> int | None:
    """Its first row, while the person's window is in the background and so the cursor is not in it."""
    lines = picture.lines()
    top = max((row for row, line in enumerate(lines) if re.match(MARKER, line)), default=0)
    is_below_status = any(is_rule(picture.text(top - above)) for above in range(1, 5))
    return top if is_below_status and not any("╰─" in line for line in lines[top:]) else None


READER = GeminiScreen()
