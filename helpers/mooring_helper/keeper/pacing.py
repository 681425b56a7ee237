"""Sends a viewer no more than its link carries, so that old output never queues up where it cannot be dropped.

The viewer's receipts tell how fast that is. It first gets a brief replay, which is the end of the whole one and takes
a moment even on a slow link. The whole one follows whenever no live output is waiting.
"""

from __future__ import annotations

import time
import zlib
from collections import deque
from typing import Iterable, Iterator

from . import frames
from .connection import Connection
from .screen import Screen

MAX_BACKLOG = 2 << 20
MAX_LAG_S = 1.0
# What is still sent as it is when the run ends: two seconds at 1 Mbit/s.
MAX_LAST_BACKLOG = 256 << 10
# As much may be under way as has arrived in this time.
WINDOW_S = 0.5
MIN_WINDOW, MAX_WINDOW = 32 << 10, 2 << 20
# A tenth of a second at 1 Mbit/s.
BRIEF_BYTES = 12 << 10
PIECE_BYTES = 8 << 10
FASTEST = 1


class Window:
    """How many bytes may be on their way to a viewer."""

    def __init__(self) -> None:
        self.arrived = 0
        self._recent: deque[tuple[float, int]] = deque()  # The time of each receipt, and what had arrived before it.

    def note(self, count: int) -> None:
        self._forget()
        self._recent.append((time.monotonic(), self.arrived))
        self.arrived += count

    def size(self) -> int:
        self._forget()
        return max(MIN_WINDOW, min(MAX_WINDOW, self.arrived - self._recent[0][1] if self._recent else 0))

    def _forget(self) -> None:
        while self._recent and self._recent[0][0] < time.monotonic() - WINDOW_S:
            self._recent.popleft()


class PacedViewer:
    def __init__(self, connection: Connection, screen: Screen) -> None:
        self._connection = connection
        self._screen = screen
        self._window = Window()
        self._waiting: deque[tuple[float, int, bytes]] = deque()  # Since when, the frame's kind, and its payload.
        self._backlog = 0
        self._is_behind = True
        self._whole: Iterator[bytes] | None = None
        connection.gives_receipts = True
        connection.on_receipt = self._take_receipt
        self._advance()

    def send(self, kind: int, payload: bytes) -> None:
        if self._is_behind:
            return
        if not self._waiting and self._under_way() + len(payload) <= MIN_WINDOW:
            self._connection.send(frames.frame(kind, payload))
            return
        self._waiting.append((time.monotonic(), kind, payload))
        self._backlog += len(payload)
        self._advance()

    def flush(self) -> None:
        """Gives the connection all that it needs to show the current screen."""
        if self._is_behind or self._backlog > MAX_LAST_BACKLOG + self._window.size():
            self._skip()
            self._connection.send(frames.frame(frames.BRIEF, b"\0" + deflate_ending(self._screen)[0]))
        for _, kind, payload in self._waiting:
            self._connection.send(frames.frame(kind, payload))

    def close(self) -> None:
        self._connection.on_receipt = lambda _: None

    def _under_way(self) -> int:
        # Whatever its receipts claim, a viewer that does not read gets no more.
        return max(self._connection.total - self._window.arrived, self._connection.backlog)

    def _take_receipt(self, count: int) -> None:
        self._window.note(count)
        self._advance()

    def _advance(self) -> None:
        is_late = self._backlog > MIN_WINDOW and time.monotonic() - self._waiting[0][0] > MAX_LAG_S
        if is_late or self._backlog > MAX_BACKLOG:
            self._skip()
        window = self._window.size()
        if self._is_behind and self._under_way() < window:
            self._catch_up()
        while self._waiting and self._under_way() < window:
            self._send_waiting(max(PIECE_BYTES, window - self._under_way()))
        # Half the window, so that the echo of a key does not wait long behind it.
        while self._whole and not self._waiting and self._under_way() < window // 2:
            piece = next(self._whole, b"")
            self._connection.send(frames.frame(frames.WHOLE, piece))
            if not piece:
                self._whole = None

    def _send_waiting(self, most: int) -> None:
        since_s, kind, payload = self._waiting.popleft()
        if len(payload) > most:
            self._waiting.appendleft((since_s, kind, payload[most:]))
            payload = payload[:most]
        self._backlog -= len(payload)
        self._connection.send(frames.frame(kind, payload))

    def _skip(self) -> None:
        self._waiting.clear()
        self._backlog, self._is_behind, self._whole = 0, True, None

    def _catch_up(self) -> None:
        brief, has_more = deflate_ending(self._screen)
        self._is_behind = False
        self._whole = _deflate(frames.replay_parts(*self._screen.replay())) if has_more else None
        self._connection.send(frames.frame(frames.BRIEF, bytes([has_more]) + brief))


def deflate_ending(screen: Screen) -> tuple[bytes, bool]:
    """As much of the replay's end as deflates to about BRIEF_BYTES, and whether some of it was left out."""
    size, has_shrunk = 4 * BRIEF_BYTES, False
    while True:
        ending = screen.ending(size)
        parts = frames.replay_parts(ending, True) if ending else frames.replay_parts(*screen.replay())
        deflated = b"".join(_deflate(parts))
        size = min(size, sum(map(len, parts)))
        is_long = len(deflated) > BRIEF_BYTES and size > BRIEF_BYTES
        is_short = len(deflated) < BRIEF_BYTES // 2 and ending is not None and not has_shrunk
        if not is_long and not is_short:
            return deflated, ending is not None
        has_shrunk |= is_long
        size = max(BRIEF_BYTES, int(0.9 * size * BRIEF_BYTES / len(deflated)))


def _deflate(parts: Iterable[bytes | bytearray]) -> Iterator[bytes]:
    """In pieces, none of them empty. The work is done as they are asked for."""
    deflater = zlib.compressobj(FASTEST)
    for part in parts:
        for piece in _cut(part):
            yield from _cut(deflater.compress(piece))
    yield from _cut(deflater.flush())


def _cut(data: bytes | bytearray) -> Iterator[bytes]:
    return (bytes(data[at : at + PIECE_BYTES]) for at in range(0, len(data), PIECE_BYTES))
