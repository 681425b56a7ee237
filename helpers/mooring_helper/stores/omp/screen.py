"""oh-my-pi's screen, with its default composer: a status line, and under it the input box. Dialogs have frames."""

from __future__ import annotations

import re

from ...base.picture import Picture
from ..screens import BLANK, COMMAND, Reading, ScreenReader, box_text, offers_choice, rows_from_marker

MARKER = "╰─ "
# It turns these into emoji, unless something other than a space follows.
EMOTICON = re.compile(r"(?<![^\s(\[{>])(?::'?-?[()DPpOo|/\\*3]|;-?[)P]|[B8]-?\)|</?3|o\.O|O\.o|[xX]D)(?=\s)")
# A long paste opens a menu, and a file name with an ending may become an attachment. It also puts a space between a
# word and a paste that starts like a path.
PIECE = re.compile(r"[^\n.]{1,450}(?![/~])[.\n]?|[^\n.]{1,450}|[.\n]")


class OmpScreen(ScreenReader):
    # The shell, Python, its queue, and "carry on".
    misread = rf"!|\$\$?(?:\s|$)|[-=]>|[.c]$|{COMMAND}"

    def read(self, picture: Picture) -> Reading:
        if picture.title.startswith("π !"):
            return Reading("waiting")
        rows = rows_from_marker(picture, MARKER, len(MARKER)) if picture.shows_cursor else None
        # It draws the box before it has loaded its thread, and the status line after.
        if not rows or not picture.text(rows[0] - 1) or picture.text(rows[0]).endswith("─╯"):
            is_framed = any(line.endswith("─╯") for line in [*filter(None, picture.lines())][-1:])
            is_dialog = is_framed and (not picture.shows_cursor or offers_choice(picture))
            return Reading("waiting" if is_dialog else None)
        status = [picture.text(rows[0] - above) for above in (2, 3)]
        is_working = re.match("π [^>]", picture.title) or any(line.startswith("  ⎋ ") for line in status)
        return Reading("working" if is_working else "idle", box_text(picture, rows, len(MARKER)))

    def to_type(self, prompt: str) -> str:
        return EMOTICON.sub(rf"\g<0>{BLANK}", super().to_type(prompt))

    def pastes(self, typed: str) -> list[str]:
        return PIECE.findall(typed)


READER = OmpScreen()
