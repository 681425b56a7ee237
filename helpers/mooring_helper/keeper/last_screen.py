"""The screen that goes into a run's ending."""

from __future__ import annotations

from ..leases.endings import LastScreen
from .screen import Screen

# Playing a whole replay can take a second, which whoever stops or leaves the run would have to wait for.
MAX_PLAYED = 96 << 10


def read_last_screen(screen: Screen) -> LastScreen:
    ending = screen.ending(MAX_PLAYED) if screen.undrawn > MAX_PLAYED else None
    if ending:
        screen = Screen(*ending[0][:2])
        for rows, cols, data in ending:
            screen.resize(rows, cols)
            screen.feed(bytes(data), False)
    picture = screen.picture()
    text = "\n".join(picture.lines()).rstrip()
    return LastScreen(text, len(picture.cells), len(picture.cells[0]), ending is not None or screen.has_gap)
