"""Locks by `flock`, which cannot be asked about without being taken. So one who only asks takes a shared lock."""

from __future__ import annotations

import errno
import fcntl
import time

ASKER_WAIT_S = 5.0


def take(fd: int) -> bool:
    """Waits out those who only ask. One that is frozen while it asks counts as a holder."""
    deadline = time.monotonic() + ASKER_WAIT_S
    while not _try(fd, fcntl.LOCK_EX):
        if is_taken(fd) or time.monotonic() > deadline:
            return False
        time.sleep(0.001)
    return True


def is_taken(fd: int) -> bool:
    if not _try(fd, fcntl.LOCK_SH):
        return True
    fcntl.flock(fd, fcntl.LOCK_UN)
    return False


def take_from_sqlite(fd: int) -> bool:
    """This kind of lock ends when the process closes any descriptor of the file."""
    try:
        fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES):
            return False
        raise
    return True


def _try(fd: int, mode: int) -> bool:
    try:
        fcntl.flock(fd, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
