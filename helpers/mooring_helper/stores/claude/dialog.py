"""Claude Code's questions: each is under a line across the screen, and has the cursor on its selection's marker."""

from __future__ import annotations

import re

from ...base.picture import Picture
from ..dialogs import ASKS, GAP, Dialog, read_list, tidy
from ..screens import is_rule

MARKER = "❯"
OWN_QUESTION = re.compile(r"\s*(?:Ask\b|←? *[☐☒] )")  # The heading of one that the model asks.
FIELD = re.compile(r"Type something|Type here|Tell Claude what|No, keep planning")
HIDDEN_ROWS = re.compile(r" *[↑↓] \d+ more lines?")
SCROLLS = re.compile(r"(.*?) +([↑↓])")  # At the right edge of a plan's first or last row.
MAX_FOOT_ROWS = 4


def read(picture: Picture) -> Dialog | None:
    lines = picture.lines()
    # Older versions end the model's own questions with a line, and under it a way to talk about them.
    if picture.row < len(lines) - 2:
        pairs = enumerate(zip(lines, lines[1:]))
        ends = (row for row, (line, below) in pairs if is_rule(line) and below.endswith(". Chat about this"))
        lines = lines[: next(ends, None)]
    listing = read_list(lines, MARKER, len(picture.cells[0]))
    # In a field for text the cursor is elsewhere, and Enter would send what a person has begun there.
    if listing is None or listing.marked_row != picture.row or picture.cells[picture.row][picture.column] != MARKER:
        return None
    above, below = lines[: listing.rows.start], [line for line in lines[listing.rows.stop :] if line]
    if len(below) > MAX_FOOT_ROWS:
        return None
    edges = [row for row, line in enumerate(above) if line.startswith(("──", "▔▔"))]
    body = [row for line in (above[edges[-1] + 1 :] if edges else above) for row in _with_gap(line)]
    is_cut = not edges or any(map(HIDDEN_ROWS.match, below))
    text = tidy([GAP, *body] if is_cut else body)
    fields = {at for at, label in enumerate(listing.labels) if FIELD.match(label)}
    is_own = OWN_QUESTION.match(text) is not None
    if is_own and listing.labels[-1] != "Cancel":
        fields.add(len(listing.labels) - 1)  # It shows what a person has typed there, in place of its hint.
    is_yes_or_no = {label[:3].rstrip(", ") for label in listing.labels} == {"Yes", "No"}
    if not (ASKS.search(text) or is_own or is_yes_or_no):
        return None
    return Dialog(text, listing.labels, listing.selected, frozenset(fields))


def _with_gap(line: str) -> list[str]:
    scrolls = SCROLLS.fullmatch(line) if line.endswith(("↑", "↓")) else None
    if scrolls is None:
        return [line]
    return [GAP, scrolls[1]] if scrolls[2] == "↑" else [scrolls[1], GAP]
