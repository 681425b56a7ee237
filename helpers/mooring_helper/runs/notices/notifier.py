"""The process that watches runs and posts their notices. It ends with the last of them."""

from __future__ import annotations

import os
import resource
import select
import socket
import sys
import time
from contextlib import suppress

from ...base.documents import Json, parse_object
from ...base.errors import Refusal
from ...base.state import state_path
from ...base.tree import Tree
from ...keeper import frames
from ...places.place import find_place
from ...system import sockets
from .handover import ANSWER_WAIT_S, new_socket_path
from .outbox import Outbox
from .watch import Watch
from .wording import describe

PAUSE_S = 0.5


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold the address.
    notifier = Notifier()
    notifier.add((parse_object(sys.stdin.buffer.read()) or {})["watch"])
    os.makedirs(state_path("notices"), 0o700, exist_ok=True)
    path = new_socket_path()
    server = sockets.listen(Tree(), path)
    if os.fork():
        os._exit(0)
    try:
        notifier.serve(server)
    finally:
        server.close()
        with suppress(OSError):
            os.unlink(path)


class Notifier:
    def __init__(self) -> None:
        self._watches: dict[str, tuple[Watch, Json]] = {}
        self._outboxes: dict[str, Outbox] = {}

    def add(self, wanted: Json) -> None:
        self._watches[wanted["run"]] = (Watch(find_place(wanted["sandbox"]), wanted["run"]), wanted["receiver"])

    def serve(self, server: socket.socket) -> None:
        while self._watches or any(outbox.is_busy for outbox in self._outboxes.values()):
            if select.select([server], [], [], PAUSE_S)[0]:
                with suppress(OSError, Refusal):
                    self._answer(server)
            for run_id in list(self._watches):
                self._look(run_id)

    def _answer(self, server: socket.socket) -> None:
        with server.accept()[0] as sock:
            sock.settimeout(ANSWER_WAIT_S)
            request = frames.receive_message(sock)
            # The answer comes first. If it fails, the helper has given up and turned to another notifier.
            sock.sendall(frames.message({"v": 1, "runs": list(self._watches)}))
        if "watch" in request:
            self.add(request["watch"])

    def _look(self, run_id: str) -> None:
        watch, receiver = self._watches[run_id]
        # A sandbox can put anything in its files, which must not cost the other runs their notices.
        with suppress(Exception):
            event = watch.look(time.monotonic())
            if event:
                outbox = self._outboxes.setdefault(receiver["url"], Outbox(receiver["url"]))
                outbox.send(describe(event, receiver["host"], watch.place))
        if watch.is_over:
            del self._watches[run_id]
