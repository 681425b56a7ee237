"""OpenCode's request for a permission: a bar on the left, and a row of buttons, of which one has its own colour."""

from __future__ import annotations

import re

from ...base.picture import BACKGROUND_SHIFT, COLOUR_MASK, Picture
from ..dialogs import LEFT_RIGHT, Dialog, tidy

BUTTONS = re.compile(r" *┃   (?:(Allow once)   (Allow always)   (Reject)|(Confirm)   (Cancel))(?: |$)")


def read(picture: Picture) -> Dialog | None:
    rows = [(row, found) for row, found in enumerate(map(BUTTONS.match, picture.cells)) if found]
    if not rows or picture.shows_cursor:
        return None
    row, found = rows[-1]
    bar, buttons = found.group().index("┃"), [number for number in range(1, 6) if found[number]]

    def shade(row: int, column: int) -> int:
        return picture.pens[row][column] >> BACKGROUND_SHIFT & COLOUR_MASK

    selected = [at for at, number in enumerate(buttons) if shade(row, found.start(number)) != shade(row, bar + 1)]
    top = row
    while top and picture.cells[top - 1][bar] == "┃":
        top -= 1
    # A sidebar may stand beside it.
    right = len(picture.cells[top])
    right = next((column for column in range(bar + 1, right) if shade(top, column) != shade(top, bar + 1)), right)
    text = tidy([picture.text(above, bar + 1, right) for above in range(top, row)])
    if len(selected) != 1 or not text.startswith("△ "):
        return None
    return Dialog(text[2:], [found[number] for number in buttons], selected[0], arrows=LEFT_RIGHT)
