"""Opening a SQLite database that a sandbox controls.

SQLite opens its files by name, some of them long after the connection was made, and deletes a file that a rollback
journal names. So it never gets a name in the sandbox's folder. The database, its log and the log's index are
hard-linked into a private folder: the names cannot be swapped, while the locks are still shared with the harness.
"""

from __future__ import annotations

import errno
import fcntl
import itertools
import os
import shutil
import sqlite3
import stat
import struct
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Iterator
from urllib.parse import quote

from ...base.errors import Refusal
from ...base.tree import DATABASE_WAIT_S, Tree

F_OFD_SETLK = 37
SHARED_RANGE = (0x40000002, 510)  # The bytes that a reader locks in every SQLite file.
STEPS_PER_CHECK = 100_000
MAX_CHECKS = 1000  # Ends a view that never would, after a few seconds.
MAX_VALUE = 256 << 20


@contextmanager
def open_pinned(tree: Tree, path: str, scratch: str, write: bool) -> Iterator[sqlite3.Connection]:
    os.makedirs(scratch, 0o700, exist_ok=True)
    name = os.path.basename(path)
    with ExitStack() as stack:
        folder = stack.enter_context(tree.folder(os.path.dirname(path)))
        private = tempfile.mkdtemp(dir=scratch)
        stack.callback(shutil.rmtree, private, ignore_errors=True)
        pinned = f"{private}/database"
        _pin(folder, name, pinned)
        journal = tree.stat(f"{path}-journal")
        if write and journal and journal.st_size:
            raise Refusal("store_busy", f"{path} is in the middle of a transaction.", {"kind": "retry"})
        file = stack.enter_context(open(pinned, "rb", buffering=0))
        if write and file.read(20)[18:] != b"\2\2":
            # A rollback journal in the private folder would be out of the harness's reach after a crash.
            with closing(_connect(pinned, "mode=rw")) as converter:
                converter.execute("PRAGMA journal_mode=WAL")
        _lock_as_reader(file.fileno(), path)
        mode = "immutable=1"
        if write or tree.has_log(path):
            mode = "mode=rw" if write else "mode=ro"
            for suffix in ("-wal", "-shm"):
                with suppress(FileExistsError):
                    os.close(os.open(name + suffix, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder))
                _pin(folder, name + suffix, pinned + suffix)
        yield stack.enter_context(closing(_connect(pinned, mode)))


def _pin(folder: int, name: str, pinned: str) -> None:
    os.link(name, pinned, src_dir_fd=folder, follow_symlinks=False)
    if not stat.S_ISREG(os.lstat(pinned).st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", name)


def _lock_as_reader(fd: int, path: str) -> None:
    """While this is held, no connection can be the last one, which would unlink the log that is about to be pinned."""
    request = struct.pack("hhqqi4x", fcntl.F_RDLCK, os.SEEK_SET, *SHARED_RANGE, 0)
    deadline = time.monotonic() + DATABASE_WAIT_S
    while True:
        try:
            fcntl.fcntl(fd, F_OFD_SETLK, request)
            return
        except (BlockingIOError, PermissionError):
            if time.monotonic() >= deadline:
                raise sqlite3.OperationalError(f"database is locked: {path}") from None
            time.sleep(0.02)


def _connect(pinned: str, mode: str) -> sqlite3.Connection:
    uri = f"file:{quote(os.fsencode(pinned))}?{mode}"
    connection = sqlite3.connect(uri, uri=True, timeout=DATABASE_WAIT_S, isolation_level=None)
    checks = itertools.count()
    connection.set_progress_handler(lambda: next(checks) > MAX_CHECKS, STEPS_PER_CHECK)
    if hasattr(connection, "setlimit"):
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE)
    return connection
