"""Syncing, and small documents that are replaced whole or not at all."""

from __future__ import annotations

import fcntl
import os
from contextlib import contextmanager, suppress
from typing import Callable, Iterator, Mapping

from .documents import Json, encode, parse_object
from .tree import Tree
from .workers import Workers, do_each

MAX_DOCUMENT = 4 << 20
MAX_PENDING_SYNCS = 96  # Each holds a descriptor.

Sync = Callable[[int], None]


def sync_to_disk(fd: int) -> None:
    os.fsync(fd)
    # A Mac's fsync leaves the data in the drive's own cache. Not every filesystem there takes the stronger call.
    if hasattr(fcntl, "F_FULLFSYNC"):
        with suppress(OSError):
            fcntl.fcntl(fd, fcntl.F_FULLFSYNC)


@contextmanager
def syncing_together() -> Iterator[Sync]:
    """Stands in for `sync_to_disk`, whose promise is then kept by the end of the block, and in no particular order.

    A folder that changed many times is synced once, and syncs that wait side by side share the disk's flushes.
    """
    pending: dict[tuple[int, int], int] = {}
    failures: list[OSError] = []  # Kept for the end, since one concerns every caller and not the last.

    def sync_and_close(fd: int) -> None:
        try:
            sync_to_disk(fd)
        except OSError as error:
            failures.append(error)
        finally:
            os.close(fd)

    def flush() -> None:
        fds = list(pending.values())
        pending.clear()
        workers.do_each(sync_and_close, fds)

    def sync(fd: int) -> None:
        found = os.fstat(fd)
        if (found.st_dev, found.st_ino) not in pending:
            pending[found.st_dev, found.st_ino] = os.dup(fd)
        if len(pending) >= MAX_PENDING_SYNCS:
            flush()

    with Workers() as workers:
        try:
            yield sync
        finally:
            flush()
    if failures:
        raise failures[0]


def put_in_place(drafts: Mapping[str, str]) -> None:
    """Gives each draft, a file of Mooring's own, the path that it maps to. None gets it before all are on disk."""
    with syncing_together() as sync:
        for draft in drafts:
            with open(draft, "rb", buffering=0) as file:
                sync(file.fileno())
    do_each(lambda draft: os.rename(draft, drafts[draft]), list(drafts))
    with syncing_together() as sync:
        for folder in dict.fromkeys(map(os.path.dirname, drafts.values())):
            with Tree().folder(folder) as fd:
                sync(fd)


def read_document(tree: Tree, path: str) -> Json | None:
    """None if there is no such file. One that holds no JSON object reads as empty."""
    try:
        return parse_object(tree.read(path, MAX_DOCUMENT)) or {}
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_document(tree: Tree, path: str, document: Json, sync: bool = True, create: bool = True) -> None:
    """`create` makes missing folders; `sync` makes the document outlast a power cut."""
    draft = f".draft-{os.urandom(6).hex()}"
    with tree.folder(os.path.dirname(path), create) as folder:
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
                file.write(encode(document))
                file.flush()
                if sync:
                    sync_to_disk(file.fileno())
            os.rename(draft, os.path.basename(path), src_dir_fd=folder, dst_dir_fd=folder)
        except OSError:
            with suppress(OSError):
                os.unlink(draft, dir_fd=folder)
            raise
        if sync:
            sync_to_disk(folder)
