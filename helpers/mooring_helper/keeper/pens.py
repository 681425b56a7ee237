"""Following `ESC [ … m`, which sets the colours and style of the text after it."""

from __future__ import annotations

from functools import lru_cache

from ..base import picture
from ..base.picture import BACKGROUND_SHIFT, COLOUR_MASK, FOREGROUND_SHIFT, PALETTE, RGB

SETS = {
    1: picture.BOLD,
    2: picture.DIM,
    3: picture.ITALIC,
    4: picture.UNDERLINE,
    5: picture.BLINK,
    7: picture.INVERSE,
    8: picture.HIDDEN,
    9: picture.STRUCK,
    21: picture.UNDERLINE,
}
CLEARS = {22: picture.BOLD | picture.DIM, **{20 + code: SETS[code] for code in (3, 4, 5, 7, 8, 9)}}
UNDERLINE_COLOUR = 58


@lru_cache(maxsize=512)
def restyle(pen: int, parameters: str) -> int:
    groups = [[int(part) if part.isdigit() else 0 for part in group.split(":")] for group in parameters.split(";")]
    while groups:
        code, *details = groups.pop(0)
        if code in (38, 48, UNDERLINE_COLOUR):
            if not details:
                length = 4 if groups[:1] == [[2]] else 2
                details, groups = [group[0] for group in groups[:length]], groups[length:]
            pen = pen if code == UNDERLINE_COLOUR else _coloured(pen, code == 48, _extended(details))
        elif code == 0:
            pen = 0
        elif code == 4 and details == [0]:
            pen &= ~picture.UNDERLINE
        elif code in SETS or code in CLEARS:
            pen = pen & ~CLEARS.get(code, 0) | SETS.get(code, 0)
        elif code // 10 in (3, 4, 9, 10):
            colour = 0 if code % 10 > 7 else PALETTE + code % 10 + (8 if code >= 90 else 0)
            pen = _coloured(pen, code // 10 in (4, 10), colour)
    return pen


def background_only(pen: int) -> int:
    """The pen of an erased cell."""
    return pen & COLOUR_MASK << BACKGROUND_SHIFT


def _extended(details: list[int]) -> int:
    if details[:1] == [2] and len(details) >= 4:
        return RGB + int.from_bytes(bytes(part & 255 for part in details[-3:]), "big")
    return PALETTE + (details[1] & 255) if details[:1] == [5] and len(details) > 1 else 0


def _coloured(pen: int, is_background: bool, colour: int) -> int:
    shift = BACKGROUND_SHIFT if is_background else FOREGROUND_SHIFT
    return pen & ~(COLOUR_MASK << shift) | colour << shift
