"""Access to the files of one place, by the paths that a harness running there sees.

Stores and run folders are reached only through a `Tree`, so that a sandbox's tree can keep every access inside
its folder.
"""

from __future__ import annotations

import errno
import os
import stat
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO, Iterator

if TYPE_CHECKING:
    import sqlite3

DATABASE_WAIT_S = 5.0


class Tree:
    """The host's own files. Links are followed, as the harness would follow them."""

    follows_links = True
    in_sandbox = False  # Then no process outside the sandbox's own container writes these files.

    def open_folder(self, path: str, create: bool = False) -> int:
        """A descriptor of the folder, for the `dir_fd` of other calls. The caller closes it."""
        if create:
            os.makedirs(path, 0o700, exist_ok=True)
        return os.open(path, os.O_RDONLY | os.O_DIRECTORY)

    def real_path(self, path: str) -> str:
        """The one spelling of a path that has several."""
        return os.path.realpath(path)

    @contextmanager
    def folder(self, path: str, create: bool = False) -> Iterator[int]:
        fd = self.open_folder(path, create)
        try:
            yield fd
        finally:
            os.close(fd)

    def open_fd(self, path: str, flags: int = os.O_RDONLY) -> int:
        """Opens a regular file. A FIFO or a device raises OSError at once instead of hanging."""
        flags |= os.O_NONBLOCK | os.O_NOCTTY | (0 if self.follows_links else os.O_NOFOLLOW)
        if self.follows_links and not flags & os.O_CREAT:
            fd = os.open(path, flags)
        else:
            with self.folder(os.path.dirname(path), create=bool(flags & os.O_CREAT)) as parent:
                fd = os.open(os.path.basename(path), flags, 0o600, dir_fd=parent)
        if not stat.S_ISREG(os.fstat(fd).st_mode):
            os.close(fd)
            raise OSError(errno.EINVAL, "Not a regular file", path)
        return fd

    def open(self, path: str) -> BinaryIO:
        return os.fdopen(self.open_fd(path), "rb")

    def read(self, path: str, limit: int) -> bytes:
        """At most the first `limit` bytes."""
        with self.open(path) as file:
            return file.read(limit)

    def stat(self, path: str) -> os.stat_result | None:
        try:
            with self.folder(os.path.dirname(path)) as parent:
                return os.stat(os.path.basename(path), dir_fd=parent, follow_symlinks=self.follows_links)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def scan(self, path: str, prefix: str = "") -> dict[str, os.stat_result]:
        """A folder's entries by name. A missing folder has none; one that cannot be read raises OSError."""
        try:
            fd = self.open_folder(path)
        except (FileNotFoundError, NotADirectoryError):
            return {}
        entries = {}
        try:
            names = os.listdir(fd)
            if prefix:
                names = [name for name in names if name.startswith(prefix)]
            for name in names:
                try:
                    entries[name] = os.stat(name, dir_fd=fd, follow_symlinks=self.follows_links)
                except OSError:
                    continue  # Removed since the listing, or a link that leads nowhere.
        finally:
            os.close(fd)
        return entries

    def has_log(self, database: str) -> bool:
        """Whether a database's write-ahead log may hold rows.

        A process that exits while it closes a database, as Codex often does, leaves an empty log with no index.
        """
        log = self.stat(database + "-wal")
        return log is not None and (log.st_size > 0 or self.stat(database + "-shm") is not None)

    @contextmanager
    def database(self, path: str, write: bool = False) -> Iterator[sqlite3.Connection]:
        """An existing SQLite database, in autocommit mode. Reading leaves no new file beside it."""
        import sqlite3
        from urllib.parse import quote

        # Not by opening it: closing any descriptor of a database drops this process's locks on it.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", path)
        # With no log there are no rows to miss, and `mode=ro` would create the log and its index.
        quiet = not self.has_log(path) and self.stat(path + "-journal") is None
        mode = "mode=rw" if write else "immutable=1" if quiet else "mode=ro"
        uri = f"file:{quote(os.fsencode(path))}?{mode}"
        connection = sqlite3.connect(uri, uri=True, timeout=DATABASE_WAIT_S, isolation_level=None)
        try:
            yield connection
        finally:
            connection.close()
