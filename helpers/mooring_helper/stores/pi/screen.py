"""pi's screen: an input box between two lines, the upper of which carries a spinner during a turn."""

from __future__ import annotations

import re

from ...base.picture import Picture
from ..screens import COMMAND, SPINNER, Reading, ScreenReader, box_text, is_rule, offers_choice, rows_between


class PiScreen(ScreenReader):
    folded_paste = r"\[paste #[^\]]*\]"
    misread = f"!|{COMMAND}"

    def read(self, picture: Picture) -> Reading:
        rows = rows_between(picture, is_rule)
        # A dialog takes the box's place between the lines. Its cursor is in a search field, or it has none.
        is_search = rows and picture.text(picture.row).startswith(">") and picture.row != rows[-1]
        if not rows or is_search or not picture.has_drawn_cursor():
            has_selection = any(line.lstrip().startswith(("→ ", "› ")) for line in picture.lines())
            return Reading("waiting" if is_search or has_selection or offers_choice(picture) else None)
        is_working = any(re.match(rf"[─ ]*{SPINNER} ", picture.text(rows[0] - above)) for above in (1, 2, 3))
        return Reading("working" if is_working else "idle", box_text(picture, rows, 0))


READER = PiScreen()
