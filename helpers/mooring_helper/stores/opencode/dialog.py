"""OpenCode's request for a permission: a bar on the left, and a row of buttons, of which one has its own colour."""

from __future__ import annotations

import re

from ...base.picture import BACKGROUND_SHIFT, COLOUR_MASK, Picture
from ..dialogs import LEFT_RIGHT, Dialog, tidy

BUTTONS = re.compile(r" *┃   (?:(Allow once)   (Allow always)   (Reject)|(Confirm)   (Cancel))(?: |$)")
# What Kilo asks after "Reject", for as long as its field for a reason is empty.
REASON = re.compile(r"△ Reject permission Tell \w+ what to do differently enter confirm esc cancel$")


def read(picture: Picture) -> Dialog | None:
    if REASON.search(" ".join(" ".join(picture.lines()).replace("┃", "").split())):
        return Dialog("Reject permission", ["Reject, and give no reason"], 0)
    rows = [(row, found) for row, found in enumerate(map(BUTTONS.match, picture.cells)) if found]
    if not rows or picture.shows_cursor:
        return None
    row, found = rows[-1]
    bar, buttons = found.group().index("┃"), [number for number in range(1, 6) if found[number]]

    def shade(row: int, column: int) -> int:
        return picture.pens[row][column] >> BACKGROUND_SHIFT & COLOUR_MASK

    top = row
    while top and picture.cells[top - 1][bar] == "┃":
        top -= 1
    plain = (shade(row, bar + 1), shade(top, bar + 1))
    selected = [at for at, number in enumerate(buttons) if shade(row, found.start(number)) not in plain]
    # A sidebar may stand beside it.
    right = len(picture.cells[top])
    right = next((column for column in range(bar + 1, right) if shade(top, column) != shade(top, bar + 1)), right)
    text = tidy([picture.text(above, bar + 1, right) for above in range(top, row)])
    if len(selected) != 1 or not text.startswith("△ "):
        return None
    return Dialog(text[2:], [found[number] for number in buttons], selected[0], arrows=LEFT_RIGHT)
