"""Codex's writer locks: a `flock` on `<id>.lock`, taken and dropped only under one on `.coordination.lock`."""

from __future__ import annotations

import fcntl
import os
import time
from contextlib import ExitStack, contextmanager, suppress
from typing import ContextManager, Iterator

from ...base.errors import CannotTell, Refusal
from ..base import Store
from ..values import UUID

COORDINATION = ".coordination.lock"
COORDINATION_WAIT_S = 3.0
_ours: set[tuple[int, int]] = set()  # Held by this process, which is no writer.


def folder(store: Store) -> str:
    return f"{store.path}/thread-writer-locks"


def held(store: Store) -> dict[str, os.stat_result]:
    """The lock file of each thread that has a writer. A killed writer leaves its file, so the lock is what counts."""
    files = store.tree.scan(folder(store))
    threads = [name[:-5] for name in files if name.endswith(".lock") and UUID.fullmatch(name[:-5])]
    if not threads:
        return {}
    found = {}
    # Testing a lock takes it for a moment, which outside the coordination lock would turn a real writer away.
    with _looking(store):
        for thread in threads:
            with suppress(FileNotFoundError), store.tree.open(f"{folder(store)}/{thread}.lock") as file:
                status = os.fstat(file.fileno())
                if (status.st_dev, status.st_ino) not in _ours and not _try(file.fileno(), fcntl.LOCK_SH):
                    found[thread] = status
    return found


@contextmanager
def holding(store: Store, threads: list[str]) -> Iterator[None]:
    with ExitStack() as locks:
        for thread in filter(UUID.fullmatch, threads):
            locks.enter_context(_holding_one(store, thread))
        yield


@contextmanager
def _holding_one(store: Store, thread: str) -> Iterator[None]:
    with _coordinated(store):
        fd = store.tree.open_fd(f"{folder(store)}/{thread}.lock", os.O_RDWR | os.O_CREAT)
        if not _try(fd, fcntl.LOCK_EX):
            os.close(fd)
            raise Refusal("held", f"Codex has thread {thread} open.", {"kind": "stop_thread", "id": thread})
    status = os.fstat(fd)
    _ours.add((status.st_dev, status.st_ino))
    try:
        yield
    finally:
        # A file that stays is harmless, as after a crash.
        with suppress(OSError, CannotTell), _coordinated(store), store.tree.folder(folder(store)) as parent:
            os.unlink(f"{thread}.lock", dir_fd=parent)
        _ours.discard((status.st_dev, status.st_ino))
        os.close(fd)


def _looking(store: Store) -> ContextManager[object]:
    """Creates nothing, and opens nothing for writing, which would wake the keepers that watch the folder."""
    exists = store.tree.stat(f"{folder(store)}/{COORDINATION}")
    return _coordinated(store, os.O_RDONLY, fcntl.LOCK_SH) if exists else ExitStack()


@contextmanager
def _coordinated(store: Store, flags: int = os.O_RDWR | os.O_CREAT, mode: int = fcntl.LOCK_EX) -> Iterator[None]:
    path = f"{folder(store)}/{COORDINATION}"
    fd = store.tree.open_fd(path, flags)
    try:
        deadline = time.monotonic() + COORDINATION_WAIT_S
        while not _try(fd, mode):
            if time.monotonic() > deadline:
                raise CannotTell(f"Codex's locks cannot be checked: another process does not release {path}")
            time.sleep(0.005)
        yield
    finally:
        os.close(fd)


def _try(fd: int, mode: int) -> bool:
    try:
        fcntl.flock(fd, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
