"""Answers the requests that arrive on the keeper's socket."""

from __future__ import annotations

import socket
from typing import Callable

from ..base.documents import Json
from . import frames
from .connection import Connection
from .control import Control
from .journal import Journal
from .loop import Loop
from .screen import Screen
from .ssh_agent import SshAgent
from .terminal import Terminal
from .viewers import Viewers

# Node notices a size change only if it lasts; an unchanged size redraws nothing.
JIGGLE_S, LONGEST_JIGGLE_S = 0.05, 3.0
MAX_ROWS, MAX_COLS = 1000, 2000


class Requests:
    def __init__(
        self, loop: Loop, server: socket.socket, terminal: Terminal, journal: Journal, agent: SshAgent, size: Json
    ) -> None:
        self.on_stop: Callable[[Json], None] = lambda _: None
        self.on_prompt: Callable[[], bool] = lambda: False
        self.on_question: Callable[[Connection, Json], None] = lambda _, __: None
        self.control = Control(loop, terminal, journal)
        self._size = _read_size(size) or (24, 80)
        self.screen = Screen(*self._size)
        self.viewers = Viewers(self.screen, journal)
        self._loop = loop
        self._server = server
        self._terminal = terminal
        self._journal = journal
        self._has_output = self._awaits_redraw = self._is_widened = False
        self._agent = agent
        self.control.on_dismissed = self._forget
        terminal.set_size(*self._size)
        server.setblocking(False)
        loop.readers[server.fileno()] = self._accept

    def show(self, data: bytes) -> None:
        self._has_output = True
        if self._awaits_redraw:
            self._loop.after(JIGGLE_S, self._restore_size)
        answers = self.screen.feed(data, self.control.connection is None)
        self.viewers.show(data)
        # A program that only asks and never reads must not fill the keeper's memory with answers.
        if answers and len(self._terminal.pending) < 1 << 16:
            self._terminal.type(answers)

    def redraw(self) -> None:
        """Has the harness draw its whole screen again.

        OpenCode looks at the size only some time after a change, and would miss one that was undone by then. So
        while no window decides the size, it changes for good: a column wider, and back the next time.
        """
        if self.control.connection:
            self._jiggle(is_patient=True)
        else:
            rows, cols = self._size
            widens = not self._is_widened and cols < MAX_COLS
            self._resize((rows, cols + 1 if widens else cols - 1), is_widened=widens)

    def close(self) -> None:
        del self._loop.readers[self._server.fileno()]
        self._server.close()

    def _accept(self) -> None:
        try:
            connection = Connection(self._loop, self._server.accept()[0])
        except OSError:
            return
        connection.on_message = lambda request: self._answer(connection, request)
        connection.on_closed = lambda: self._closed(connection)

    def _forget(self, connection: Connection) -> None:
        self.viewers.remove(connection)
        self._agent.give_back(connection)

    def _closed(self, connection: Connection) -> None:
        self._forget(connection)
        self.control.left(connection)

    def _answer(self, connection: Connection, request: Json) -> None:
        op, run = request.get("op"), self._journal.run
        client = request["client"] if isinstance(request.get("client"), dict) else {}
        if op == "status":
            status = {"phase": run.phase, "mode": run.mode, "activity": run.activity or None}
            connection.finish(
                {"v": frames.VERSION, **status, "epoch": self.control.epoch, "controller": self.control.holder()}
            )
        elif op == "stop":
            self.on_stop(client)
            connection.finish({"kind": "stopping"})
        elif op == "prompt":
            connection.finish({"accepted": request.get("thread") == run.thread and self.on_prompt(), "checks": True})
        elif op in ("question", "answer"):
            self.on_question(connection, request)
        elif op == "watch":
            self._admit(connection, request, {"kind": "watching"})
        elif op not in ("attach", "rejoin", "take"):
            connection.finish({"kind": "unknown", "reason": "its keeper is too old for this request"})
        elif run.mode in ("headless", "gate"):
            connection.finish({"kind": "no_keyboard", "mode": run.mode})
        elif op == "take":
            key, hold = str(request.get("key")), request.get("hold") is True
            connection.finish(self.control.take(client, key, hold, request.get("ifEpoch")))
        else:
            self._attach(connection, client, request)

    def _attach(self, connection: Connection, client: Json, request: Json) -> None:
        rejoining = request["op"] == "rejoin"
        reply = self.control.rejoin(client, request.get("epoch")) if rejoining else self.control.acquire(client)
        if reply["kind"] != "granted":
            connection.finish(reply)
            return
        self.control.bind(connection, "connect" if rejoining else "attach")
        self._agent.borrow(connection, request.get("agent"))
        self._admit(connection, request, reply)
        connection.on_message = self._from_controller
        size = _read_size(request) or self._size
        if size == self._size and self._has_output:
            self._jiggle()
        else:
            self._resize(size)

    def _admit(self, connection: Connection, request: Json, reply: Json) -> None:
        """From here on a viewer's messages and bytes are ignored, unless it is given control."""
        connection.on_message = lambda _: None
        connection.send(frames.message(reply))
        self.viewers.add(connection, paced=request.get("paced") is True)

    def _from_controller(self, request: Json) -> None:
        self.control.beat()
        size = _read_size(request)
        if request.get("op") == "resize" and size:
            self._resize(size)

    def _jiggle(self, is_patient: bool = False) -> None:
        """Changes the size for a moment, or with `is_patient` until the harness draws."""
        self._awaits_redraw = is_patient
        self._terminal.set_size(self._size[0], self._size[1] - 1 or 2)
        self._loop.after(LONGEST_JIGGLE_S if is_patient else JIGGLE_S, self._restore_size)

    def _resize(self, size: tuple[int, int], is_widened: bool = False) -> None:
        self._size, self._is_widened = size, is_widened
        self.screen.resize(*size)
        self.viewers.resized(*size)
        self._restore_size()

    def _restore_size(self) -> None:
        self._awaits_redraw = False
        self._terminal.set_size(*self._size)


def _read_size(request: Json) -> tuple[int, int] | None:
    rows, cols = request.get("rows"), request.get("cols")
    if isinstance(rows, int) and isinstance(cols, int) and rows > 0 and cols > 0:
        return min(rows, MAX_ROWS), min(cols, MAX_COLS)
    return None
