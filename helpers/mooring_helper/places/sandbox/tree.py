"""A sandbox's files, reached without ever leaving its folder."""

from __future__ import annotations

import errno
import os
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Iterator

from ...base.tree import Tree
from .folder import WRITABLE, Folder

if TYPE_CHECKING:
    import sqlite3

OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class ConfinedTree(Tree):
    """Only the three writable mounts exist, and a link is never followed, wherever it leads."""

    follows_links = False
    in_sandbox = True

    def __init__(self, sandbox: Folder) -> None:
        self.sandbox = sandbox

    def open_folder(self, path: str, create: bool = False) -> int:
        mount, names = self._split(path)
        fd = os.open(self.sandbox.path(mount), OPEN_FOLDER)
        # Each step starts from the descriptor of the last, so a swap in between cannot redirect it.
        for name in names:
            try:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(name, 0o700, dir_fd=fd)
                inner = os.open(name, OPEN_FOLDER, dir_fd=fd)
            except OSError as error:
                raise OSError(error.errno, error.strerror, path) from None
            finally:
                os.close(fd)
            fd = inner
        return fd

    def real_path(self, path: str) -> str:
        return os.path.normpath(path)

    def stat(self, path: str) -> os.stat_result | None:
        path = self.real_path(path)
        return os.stat(self.sandbox.path(WRITABLE[path])) if path in WRITABLE else super().stat(path)

    @contextmanager
    def database(self, path: str, write: bool = False) -> Iterator[sqlite3.Connection]:
        from .database import open_pinned

        with open_pinned(self, self.real_path(path), self.sandbox.path("scratch"), write) as connection:
            yield connection

    def _split(self, path: str) -> tuple[str, list[str]]:
        normal = self.real_path(path)
        for inner, mount in WRITABLE.items():
            if (normal == inner or normal.startswith(f"{inner}/")) and "\0" not in normal:
                return mount, normal[len(inner) :].split("/")[1:]
        raise FileNotFoundError(errno.ENOENT, "Not in the sandbox's folder", path)
