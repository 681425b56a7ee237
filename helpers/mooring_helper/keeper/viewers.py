"""Everyone who sees the run's output. A slow viewer is skipped ahead, never waited for."""

from __future__ import annotations

from ..base.documents import Json, encode
from . import frames
from .connection import Connection
from .journal import Journal
from .pacing import MAX_BACKLOG, PacedViewer
from .screen import Screen


class PlainViewer:
    """One that gives no receipts, so that only a full socket shows it to be slow."""

    def __init__(self, connection: Connection, screen: Screen) -> None:
        self._connection = connection
        self._screen = screen
        self._is_behind = True
        self.flush()

    def send(self, kind: int, payload: bytes) -> None:
        if self._is_behind:
            return
        if self._connection.backlog > MAX_BACKLOG:
            self._is_behind = True
            self._connection.drop_backlog()
            self._connection.on_drained = self.flush
        else:
            self._connection.send(frames.frame(kind, payload))

    def flush(self) -> None:
        """Gives the connection all that it needs to show the current screen."""
        if self._is_behind:
            self._is_behind = False
            self._connection.send(frames.replay(*self._screen.replay()))

    def close(self) -> None:
        self._is_behind = False


class Viewers:
    def __init__(self, screen: Screen, journal: Journal) -> None:
        self._screen = screen
        self._journal = journal
        self._viewers: dict[Connection, PlainViewer | PacedViewer] = {}
        journal.on_thread = lambda: self._name_thread(list(self._viewers))

    def add(self, connection: Connection, paced: bool) -> None:
        self._viewers[connection] = (PacedViewer if paced else PlainViewer)(connection, self._screen)
        self._name_thread([connection])

    def remove(self, connection: Connection) -> None:
        if connection in self._viewers:
            self._viewers.pop(connection).close()

    def show(self, data: bytes) -> None:
        self._send(frames.BYTES, data)

    def resized(self, rows: int, cols: int) -> None:
        self._send(frames.MESSAGE, encode({"event": "resized", "rows": rows, "cols": cols}))

    def dismiss_all(self, last: Json) -> list[Connection]:
        everyone = list(self._viewers)
        for connection in everyone:
            self._viewers[connection].flush()
            self.remove(connection)
            connection.finish(last)
        return everyone

    def _send(self, kind: int, payload: bytes) -> None:
        for viewer in list(self._viewers.values()):
            viewer.send(kind, payload)

    def _name_thread(self, connections: list[Connection]) -> None:
        for connection in connections:
            if self._journal.run.thread and isinstance(self._viewers[connection], PacedViewer):
                connection.send(frames.message({"event": "thread", "id": self._journal.run.thread}))
