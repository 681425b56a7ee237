"""Moving a file or a folder so that a crash leaves a whole copy, and nothing is ever overwritten.

Everything goes by folder descriptors and follows no link, since either side may belong to a sandbox.
"""

from __future__ import annotations

import errno
import os
import shutil
import stat
from contextlib import contextmanager, suppress
from typing import BinaryIO, Iterator, NamedTuple

from ..base.durable import Sync, sync_to_disk
from ..system.files import make_folder_accessible, rename_exclusively

CHUNK = 1 << 20
MAX_DEPTH = 32


class Location(NamedTuple):
    """A name in an open folder."""

    folder: int
    name: str

    def stat(self) -> os.stat_result | None:
        try:
            return os.stat(self.name, dir_fd=self.folder, follow_symlinks=False)
        except FileNotFoundError:
            return None

    def is_folder(self) -> bool:
        found = self.stat()
        return found is not None and stat.S_ISDIR(found.st_mode)

    @contextmanager
    def enter(self) -> Iterator[int]:
        fd = os.open(self.name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=self.folder)
        try:
            yield fd
        finally:
            os.close(fd)

    def open(self) -> BinaryIO:
        return open(os.open(self.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self.folder), "rb")


def transfer(source: Location, target: Location, token: str, sync: Sync = sync_to_disk) -> bool:
    """Moves, merging folders. False if a different file is in the way of a part, which stays. Safe to repeat.

    `sync` serves only a move that is one rename. A copy is always on disk before its source goes.
    """
    draft, emptied = Location(target.folder, f".mooring-{token}"), Location(source.folder, f".mooring-{token}")
    remove(draft)
    remove(emptied)
    if source.stat() is None:
        return True
    if source.is_folder() and target.is_folder():
        with source.enter() as inner, target.enter() as outer:
            remove(Location(inner, emptied.name))
            if not all([transfer(Location(inner, name), Location(outer, name), token) for name in os.listdir(inner)]):  # noqa: C419
                return False
    elif target.stat() is not None:
        if not _same(source, target):
            return False
    else:
        try:
            _rename(source, target, sync)
            return True
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
        try:
            copy(source, draft)
            _rename(draft, target)
        finally:
            remove(draft)
    # The source goes in one step, so that a part of it is never taken for the whole.
    _rename(source, emptied)
    remove(emptied)
    return True


def find_obstacle(source: Location, target: Location) -> str | None:
    """The relative path at which `transfer` would meet a different file."""
    if source.stat() is None or target.stat() is None:
        return None
    if not (source.is_folder() and target.is_folder()):
        return None if _same(source, target) else target.name
    with source.enter() as inner, target.enter() as outer:
        obstacles = (find_obstacle(Location(inner, name), Location(outer, name)) for name in os.listdir(inner))
        return next((f"{target.name}/{obstacle}" for obstacle in obstacles if obstacle), None)


def copy(source: Location, target: Location) -> None:
    """A synced copy with the same modes and times. Links stay links; sockets and FIFOs are left out."""
    found = os.stat(source.name, dir_fd=source.folder, follow_symlinks=False)
    if stat.S_ISLNK(found.st_mode):
        os.symlink(os.readlink(source.name, dir_fd=source.folder), target.name, dir_fd=target.folder)
    elif stat.S_ISDIR(found.st_mode):
        os.mkdir(target.name, 0o700, dir_fd=target.folder)
        with source.enter() as inner, target.enter() as outer:
            for name in os.listdir(inner):
                copy(Location(inner, name), Location(outer, name))
            _finish(outer, found)
    elif stat.S_ISREG(found.st_mode):
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with source.open() as reader, open(os.open(target.name, flags, 0o600, dir_fd=target.folder), "wb") as writer:
            shutil.copyfileobj(reader, writer, CHUNK)
            writer.flush()
            _finish(writer.fileno(), found)


def remove(location: Location) -> None:
    _remove(location, 0, None)


def _remove(location: Location, depth: int, top: tuple[int, list[str]] | None) -> None:
    """What lies too deep is moved up into the top folder and joins its names, so any depth takes few descriptors."""
    if location.is_folder():
        make_folder_accessible(*location)
        if top and depth > MAX_DEPTH:
            top[1].append(os.urandom(16).hex())
            os.rename(location.name, top[1][-1], src_dir_fd=location.folder, dst_dir_fd=top[0])
            return
        with location.enter() as inner:
            names = os.listdir(inner)
            while names:
                _remove(Location(inner, names.pop()), depth + 1, top or (inner, names))
        os.rmdir(location.name, dir_fd=location.folder)
    elif location.stat():
        with suppress(FileNotFoundError):
            os.unlink(location.name, dir_fd=location.folder)


def walk(location: Location, path: str) -> Iterator[tuple[str, int]]:
    """The path and size of each file at or under a location, and of each empty folder."""
    found = location.stat()
    if found and stat.S_ISDIR(found.st_mode):
        with location.enter() as inner:
            names = sorted(os.listdir(inner))
            for name in names:
                yield from walk(Location(inner, name), f"{path}/{name}")
        if not names:
            yield f"{path}/", 0
    elif found:
        yield path, found.st_size


def _finish(fd: int, original: os.stat_result) -> None:
    os.fchmod(fd, stat.S_IMODE(original.st_mode) & 0o777)
    os.utime(fd, ns=(original.st_atime_ns, original.st_mtime_ns))
    sync_to_disk(fd)


def _same(one: Location, other: Location) -> bool:
    a, b = one.stat(), other.stat()
    if not a or not b or (stat.S_IFMT(a.st_mode), a.st_size) != (stat.S_IFMT(b.st_mode), b.st_size):
        return False
    if stat.S_ISLNK(a.st_mode):
        return os.readlink(one.name, dir_fd=one.folder) == os.readlink(other.name, dir_fd=other.folder)
    if not stat.S_ISREG(a.st_mode):
        return True
    with one.open() as first, other.open() as second:
        return all(chunk == second.read(CHUNK) for chunk in iter(lambda: first.read(CHUNK), b""))


def _rename(source: Location, target: Location, sync: Sync = sync_to_disk) -> None:
    """Synced, and refused by the kernel if the target has appeared meanwhile."""
    rename_exclusively(*source, *target)
    sync(target.folder)
    sync(source.folder)
