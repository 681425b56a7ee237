"""Standing in for a terminal while nobody has control. Some harnesses choose their keys once, by these replies.

Colours are left unanswered, as some terminals leave them. Codex asks once, and told of a dark background it paints
dark boxes for the rest of the run, on which a light terminal's text cannot be read. Told nothing, it suits both.
"""

from __future__ import annotations

import re

from .modes import Modes, numbers_in

SYNCHRONISED_OUTPUT = 2026
CURSOR_QUERIES = (b"6n", b"?6n")
FIXED_REPLIES = {
    b"c": b"\x1b[?62;22c",
    b"0c": b"\x1b[?62;22c",
    b">c": b"\x1b[>1;10;0c",
    b">0c": b"\x1b[>1;10;0c",
    b">q": b"\x1bP>|mooring\x1b\\",
    b">0q": b"\x1bP>|mooring\x1b\\",
    b"5n": b"\x1b[0n",
}
MOVEMENT = re.compile(r"\x1b\[([0-?]{0,64})[ -/]*([@-~])|\x1b[\]P_][^\x07\x1b]*\x07?|\x1b.|([\r\n])|([^\x00-\x1f]+)")


def answer_control(body: bytes, modes: Modes, rows: int, cols: int) -> bytes:
    """The reply to `ESC [ body`, if it asks for anything but the cursor."""
    if body == b"?u":
        return b"\x1b[?%du" % modes.key_flags
    if body == b"18t":
        return b"\x1b[8;%d;%dt" % (rows, cols)
    if body.startswith(b"?") and body.endswith(b"$p"):
        mode = numbers_in(body)[0]
        state = False if mode == SYNCHRONISED_OUTPUT else modes.is_set(mode)
        return b"\x1b[?%d;%d$y" % (mode, 0 if state is None else 1 if state else 2)
    return FIXED_REPLIES.get(body, b"")


def answer_cursor(body: bytes, recent: bytes, rows: int, cols: int) -> bytes:
    """Where `recent` output leaves the cursor. An estimate: it knows nothing of wide characters or scroll regions."""
    row = col = 1
    for parameters, final, control, text in MOVEMENT.findall(recent.decode("utf-8", "replace")):
        first, second, *_ = (max(1, int(part)) if part.isdigit() else 1 for part in f"{parameters};".split(";"))
        if text:
            wraps = max(0, col + len(text) - 2) // cols
            row, col = row + wraps, col + len(text) - wraps * cols
        elif control:
            row, col = (row + 1, col) if control == "\n" else (row, 1)
        elif final in ("H", "f"):
            row, col = first, second
        else:
            row = {"A": row - first, "B": row + first, "d": first}.get(final, row)
            col = {"C": col + first, "D": col - first, "G": first}.get(final, col)
        row, col = min(max(row, 1), rows), min(max(col, 1), cols)
    return b"\x1b[%s%d;%dR" % (body[:-2], row, col)
