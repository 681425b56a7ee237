"""The client's stream, for a side that holds leases while it waits. A stalled client must not keep them."""

from __future__ import annotations

import os
import socket
from contextlib import suppress

from ..base.errors import Obstacle, Refusal
from ..plans.records import TrashEntry
from ..plans.recovery import CANCEL

LOOK_EVERY_S = 0.2


def superseded() -> Refusal:
    return Obstacle("held", "another command has taken its move over", {"kind": "find_thread"})


class MoveStream:
    def __init__(self, sock: socket.socket, entry: TrashEntry) -> None:
        sock.settimeout(LOOK_EVERY_S)
        self._sock = sock
        self._cancel = f"{entry.folder}/{CANCEL}"

    def send(self, chunk: bytes) -> None:
        rest = memoryview(chunk)
        while rest:
            self._check()
            with suppress(socket.timeout):
                rest = rest[self._sock.send(rest) :]

    def receive(self, limit: int) -> bytes:
        """At least one byte."""
        while True:
            self._check()
            with suppress(socket.timeout):
                chunk = self._sock.recv(limit)
                if not chunk:
                    raise Refusal("failed", "The move was broken off.")
                return chunk

    def _check(self) -> None:
        if os.path.exists(self._cancel):
            raise superseded()
