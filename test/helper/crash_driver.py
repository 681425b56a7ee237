"""Runs the helper's methods in forked processes that fail at the Nth call that changes a disk.

The product has no hook for this: the calls of `os` and `sqlite3` are wrapped from outside.
"""

from __future__ import annotations

import errno
import mmap
import os
import pickle
import signal
import sqlite3
from typing import Any, Callable
from unittest.mock import patch

CHANGING = ("mkdir", "rmdir", "unlink", "rename", "replace", "symlink", "pwrite", "ftruncate", "utime", "fsync", "open")
NEEDING_ROOM = ("mkdir", "symlink", "pwrite", "open", "fsync", "COMMIT")
STATEMENTS = ("INSERT", "DELETE", "UPDATE", "COMMIT")


class Killed(Exception):
    pass


class Fault:
    """Counts steps across processes. At step `at` the process dies, or the disk is full from then on."""

    def __init__(self, at: int = 0, full_disk: bool = False, passed_over: tuple[str, ...] = ()) -> None:
        self.at = at
        self.passed_over = passed_over
        self.full_disk = full_disk
        self._steps = mmap.mmap(-1, 4)
        self._last = ""

    @property
    def steps(self) -> int:
        return int.from_bytes(self._steps[:], "big")

    @property
    def struck(self) -> bool:
        return 0 < self.at <= self.steps

    def step(self, call: str) -> None:
        # A second sync finds the disk as the first did. The first also follows each `renameat2`, which is not wrapped.
        repeated, self._last = call == self._last == "fsync", call
        if repeated or call in self.passed_over or (self.full_disk and call not in NEEDING_ROOM):
            return
        self._steps[:] = (self.steps + 1).to_bytes(4, "big")
        if self.full_disk and self.struck:
            if call == "COMMIT":
                raise sqlite3.OperationalError("database or disk is full")
            raise OSError(errno.ENOSPC, "No space left on device")
        if self.steps == self.at:
            os.kill(os.getpid(), signal.SIGKILL)


_fault = Fault()


def step(call: str) -> None:
    """Counts a step that is no call of `os` or `sqlite3`."""
    if _fault.at:
        _fault.step(call)


def in_helper(home: str, work: Callable[[], Any], fault: Fault | None = None) -> Any:
    """What `work` returns with that home. Given a fault it gets a process of its own, whose death raises Killed."""
    global _fault
    if fault is None:
        with patch.dict(os.environ, HOME=home):
            return work()
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.environ["HOME"], _fault = home, fault
            try:
                outcome = (True, work())
            except Exception as error:
                outcome = (
                    False,
                    Killed() if isinstance(error, Killed) else Failed(getattr(error, "code", ""), repr(error)),
                )
            with open(writing, "wb") as pipe:
                pickle.dump(outcome, pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        raw = pipe.read()
    if os.WIFSIGNALED(os.waitpid(pid, 0)[1]):
        raise Killed
    succeeded, value = pickle.loads(raw)
    if not succeeded:
        raise value
    return value


class Failed(Exception):
    """A refusal's code, or none, and the error."""


def _wrap(name: str) -> None:
    real = getattr(os, name)

    def counted(*args: Any, **options: Any) -> Any:
        if _fault.at and _changes(name, args, options):
            _fault.step(name)
        return real(*args, **options)

    setattr(os, name, counted)


def _changes(name: str, args: Any, options: Any) -> bool:
    if name not in ("open", "mkdir"):
        return True
    creates = name == "mkdir" or args[1] & os.O_CREAT
    return bool(creates) and not os.access(args[0], os.F_OK, dir_fd=options.get("dir_fd"))


class _Connection(sqlite3.Connection):
    def execute(self, sql: str, *values: Any) -> sqlite3.Cursor:
        if _fault.at and sql.startswith(STATEMENTS):
            _fault.step(sql[:6])
        return super().execute(sql, *values)


for _name in CHANGING:
    _wrap(_name)
_connect = sqlite3.connect
sqlite3.connect = lambda *args, **options: _connect(*args, **options, factory=_Connection)
