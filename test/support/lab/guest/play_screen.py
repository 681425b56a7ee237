"""Plays recordings from stdin on the keeper's screen, and prints what it shows after each of their chunks."""

from __future__ import annotations

import base64
import json
import sys

from mooring_helper.base.picture import DIM, INVERSE, Picture
from mooring_helper.keeper.screen import Screen


def describe(picture: Picture) -> dict[str, object]:
    styles = [
        "".join(" dib"[bool(pen & DIM) + 2 * bool(pen & INVERSE)] if cell > " " else " " for cell, pen in zip(*row))
        for row in zip(picture.cells, picture.pens)
    ]
    cursor = [picture.row, picture.column]
    return {"lines": picture.lines(), "styles": [row.rstrip() for row in styles], "cursor": cursor}


played = []
for recording in json.load(sys.stdin):
    screen = Screen(recording["rows"], recording["cols"])
    for chunk in recording["chunks"]:
        screen.feed(base64.b64decode(chunk), False)
        played.append(describe(screen.picture()))
json.dump(played, sys.stdout)
