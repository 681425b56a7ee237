"""Kernel locks that belong to an open file, so they end with their holder."""

from __future__ import annotations

import os

from ..base.tree import Tree
from . import ON_MAC

if ON_MAC:
    from .posix.locks import is_taken, take, take_from_sqlite
else:
    from .linux.locks import is_taken, take, take_from_sqlite


def try_lock(tree: Tree, path: str, create: bool = True) -> int | None:
    """A descriptor that holds the file's lock until it is closed; None if another holds it."""
    fd = tree.open_fd(path, os.O_RDWR | (os.O_CREAT if create else 0))
    is_held = False
    try:
        is_held = take(fd)
    finally:
        if not is_held:
            os.close(fd)
    return fd if is_held else None


def try_lock_file(fd: int) -> bool:
    """Locks the whole of an open file. It also keeps out, and is kept out by, the locks that SQLite takes."""
    return take_from_sqlite(fd)


def is_locked(tree: Tree, path: str) -> bool:
    """Asks in a way that makes no real taker fail."""
    try:
        fd = tree.open_fd(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    try:
        return is_taken(fd)
    finally:
        os.close(fd)
