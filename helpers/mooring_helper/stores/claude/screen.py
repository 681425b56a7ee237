"""Claude Code's screen. Its registry tells its activity, except in the dialogs that come before it has an entry."""

from __future__ import annotations

import re
import unicodedata

from ...base.picture import DIM, Picture
from ..screens import IMAGE_ENDING, Reading, ScreenReader, box_text, is_rule, offers_choice, rows_between

MARGIN = 2
JOINERS = "\u200c\u200d"
# It folds a paste of over 800 UTF-16 units or two line breaks, and tells the model that the user did not write it.
# It also attaches an image whose path is anywhere in one paste.
PIECE = re.compile(r"[^\n]{1,390}\n?|\n")
IN_IMAGE_NAME = re.compile(rf"\.(?={IMAGE_ENDING[2:]}\b)", re.IGNORECASE)


class ClaudeScreen(ScreenReader):
    adds_to_evidence = False
    new_thread_commands = ("/clear", "/new", "/reset")

    def read(self, picture: Picture) -> Reading:
        box = _box(picture)
        return Reading("waiting" if box is None and offers_choice(picture) else None, box)

    def to_type(self, prompt: str) -> str:
        # It would remove invisible characters itself, and then wait for a second Enter.
        return super().to_type("".join(c for c in prompt if c in JOINERS or unicodedata.category(c) != "Cf"))

    def pastes(self, typed: str) -> list[str]:
        return [piece for part in IN_IMAGE_NAME.sub(".\0", typed).split("\0") for piece in PIECE.findall(part)]


def _box(picture: Picture) -> str | None:
    rows = rows_between(picture, is_rule)
    if not rows or picture.column < MARGIN:
        return None
    marker, *others = (picture.text(row, 0, MARGIN).strip() for row in rows)
    if marker == "!":
        return marker  # Shell mode, which a person has begun.
    is_scrolled = not marker and "↑" in picture.text(rows[0] - 1)
    if any(others) or not (marker in ("❯", ">") or is_scrolled):
        return None
    # A hint's first character is under the cursor, and not dim.
    is_hint = bool(picture.pens[rows[0]][min(MARGIN + 2, len(picture.cells[0]) - 1)] & DIM)
    return box_text(picture, rows, MARGIN, is_hint=is_hint)


READER = ClaudeScreen()
