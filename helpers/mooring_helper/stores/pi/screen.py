"""pi's screen: an input box between two lines, the upper of which carries a spinner during a turn."""

from __future__ import annotations

import re

from ...base.picture import Picture
from ..screens import COMMAND, SPINNER, Reading, ScreenReader, box_text, is_rule, offers_choice, rows_between


class PiScreen(ScreenReader):
    has_dialogs = False
    folded_paste = r"\[paste #[^\]]*\]"
    misread = f"!|{COMMAND}"

    def read(self, picture: Picture) -> Reading:
        rows = rows_between(picture, is_rule)
        # A dialog takes the box's place between the lines. Its cursor is in a search field, or it has none.
        is_search = rows and picture.text(picture.row).startswith(">") and picture.row != rows[-1]
        is_heading = rows and any(map(is_rule, picture.lines()[rows[-1] + 2 :]))
        if not rows or is_search or is_heading or not picture.has_drawn_cursor(rows):
            has_selection = any(line.lstrip().startswith(("→ ", "› ")) for line in picture.lines())
            return Reading("waiting" if is_search or has_selection or offers_choice(picture) else None)
        is_working = any(re.match(rf"[─ ]*{SPINNER} ", picture.text(rows[0] - above)) for above in (1, 2, 3))
        # Its box then belongs to a thread that has no file yet.
        has_left_thread = " ✓ New session started" in picture.lines()
        return Reading("working" if is_working else "idle", None if has_left_thread else box_text(picture, rows, 0))


READER = PiScreen()
