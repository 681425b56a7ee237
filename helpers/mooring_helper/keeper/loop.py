"""A small event loop. With nothing to do it sleeps without a timeout; asyncio would double the keeper's memory."""

from __future__ import annotations

import time
from typing import Callable

from ..system.polling import POLLIN, POLLOUT, Poll

Callback = Callable[[], None]
MAX_WAIT_S = 86_400.0  # `poll` takes at most 24 days.


class Loop:
    def __init__(self) -> None:
        self.readers: dict[int, Callback] = {}
        self.writers: dict[int, Callback] = {}
        self._timers: dict[Callback, float] = {}

    def after(self, delay_s: float, callback: Callback) -> None:
        """Schedules a callback, unless it is already due sooner."""
        due = time.monotonic() + delay_s
        self._timers[callback] = min(due, self._timers.get(callback, due))

    def cancel(self, callback: Callback) -> None:
        self._timers.pop(callback, None)

    def run_until(self, done: Callable[[], object], limit_s: float | None = None) -> None:
        deadline = None if limit_s is None else time.monotonic() + limit_s
        while not done() and (deadline is None or time.monotonic() < deadline):
            self._turn(deadline)

    def run_for(self, seconds: float) -> None:
        self.run_until(lambda: False, seconds)

    def _turn(self, deadline: float | None) -> None:
        poll = Poll()
        for fd in {*self.readers, *self.writers}:
            poll.register(fd, (fd in self.readers and POLLIN) | (fd in self.writers and POLLOUT))
        dues = [*self._timers.values(), *([] if deadline is None else [deadline])]
        wait_s = min(MAX_WAIT_S, max(0.0, min(dues) - time.monotonic())) if dues else None
        for fd, events in poll.poll(None if wait_s is None else wait_s * 1000):
            if events & ~POLLOUT and fd in self.readers:
                self.readers[fd]()
            if events & ~POLLIN and fd in self.writers:
                self.writers[fd]()
        now = time.monotonic()
        for callback in list(self._timers):
            if self._timers.get(callback, now + 1) <= now:
                del self._timers[callback]
                callback()
