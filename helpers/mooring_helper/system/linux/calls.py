"""The Linux calls that Python's library lacks."""

from __future__ import annotations

import ctypes
import os
import signal
from contextlib import suppress

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
M_MMAP_THRESHOLD = -3
# IN_MODIFY, IN_CLOSE_WRITE, IN_MOVED_TO, IN_CREATE and IN_DELETE
CHANGES = 0x2 | 0x8 | 0x80 | 0x100 | 0x200
# IN_MOVED_TO and IN_CREATE, with IN_ONESHOT: the folder may be a home, whose later changes must not wake the keeper.
NEXT_ARRIVAL = 0x80 | 0x100 | 0x8000_0000

_libc = ctypes.CDLL(None)


def adopt_orphans() -> None:
    _libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def return_large_blocks() -> None:
    """After freeing one replay, glibc would put later ones on its heap, and keep the holes that they leave there."""
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(M_MMAP_THRESHOLD, 256 << 10)


def end_with_parent() -> None:
    # TERM, since a harness that is killed leaves its tools running.
    _libc.prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM), 0, 0, 0)


class FolderWatch:
    """Tells whether the files of some folders have changed. `fd` becomes readable when they have."""

    fd: int | None
    ask_every_s: float | None = None

    def __init__(self) -> None:
        self.fd = open_inotify()

    def cover(self, folders: list[str]) -> None:
        if self.fd is None:
            return
        # Deepest first, so that waiting for a folder does not replace the full watch on the one above it.
        for folder in sorted(folders, reverse=True):
            watch_folder(self.fd, folder)

    def has_changed(self) -> bool:
        with suppress(BlockingIOError):
            return self.fd is not None and bool(os.read(self.fd, 1 << 16))
        return False


def open_inotify() -> int | None:
    fd: int = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    return fd if fd >= 0 else None


def watch_folder(inotify: int, path: str, events: int = CHANGES) -> None:
    """A folder that does not exist yet is waited for in the nearest one above it. Call this again after each event."""
    parent = os.path.dirname(path)
    if not _add_watch(inotify, path, events) and parent != path:
        watch_folder(inotify, parent, NEXT_ARRIVAL)
        _add_watch(inotify, path, events)  # It may have been made meanwhile.


def _add_watch(inotify: int, path: str, events: int) -> bool:
    return bool(_libc.inotify_add_watch(inotify, os.fsencode(path), ctypes.c_uint32(events)) >= 0)
