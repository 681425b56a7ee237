"""Learns whether a harness has taken a prompt on which Enter is pressed."""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress

from ..base.errors import Refusal
from ..base.state import now_ms
from ..stores.base import Store
from ..stores.screens import ScreenReader, is_command
from ..stores.transcript import Cursor
from ..system import calls
from .input_box import Steps, wait
from .threads import Threads

ARRIVE_S, COMMAND_S = 30.0, 10.0
START_S, COMMAND_START_S = 10.0, 0.5
NOT_YET, ARRIVED, ANSWERED = b"0", b"1", b"2"
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.02, 0.5
MAX_DESCRIPTOR = 4096


class Receipt:
    """Made just before the Enter. A child reads the transcript, which can take seconds and many megabytes."""

    def __init__(self, threads: Threads, reader: ScreenReader, typed: str) -> None:
        self.opened_dialog = False
        self._threads = threads
        self._is_command = is_command(typed)
        self._leaves_thread = typed.partition(" ")[0] in reader.new_thread_commands
        self._before = (threads.current, threads.changed_ms())
        self._has_worked = False
        self._news = NOT_YET
        self._pipe = _start_reader(threads.store, threads.current, typed)

    def arrival(self) -> Steps[bool]:
        """True once the transcript holds the prompt. A slash command may leave no more than its effect."""
        limit_s = COMMAND_S if self._is_command and not self._leaves_thread else ARRIVE_S
        while (yield from wait(lambda: self._has_arrived() or self._is_busy(), limit_s)):
            if self._has_arrived():
                return True
            yield  # A hook, or a server that is still starting, can hold a prompt back for any length of time.
        return False

    def start_of_turn(self) -> Steps[bool]:
        """A harness may save a prompt before it calls itself busy."""
        limit_s = COMMAND_START_S if self._is_command else START_S
        return wait(lambda: self._is_busy() or self._has_worked or self._read() == ANSWERED, limit_s)

    def close(self) -> None:
        """The child ends at its next write."""
        os.close(self._pipe)

    def _is_busy(self) -> bool:
        self._has_worked |= self._threads.activity == "working"
        return self._threads.activity in ("working", "waiting")

    def _has_arrived(self) -> bool:
        if self._leaves_thread:
            # On any earlier sign, the old thread's next prompt could be typed into the new one.
            return self._threads.current != self._before[0]
        if self._read() != NOT_YET or not self._is_command:
            return self._news != NOT_YET
        if self._has_worked or self._before != (self._threads.current, self._threads.changed_ms()):
            return True
        self.opened_dialog = self._threads.activity == "waiting"
        return self.opened_dialog

    def _read(self) -> bytes:
        with suppress(BlockingIOError):
            self._news = max(self._news, os.read(self._pipe, 1 << 16)[-1:])
        return self._news


def _start_reader(store: Store, thread: str, text: str) -> int:
    """Gives the pipe on which the child reports, again and again, how far the prompt has come."""
    since_ms = now_ms()
    read_end, write_end = os.pipe()
    if os.fork() == 0:
        try:
            _leave_keeper(write_end)
            _watch(store, thread, text, since_ms)
        finally:
            os._exit(0)
    os.close(write_end)
    os.set_blocking(read_end, False)
    return read_end


def _leave_keeper(pipe: int) -> None:
    """The keeper's locks and sockets must end with the keeper."""
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    calls.end_with_parent()
    os.dup2(pipe, 1)
    os.closerange(3, MAX_DESCRIPTOR)


def _watch(store: Store, thread: str, text: str, since_ms: int) -> None:
    from ..stores.turns import Turn

    turn, cursor, stamp, pause_s = Turn(text, since_ms), None, None, FIRST_PAUSE_S
    while True:
        with suppress(OSError, Refusal):
            sighting = store.sight(thread)
            # A stamp may have a coarse clock, so one that stays the same is not trusted for long.
            if sighting and (sighting.stamp != stamp or pause_s == LONGEST_PAUSE_S):
                last = turn.follow(store.read(thread, sighting, cursor))
                cursor, stamp = last.value if isinstance(last, Cursor) else None, sighting.stamp
        os.write(1, NOT_YET if turn.last is None else ANSWERED if turn.last.kind == "message" else ARRIVED)
        time.sleep(pause_s)
        pause_s = min(LONGEST_PAUSE_S, pause_s * 1.2)
