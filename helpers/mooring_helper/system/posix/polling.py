"""`select.poll`, made of `select`."""

from __future__ import annotations

import os
import select

POLLIN, POLLOUT, POLLHUP = 0x1, 0x4, 0x10
HANG_UP_LOOK_S = 0.25


class Poll:
    def __init__(self) -> None:
        self._wanted: dict[int, int] = {}

    def register(self, fd: int, events: int) -> None:
        self._wanted[fd] = events

    def unregister(self, fd: int) -> None:
        del self._wanted[fd]

    def poll(self, timeout_ms: float | None = None) -> list[tuple[int, int]]:
        """May return early with nothing, if a socket is watched only for its peer's end."""
        wait_s = None if timeout_ms is None else timeout_ms / 1000
        watched = self._wanting(POLLHUP)
        if watched:
            wait_s = HANG_UP_LOOK_S if wait_s is None else min(wait_s, HANG_UP_LOOK_S)
        readable, writable, _ = select.select(self._wanting(POLLIN), self._wanting(POLLOUT), [], wait_s)
        ready = [(fd, POLLIN) for fd in readable] + [(fd, POLLOUT) for fd in writable]
        return ready + [(fd, POLLHUP) for fd in watched if _has_hung_up(fd)]

    def _wanting(self, event: int) -> list[int]:
        return [fd for fd, events in self._wanted.items() if events & event]


def _has_hung_up(sock: int) -> bool:
    """Unlike a read, an empty write tells a peer that has gone from one that has only stopped sending."""
    try:
        os.write(sock, b"")
    except OSError:
        return True
    return False
