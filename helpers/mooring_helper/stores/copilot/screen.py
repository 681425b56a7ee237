"""Copilot CLI's screen: an input box between lines, or shaded, above one row of status."""

from __future__ import annotations

import re

from ...base.picture import Picture
from ..screens import COMMAND, QUIT, Reading, ScreenReader, box_text, is_rule, offers_choice, rows_between

MARGIN = 2
BUSY = re.compile(r" *[∙○◎◉●] ")


class CopilotScreen(ScreenReader):
    misread = f"!|{COMMAND}|{QUIT}"

    def read(self, picture: Picture) -> Reading:
        rows = rows_between(picture, lambda line: is_rule(line) or line.startswith(("╻▄", "╹▀")))
        margins = {picture.text(row, 0, MARGIN) for row in rows or ()}
        # It also hides the cursor while the person's window is in the background.
        is_in_use = rows and (picture.shows_cursor or rows[-1] + 3 == len(picture.cells))
        if not rows or not is_in_use or not margins <= {"❯", "┃", "!", ""}:
            return Reading("waiting" if offers_choice(picture) else None)
        status = picture.text(rows[-1] + 2)
        if "Loading" in status:
            return Reading()
        box = "!" if "!" in margins or "shell mode" in status else box_text(picture, rows, MARGIN)
        return Reading("working" if BUSY.match(status) else "idle", box if picture.shows_cursor else None)


READER = CopilotScreen()
