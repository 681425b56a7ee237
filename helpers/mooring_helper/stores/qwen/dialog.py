"""Qwen Code's request for an approval, which stands in the conversation under its tool's line."""

from __future__ import annotations

import re

from ...base.picture import Picture
from ..dialogs import ASKS, GAP, Dialog, read_list, tidy

SCROLL_BAR = re.compile(r" +[│█]$")
TOOL = "  ? "
WAITS = "Waiting for user confirmation"


def read(picture: Picture) -> Dialog | None:
    lines = [SCROLL_BAR.sub("", line) for line in picture.lines()]
    listing = read_list(lines, "›", len(picture.cells[0]) - 4)
    if listing is None or not lines[listing.marked_row].startswith("   ›"):
        return None
    if not any(WAITS in line for line in lines[listing.rows.stop :]):
        return None
    above = lines[: listing.rows.start]
    tools = [row for row, line in enumerate(above) if line.startswith(TOOL)]
    text = tidy(above[tools[-1] :] if tools else [GAP, *above])
    dialog = Dialog(text, listing.labels, listing.selected).without(("Modify with external editor",))
    return dialog if ASKS.search(text) else None
