"""The host's end of `cp`. Every access goes through the place's tree, so a sandbox's links lead nowhere."""

from __future__ import annotations

import errno
import hashlib
import os
import socket
import stat
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO, Iterator

from ..base.errors import Refusal
from ..base.tree import Tree
from ..places.place import Place
from ..system.files import rename_exclusively

if TYPE_CHECKING:
    from ..base import protocol


MAX_ENTRIES = 100_000
MAX_DEPTH = 64
CHUNK_BYTES = 256 << 10
LENGTH_BYTES = 8


def resolve(place: Place, path: str) -> str:
    """`path` is absolute, or starts with `~/`. On the host, a link that is named stands for what it leads to."""
    return place.tree.real_path(f"{place.home}{path[1:]}" if path.startswith("~/") else path)


def scan(tree: Tree, root: str) -> list[protocol.FileEntry]:
    with _naming(tree, root):
        found = tree.stat(root)
    if found is None:
        beyond = " Mooring reaches only /work and /home/agent there, and follows no link." if tree.in_sandbox else ""
        raise Refusal("not_found", f"{root} does not exist.{beyond}")
    entries = [_entry("", found, None)]
    # The loop reaches the entries that it appends.
    for parent in entries:
        if parent["kind"] != "folder":
            continue
        if parent["path"].count("/") == MAX_DEPTH:
            raise Refusal("too_large", f"{root} has folders more than {MAX_DEPTH} deep.", {"kind": "pack_files"})
        path = os.path.normpath(f"{root}/{parent['path']}")
        with _naming(tree, path), tree.folder(path) as folder, os.scandir(folder) as listing:
            for item in listing:
                if len(entries) == MAX_ENTRIES:
                    message = f"{root} holds more than {MAX_ENTRIES:,} files and folders."
                    raise Refusal("too_large", message, {"kind": "pack_files"})
                with suppress(FileNotFoundError):  # Removed since the listing.
                    target = os.readlink(item.name, dir_fd=folder) if item.is_symlink() else None
                    relative = os.path.join(parent["path"], item.name)
                    entries.append(_entry(relative, item.stat(follow_symlinks=False), target))
    return sorted(entries, key=lambda entry: entry["path"].split("/"))


def look(tree: Tree, path: str, size: int | None) -> protocol.PresentFile | None:
    name = os.path.basename(path)
    with _naming(tree, path), suppress(FileNotFoundError, NotADirectoryError):
        with tree.folder(os.path.dirname(path)) as folder:
            found = os.stat(name, dir_fd=folder, follow_symlinks=False)
            kind = _kind(found)
            if kind == "link":
                return {"kind": kind, "content": os.readlink(name, dir_fd=folder)}
        return {"kind": kind, "content": _digest(tree, path) if kind == "file" and found.st_size == size else None}
    return None


def send(tree: Tree, paths: list[str], sock: socket.socket) -> None:
    """A file that grows meanwhile, as a log does, is sent up to where it ended when it was opened."""
    for path in paths:
        with _naming(tree, path), tree.open(path) as file:
            size = os.fstat(file.fileno()).st_size
            sock.sendall(size.to_bytes(LENGTH_BYTES, "big"))
            shrunk = Refusal("failed", f"{path} became shorter while it was being copied.", {"kind": "retry"})
            for chunk in _take(file, size, shrunk):
                sock.sendall(chunk)


def receive(tree: Tree, directory: str, entries: list[protocol.PlacedEntry], sock: socket.socket) -> None:
    with sock.makefile("rb") as source:
        for entry in entries:
            path = os.path.join(directory, entry["path"])
            with _naming(tree, path), tree.folder(os.path.dirname(path)) as folder:
                place_entry(folder, os.path.basename(path), entry, source)


def place_entry(folder: int, name: str, entry: protocol.PlacedEntry, source: BinaryIO) -> None:
    """A file gets its name only once it is whole. What it replaces is never opened, so no link is written through."""
    if entry["kind"] == "folder":
        os.mkdir(name, entry["mode"] & 0o777 | 0o700, dir_fd=folder)
        return
    draft = f".mooring-{os.urandom(6).hex()}"
    try:
        if entry["target"] is None:
            _write(folder, draft, entry["mode"] & 0o777, source)
        else:
            os.symlink(entry["target"], draft, dir_fd=folder)
        if entry["replaces"]:
            os.rename(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        else:
            rename_exclusively(folder, draft, folder, name)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft, dir_fd=folder)
        raise


def _write(folder: int, name: str, mode: int, source: BinaryIO) -> None:
    broken_off = Refusal("failed", "The copy was broken off.")
    size = int.from_bytes(b"".join(_take(source, LENGTH_BYTES, broken_off)), "big")
    with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder), "wb") as file:
        file.writelines(_take(source, size, broken_off))


def _take(source: BinaryIO, size: int, too_short: Refusal) -> Iterator[bytes]:
    while size:
        chunk = source.read(min(size, CHUNK_BYTES))
        if not chunk:
            raise too_short
        size -= len(chunk)
        yield chunk


def _digest(tree: Tree, path: str) -> str:
    digest = hashlib.sha256()
    with tree.open(path) as file:
        for chunk in iter(lambda: file.read(CHUNK_BYTES), b""):
            digest.update(chunk)
    return digest.hexdigest()


def _entry(path: str, found: os.stat_result, target: str | None) -> protocol.FileEntry:
    is_misnamed = any("\ud800" <= char <= "\udfff" for char in f"{os.path.basename(path)}{target}")
    kind = "misnamed" if is_misnamed else _kind(found)
    size = found.st_size if kind == "file" else 0
    return {"path": path, "kind": kind, "bytes": size, "mode": stat.S_IMODE(found.st_mode), "target": target}


def _kind(found: os.stat_result) -> protocol.FileKind:
    if stat.S_ISREG(found.st_mode):
        return "file"
    if stat.S_ISDIR(found.st_mode):
        return "folder"
    return "link" if stat.S_ISLNK(found.st_mode) else "special"


@contextmanager
def _naming(tree: Tree, path: str) -> Iterator[None]:
    """A call on a descriptor knows at most a file's last name, or that of its draft."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Refusal("disk_full", f"{path}: {error.strerror}.", {"kind": "free_space"}) from error
        is_link = tree.in_sandbox and error.errno in (errno.ELOOP, errno.ENOTDIR)
        cause = "Mooring follows no link in a sandbox" if is_link else error.strerror
        raise Refusal("failed", f"{path}: {cause}.") from error
