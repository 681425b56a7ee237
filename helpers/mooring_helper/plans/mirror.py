"""Keeping a copy of files up to date at the cost of what has changed. No link is followed."""

from __future__ import annotations

import os
import stat
from typing import BinaryIO

from ..base.durable import sync_to_disk
from ..base.errors import Obstacle
from .transfer import CHUNK, MAX_DEPTH, Location, remove

DRAFT = ".mooring-draft"
WINDOW = 64 << 10
MAX_BYTES = 2 << 30
MAX_FILES = 20_000


class Mirror:
    """One pass over a thread's files. With `prune`, a copied folder loses what its original has lost."""

    def __init__(self, prune: bool) -> None:
        self._prune = prune
        self._bytes = 0
        self._files = 0

    def update(self, source: Location, target: Location, depth: int = 0) -> None:
        """A crash leaves each file as it was or with more of its end. Links and special files are left out."""
        found = source.stat()
        if found is None:
            return
        self._files += 1
        self._bytes += found.st_size
        if self._files > MAX_FILES or self._bytes > MAX_BYTES or depth > MAX_DEPTH:
            raise Obstacle("too_large", f"it has over {MAX_BYTES >> 30} GiB, or {MAX_FILES:,} files")
        if stat.S_ISDIR(found.st_mode):
            self._update_folder(source, target, depth)
        elif stat.S_ISREG(found.st_mode):
            _update_file(source, target, found)
        else:
            remove(target)

    def _update_folder(self, source: Location, target: Location, depth: int) -> None:
        if not target.is_folder():
            remove(target)
            os.mkdir(target.name, 0o700, dir_fd=target.folder)
            sync_to_disk(target.folder)
        with source.enter() as inner, target.enter() as outer:
            names = set(os.listdir(inner)) - {DRAFT}
            for name in names:
                self.update(Location(inner, name), Location(outer, name), depth + 1)
            for name in set(os.listdir(outer)) - names:
                if self._prune or name == DRAFT:
                    remove(Location(outer, name))


def _update_file(source: Location, target: Location, found: os.stat_result) -> None:
    kept = target.stat()
    if kept and (kept.st_size, kept.st_mtime_ns) == (found.st_size, found.st_mtime_ns):
        return
    with source.open() as original:
        if kept and source.name.endswith(".jsonl") and _has_grown(original, found.st_size, target):
            _append(original, target, found)
            return
        draft = Location(target.folder, DRAFT)
        remove(draft)
        try:
            _append(original, draft, found)
            if target.is_folder():
                remove(target)
            os.rename(draft.name, target.name, src_dir_fd=draft.folder, dst_dir_fd=target.folder)
        finally:
            remove(draft)
    sync_to_disk(target.folder)


def _has_grown(original: BinaryIO, size: int, target: Location) -> bool:
    """Whether a transcript is longer than its copy, and has the copy's start and its end in the same places."""
    if target.is_folder():
        return False
    with target.open() as copy:
        kept = os.fstat(copy.fileno()).st_size
        length = min(kept, WINDOW)
        return kept < size and all(
            os.pread(original.fileno(), length, at) == os.pread(copy.fileno(), length, at) for at in (0, kept - length)
        )


def _append(original: BinaryIO, target: Location, found: os.stat_result) -> None:
    """Up to the size that was found, since a writer may never stop. The copy gets its time last."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
    with open(os.open(target.name, flags, found.st_mode & 0o777 | 0o600, dir_fd=target.folder), "ab") as copy:
        for at in range(copy.tell(), found.st_size, CHUNK):
            copy.write(os.pread(original.fileno(), min(CHUNK, found.st_size - at), at))
        copy.flush()
        os.utime(copy.fileno(), ns=(found.st_atime_ns, found.st_mtime_ns))
        sync_to_disk(copy.fileno())
