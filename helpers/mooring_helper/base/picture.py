"""What a terminal shows at one moment."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple, Sequence

# A pen is one number: these flags, then two colours. A colour is 0 (the default), PALETTE + an index, or RGB + a value.
BOLD, DIM, ITALIC, UNDERLINE, BLINK, INVERSE, HIDDEN, STRUCK = (1 << bit for bit in range(8))
FOREGROUND_SHIFT, BACKGROUND_SHIFT, COLOUR_MASK = 8, 34, (1 << 26) - 1
PALETTE, RGB = 1 << 24, 2 << 24

WIDE_TAIL = "\0"  # The second cell of a wide character.
# The scripts of South and South-East Asia, and joined emoji. Harnesses count fewer cells for them than `width_of`.
SHAPED = re.compile("[\u0900-\u109f\u1780-\u17ff\u200d]")


@lru_cache(maxsize=2048)
def width_of(character: str) -> int:
    """In cells: 0 for a mark that joins the character before it."""
    if character < "\u0300":
        return 1
    if unicodedata.category(character) in ("Mn", "Me", "Cf") or "\u1160" <= character <= "\u11ff":
        return 0
    # An older Python does not know the newest emoji.
    return 2 if unicodedata.east_asian_width(character) in "WF" or "\U0001fa70" <= character <= "\U0001faff" else 1


class Picture(NamedTuple):
    """Rows and columns count from 0."""

    cells: Sequence[str]  # A string for each row, with one character for each cell.
    pens: Sequence[Sequence[int]]  # In step with `cells`.
    row: int  # Of the cursor.
    column: int
    shows_cursor: bool
    title: str
    clusters: dict[int, str]  # What each stand-in in `cells` means: a character with its marks.

    def text(self, row: int, start: int = 0, end: int | None = None) -> str:
        """The text in some cells of a row, without spaces at its end. Empty for a row that is off the screen."""
        cells = self.cells[row][start:end] if 0 <= row < len(self.cells) else ""
        return cells.rstrip(" ").replace(WIDE_TAIL, "").translate(self.clusters)

    def lines(self) -> list[str]:
        return [self.text(row) for row in range(len(self.cells))]

    def has_drawn_cursor(self, rows: Sequence[int] = ()) -> bool:
        """Whether a cell of these rows, or the cursor's, is inverted. A harness draws a cursor of its own so."""
        return any(pen & INVERSE for row in rows or [self.row] for pen in self.pens[row])
