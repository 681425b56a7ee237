"""OpenCode's screen. Its input box has a bar on the left, and ends in an empty row and the agent's name."""

from __future__ import annotations

import re

from ...base.picture import Picture
from ..screens import Reading, ScreenReader, box_text, offers_choice

FOOT = re.compile("╹▀+")
MARGIN = len("┃  ")
DIALOG = re.compile(r"△ (?:Permission required|Reject permission)|\S {3,}esc(?: {3}|$)")


class OpenCodeScreen(ScreenReader):
    # A backspace over a line break can leave the cursor before the text.
    erase_keys = "\x15\x7f\x0b\x1b[3~"

    def read(self, picture: Picture) -> Reading:
        feet = [(row, found) for row, found in enumerate(map(FOOT.search, picture.cells)) if found]
        box = _box(picture, feet[-1][0], *feet[-1][1].span()) if feet else None
        if feet and re.search(r"esc (again to )?interrupt", picture.text(feet[-1][0] + 1)):
            return Reading("working", box)
        if box is None:
            return Reading("waiting" if any(map(DIALOG.search, picture.lines())) or offers_choice(picture) else None)
        # The box of its home screen would start another thread.
        return Reading("idle", None if box.startswith("Ask anything") else box)


def _box(picture: Picture, foot: int, left: int, right: int) -> str | None:
    top = foot
    while top and picture.cells[top - 1][left] == "┃":
        top -= 1
    rows = range(top + 1, foot - 2)
    if not picture.shows_cursor or picture.row not in rows or not left < picture.column < right:
        return None
    if picture.text(foot - 1, left + MARGIN, right) == "Shell":
        return "!"
    return box_text(picture, rows, left + MARGIN, right)


READER = OpenCodeScreen()
