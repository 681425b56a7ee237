"""Kernel locks that belong to an open file, so they end with their holder and hold across containers."""

from __future__ import annotations

import errno
import fcntl
import os
import struct

from ..base.tree import Tree

F_OFD_GETLK, F_OFD_SETLK = 36, 37  # Python names them only from 3.9.
FLOCK = struct.Struct("hhqqi0q")
WHOLE_FILE = FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)


def try_lock(tree: Tree, path: str, create: bool = True) -> int | None:
    """A descriptor that holds the file's lock until it is closed; None if another holds it."""
    fd = tree.open_fd(path, os.O_RDWR | (os.O_CREAT if create else 0))
    is_held = False
    try:
        is_held = try_lock_file(fd)
    finally:
        if not is_held:
            os.close(fd)
    return fd if is_held else None


def try_lock_file(fd: int) -> bool:
    """Locks the whole of an open file. It also keeps out, and is kept out by, the locks that SQLite takes."""
    try:
        fcntl.fcntl(fd, F_OFD_SETLK, WHOLE_FILE)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES):
            return False
        raise
    return True


def is_locked(tree: Tree, path: str) -> bool:
    """Asks without taking the lock, which would make a real taker fail."""
    try:
        fd = tree.open_fd(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    try:
        return bool(FLOCK.unpack(fcntl.fcntl(fd, F_OFD_GETLK, WHOLE_FILE))[0] != fcntl.F_UNLCK)
    finally:
        os.close(fd)
