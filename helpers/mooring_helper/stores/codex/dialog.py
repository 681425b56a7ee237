"""Codex's questions: a list above a row of key hints. Nothing but a bold heading shows where one begins."""

from __future__ import annotations

import re

from ...base.picture import BOLD, Picture
from ..dialogs import ASKS, GAP, Dialog, read_list, tidy

MARGIN = 2
HEADING = re.compile(r"Would you like to |Do you want to |.*\?$")
HINTS = re.compile(r"  (?:Press )?enter (?:to )?(?:confirm|continue|select)\b")
HIDDEN_ROWS = re.compile(r" *\[… \d+ lines?\] .*view all")
BANNER = ">_ OpenAI Codex"
WELCOME = "  Welcome to Codex"  # Older versions play an animation above it.


def read(picture: Picture) -> Dialog | None:
    lines = picture.lines()
    listing = read_list(lines, "›", len(picture.cells[0]))
    if listing is None or not lines[listing.marked_row].startswith("›") or picture.shows_cursor:
        return None
    below = [line for line in lines[listing.rows.stop :] if line]
    if not below or not HINTS.match(below[0]):
        return None
    top = _top(picture, listing.rows.start)
    if top is None:
        return None
    text = tidy([GAP if HIDDEN_ROWS.fullmatch(line) else line for line in lines[top : listing.rows.start]])
    return Dialog(text, listing.labels, listing.selected) if ASKS.search(text) else None


def _top(picture: Picture, end: int) -> int | None:
    """A dialog at the start has the whole screen. Any other follows the banner, or a message's mark in the margin."""
    heading = None
    for row in range(end - 1, -1, -1):
        if picture.text(row, 0, MARGIN) not in ("", ">") or BANNER in picture.text(row):
            return heading
        if picture.text(row).startswith(WELCOME) and "Action Required" not in picture.title:
            return row
        if heading is None and picture.pens[row][MARGIN] & BOLD and HEADING.match(picture.text(row, MARGIN)):
            heading = row
    is_full = any(picture.lines()[-2:])  # Then the banner and the marks may have scrolled off.
    return heading if is_full or heading is not None else 0
