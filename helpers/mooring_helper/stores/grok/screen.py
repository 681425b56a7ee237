"""Grok's screen: a framed input box, with a row of key hints below it and the turn's status above."""

from __future__ import annotations

import re

from ...base.picture import Picture
from ..screens import Reading, ScreenReader, box_text, offers_choice, rows_between

EDGE = re.compile(r" *(╭─.*╮|╰─.*╯)$")
DIALOG = re.compile(r"\[✗\] ─┐|^ +Login with Grok +l$")
MARGIN = len("│ ❯ ")
SCROLL_BAR = re.compile(r" [▁-█]$", re.MULTILINE)


class GrokScreen(ScreenReader):
    def read(self, picture: Picture) -> Reading:
        rows = rows_between(picture, EDGE.match) if picture.shows_cursor else None
        lines = [line for line in picture.lines() if line]
        hints = lines[-1] if lines else ""
        is_dashboard = any(line.lstrip().startswith("+ New Agent  ") for line in lines[:3])
        if "Action Required" in picture.title or re.search(r"\d/\d:select", hints) or is_dashboard:
            return Reading("waiting")
        is_working = "Ctrl+c:cancel" in hints or any(line.rstrip(" █").endswith("[stop]") for line in lines)
        if rows is None:
            is_dialog = offers_choice(picture) or any(map(DIALOG.search, lines))
            return Reading("working" if is_working else "waiting" if is_dialog else None)
        return Reading("working" if is_working else "idle", _box(picture, rows, hints))


def _box(picture: Picture, rows: range, hints: str) -> str | None:
    frame = picture.cells[rows[0] - 1]
    left, right = frame.find("╭"), frame.rfind("╮")
    marker = picture.text(rows[0], left + 1, left + MARGIN).strip()
    if left < 0 or (marker != "❯" and (marker or len(rows) == 1)):
        return marker or None  # A mode that a person has chosen, such as the shell's.
    text = box_text(picture, rows, left + MARGIN, right, is_hint="accept suggestion" in hints)
    return SCROLL_BAR.sub("", text)


READER = GrokScreen()
