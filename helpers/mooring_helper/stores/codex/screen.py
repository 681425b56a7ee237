"""Codex's screen. Its rollout tells whether it works, but shows no dialog."""

from __future__ import annotations

from ...base.picture import DIM, Picture
from ..screens import Reading, ScreenReader, box_text, offers_choice, rows_from_marker

MARGIN = 2


class CodexScreen(ScreenReader):
    misread = "(?!)"  # After a space, everything is text.

    def read(self, picture: Picture) -> Reading:
        if "Action Required" in picture.title:
            return Reading("waiting")
        # The box has lines around it or a shade behind it, depending on what the terminal said of its colours.
        rows = rows_from_marker(picture, "[›»!] ", MARGIN) if picture.shows_cursor else None
        if rows is None or picture.column < MARGIN:
            return Reading("waiting" if offers_choice(picture) else None)
        if picture.cells[rows[0]][0] == "!":
            return Reading(None, "!")
        # With no hint in the first row, the rows below it hold a draft.
        has_hint = bool(picture.text(rows[0], MARGIN) and picture.pens[rows[0]][MARGIN] & DIM)
        return Reading(None, box_text(picture, rows, MARGIN, is_hint=has_hint) or ("" if has_hint else " "))


READER = CodexScreen()
