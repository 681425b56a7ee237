"""Open-file-description locks, which hold across containers and can be asked about."""

from __future__ import annotations

import errno
import fcntl
import os
import struct

F_OFD_GETLK, F_OFD_SETLK = 36, 37  # Python names them only from 3.9.
FLOCK = struct.Struct("hhqqi0q")
WHOLE_FILE = FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)


def take(fd: int) -> bool:
    try:
        fcntl.fcntl(fd, F_OFD_SETLK, WHOLE_FILE)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES):
            return False
        raise
    return True


def is_taken(fd: int) -> bool:
    return bool(FLOCK.unpack(fcntl.fcntl(fd, F_OFD_GETLK, WHOLE_FILE))[0] != fcntl.F_UNLCK)


take_from_sqlite = take  # These locks and SQLite's keep each other out.
