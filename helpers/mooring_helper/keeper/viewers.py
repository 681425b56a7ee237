"""Everyone who sees the run's output. A slow viewer is skipped ahead, never waited for."""

from __future__ import annotations

from ..base.documents import Json
from . import frames
from .connection import Connection
from .screen import Screen

MAX_BACKLOG = 2 << 20


class Viewers:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._live: set[Connection] = set()
        self._behind: set[Connection] = set()

    def add(self, connection: Connection) -> None:
        self._live.add(connection)
        connection.send(self.replay())

    def remove(self, connection: Connection) -> None:
        self._live.discard(connection)
        self._behind.discard(connection)

    def replay(self) -> bytes:
        return frames.replay(*self._screen.replay())

    def show(self, data: bytes) -> None:
        self._send(frames.frame(frames.BYTES, data))

    def resized(self, rows: int, cols: int) -> None:
        self._send(frames.message({"event": "resized", "rows": rows, "cols": cols}))

    def dismiss_all(self, last: Json) -> list[Connection]:
        everyone = [*self._live, *self._behind]
        for connection in list(self._behind):
            self._catch_up(connection)
        for connection in everyone:
            self.remove(connection)
            connection.finish(last)
        return everyone

    def _send(self, frame: bytes) -> None:
        for connection in list(self._live):
            if connection.backlog > MAX_BACKLOG:
                self._skip(connection)
            else:
                connection.send(frame)

    def _skip(self, connection: Connection) -> None:
        self._live.remove(connection)
        self._behind.add(connection)
        connection.drop_backlog()
        connection.on_drained = lambda: self._catch_up(connection)

    def _catch_up(self, connection: Connection) -> None:
        if connection in self._behind:
            self._behind.remove(connection)
            self.add(connection)
