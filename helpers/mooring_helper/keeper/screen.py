"""A run's recent output, kept from which a client rebuilds the screen, and so does the keeper when it needs to."""

from __future__ import annotations

import re
from collections import deque
from typing import TYPE_CHECKING

from . import queries
from .modes import Modes

if TYPE_CHECKING:
    from ..base.picture import Picture
    from .grid import Grid

KEPT_BYTES = 1 << 20
SEGMENT_BYTES = 64 << 10
MAX_SEGMENTS = 256
MAX_UNFINISHED = 2048
MAX_REPLY_BYTES = 1024
RECENT_BYTES = 4096

# Only what sets a mode or asks a question. Colours and cursor movement, the bulk of all output, never reach Python.
SEQUENCE = re.compile(
    rb"\x1b(?:\[([?<=>][\d;]{0,64}(?:[chlmnqu]|\$p)|[\d;]{0,9}(?:[chlnrt]| q)|!p)"
    rb"|\]((?:[024]|1[012]|104|11[012])(?:;[^\x00-\x1f]{0,1024})?)(?:\x07|\x1b\\)"
    rb"|([=>c]|\([0B]))"
)
UNFINISHED_SEQUENCE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*|[ -/]*|[\]P_^X][^\x07\x18\x1b]*\x1b?)\Z")
UNFINISHED_CHARACTER = re.compile(rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\Z")
STRING_START = re.compile(rb"\x1b[\]P_^X]")
STRING_END = re.compile(rb"[\x07\x18\x1b]")


class Segment:
    """Output at one window size, and the modes in force before it."""

    def __init__(self, rows: int, cols: int, preamble: bytes) -> None:
        self.rows = rows
        self.cols = cols
        self.preamble = preamble
        self.data = bytearray()


class Screen:
    def __init__(self, rows: int, cols: int) -> None:
        self._modes = Modes()
        self._segments = deque([Segment(rows, cols, b"")])
        self._kept = 0
        self._partial = False
        self._unfinished = b""  # Held out of the segments, so that each starts outside any sequence or character.
        self._in_long_string = False
        self.total = 0  # Bytes of output so far.
        self.has_gap = False  # Output was dropped before the grid took it in, so the picture may lack parts.
        self._grid: Grid | None = None
        self._drawn = 0  # How much of `total` the grid has taken in.

    @property
    def title(self) -> str:
        return self._modes.title.decode("utf-8", "replace")

    @property
    def bracketed_paste(self) -> bool:
        return bool(self._modes.is_set(2004))

    @property
    def has_output_at_this_size(self) -> bool:
        return bool(self._segments[-1].data)

    def feed(self, data: bytes, answer: bool) -> bytes:
        """Takes the harness's output. With `answer`, returns what a terminal would reply to the queries in it."""
        data = self._finished_part(data)
        segment = self._segments[-1]
        if len(segment.data) >= SEGMENT_BYTES:
            segment = self._start_segment(segment.rows, segment.cols)
        replies = b""
        for match in SEQUENCE.finditer(data):
            control, command, escape = match.groups()
            if control:
                self._modes.control(control)
            elif command:
                self._modes.command(command)
            else:
                self._modes.escape(escape)
            if answer and control and len(replies) < MAX_REPLY_BYTES:
                replies += self._reply(control, match)
        segment.data += data
        self._kept += len(data)
        self.total += len(data)
        self._trim()
        return replies

    def resize(self, rows: int, cols: int) -> None:
        last = self._segments[-1]
        if (rows, cols) == (last.rows, last.cols):
            return
        if not last.data:
            self._segments.pop()
        self._modes.resized()
        self._start_segment(rows, cols)
        self._trim()

    def replay(self) -> tuple[list[tuple[int, int, bytearray]], bool]:
        """Rows, columns and bytes of each stretch of output, and whether older output was dropped.

        Only the first and the last are copies. The others no longer change.
        """
        parts = [segment.data for segment in self._segments]
        parts[0] = bytearray(self._segments[0].preamble) + parts[0]
        parts[-1] = parts[-1] + self._unfinished
        return [(segment.rows, segment.cols, part) for segment, part in zip(self._segments, parts)], self._partial

    @property
    def undrawn(self) -> int:
        """How many bytes `picture` would first have to play."""
        return min(self.total - self._drawn, self._kept)

    def picture(self) -> Picture:
        """The screen as it is now. Playing a whole replay can take a second: `draw` spreads that out."""
        return self.draw(self.undrawn).picture(self.title)

    def draw(self, size: int) -> Grid:
        """Plays about `size` more bytes of the replay on the grid, which does not exist until it is asked for."""
        from .grid import Grid

        start = self.total - self._kept
        if self._grid is None or self._drawn < start:
            first = self._segments[0]
            self._grid, self._drawn, self.has_gap = Grid(first.rows, first.cols), start, start > 0
            self._grid.feed(first.preamble)
        goal = self._drawn + size
        for segment in self._segments:
            at, length = self._drawn - start, len(segment.data)
            if at < length or (at == length and segment is self._segments[-1]):
                self._grid.resize(segment.rows, segment.cols)
                cut = segment.data.find(b"\x1b", max(at, goal - start))
                self._grid.feed(segment.data[at : length if cut < 0 else cut])
                self._drawn = start + (length if cut < 0 else cut)
                if cut >= 0 or (self._drawn >= goal and self._drawn < self.total):
                    break
            start += length
        return self._grid

    def last_output(self) -> str:
        """The end of the output as plain text."""
        text = self._recent(4 * RECENT_BYTES).decode("utf-8", "replace")
        text = re.sub(r"\x1b\[[\d;]*[BEHdf]|\r+\n?", "\n", text)
        text = re.sub(r"\x1b\[\d*[CG]", " ", text)
        text = re.sub(
            r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^X][^\x07\x1b]*|[ -/]*[0-~])|[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text
        )
        return "\n".join(line.rstrip() for line in text.split("\n") if line.strip())[-RECENT_BYTES:]

    def ending(self, size: int) -> list[tuple[int, int, bytearray]] | None:
        """About the last `size` bytes of `replay`, after the modes in force before them. None if that is all of it."""
        segments, at = list(self._segments), self._kept - size
        if at <= 0:
            return None
        while at >= len(segments[0].data):
            at -= len(segments.pop(0).data)
        first = segments[0]
        before = Screen(first.rows, first.cols)
        before.feed(first.preamble + first.data[:at], False)
        parts = [bytearray(before._modes.preamble() + before._unfinished) + first.data[at:]]
        parts += [segment.data for segment in segments[1:]]
        parts[-1] = parts[-1] + self._unfinished
        return [(segment.rows, segment.cols, part) for segment, part in zip(segments, parts)]

    def _finished_part(self, data: bytes) -> bytes:
        """Joins `data` to what was held back, and holds back its own unfinished end."""
        if self._in_long_string:
            end = STRING_END.search(data)
            if not end:
                return b""
            self._in_long_string = False
            data = data[end.end() if end.group() == b"\x07" else end.start() :]
        data = self._unfinished + data
        start = data.rfind(b"\x1b", 0, -1)
        match = (
            UNFINISHED_SEQUENCE.match(data, max(start, 0))
            or UNFINISHED_SEQUENCE.match(data, max(len(data) - 1, 0))
            or UNFINISHED_CHARACTER.search(data, max(len(data) - 3, 0))
        )
        if not match:
            self._unfinished = b""
            return data
        self._unfinished = match.group()
        if len(self._unfinished) > MAX_UNFINISHED:
            # An image or a clipboard write: no part of the screen, and of any length.
            ended = data.endswith(b"\x1b")
            self._in_long_string = not ended and bool(STRING_START.match(self._unfinished))
            self._unfinished = b"\x1b" if ended else b""
        return data[: match.start()]

    def _reply(self, control: bytes, match: re.Match[bytes]) -> bytes:
        segment = self._segments[-1]
        if control in queries.CURSOR_QUERIES:
            recent = self._recent(RECENT_BYTES) + match.string[max(0, match.start() - RECENT_BYTES) : match.start()]
            return queries.answer_cursor(control, recent[-RECENT_BYTES:], segment.rows, segment.cols)
        return queries.answer_control(control, self._modes, segment.rows, segment.cols)

    def _recent(self, size: int) -> bytes:
        recent = b""
        for segment in reversed(self._segments):
            recent = bytes(segment.data[len(recent) - size :]) + recent
            if len(recent) >= size:
                break
        return recent

    def _start_segment(self, rows: int, cols: int) -> Segment:
        self._segments.append(Segment(rows, cols, self._modes.preamble()))
        return self._segments[-1]

    def _trim(self) -> None:
        while len(self._segments) > MAX_SEGMENTS or self._kept - len(self._segments[0].data) >= KEPT_BYTES:
            self._kept -= len(self._segments.popleft().data)
            self._partial = True
