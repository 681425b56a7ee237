"""Grok's request for a permission: a bar on the left, and radio buttons."""

from __future__ import annotations

import re

from ...base.picture import Picture
from ..dialogs import GAP, MAX_OPTIONS, Dialog, tidy

BAR = re.compile(r"  ┃(?:  (.*))?")
OPTION = re.compile(r"(\d{1,2}) \(([●○])\) (.+)")
HINTS = re.compile(r"\d/\d:select")
SCOPE_HINT = "← → narrow scope"


def read(picture: Picture) -> Dialog | None:
    lines = picture.lines()
    foot = max((row for row, line in enumerate(lines) if BAR.fullmatch(line)), default=0)
    if picture.shows_cursor or not any(map(HINTS.search, lines[foot + 1 :])):
        return None
    rows: list[str] = []
    for line in reversed(lines[: foot + 1]):
        barred = BAR.fullmatch(line)
        if not barred:
            break
        rows.insert(0, barred[1] or "")
    top = [GAP] if len(rows) > foot else []
    while rows and not rows[-1]:
        rows.pop()
    first = max((at + 1 for at, row in enumerate(rows) if not row), default=0)
    options = [found for found in map(OPTION.fullmatch, rows[first:]) if found]
    is_whole = [int(option[1]) for option in options] == list(range(1, len(rows) - first + 1))
    marks = [option[2] for option in options]
    if not is_whole or marks.count("●") != 1 or not 2 <= len(options) <= MAX_OPTIONS:
        return None
    body = rows[: first - 1]
    if body and body[-1].startswith(SCOPE_HINT):
        body.pop()
    return Dialog(tidy([*top, *body]), [option[3] for option in options], marks.index("●"))
