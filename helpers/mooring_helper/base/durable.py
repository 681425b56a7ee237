"""Small documents that are replaced whole or not at all."""

from __future__ import annotations

import fcntl
import os
from contextlib import suppress

from .documents import Json, encode, parse_object
from .tree import Tree

MAX_DOCUMENT = 4 << 20


def sync_to_disk(fd: int) -> None:
    os.fsync(fd)
    # A Mac's fsync leaves the data in the drive's own cache. Not every filesystem there takes the stronger call.
    if hasattr(fcntl, "F_FULLFSYNC"):
        with suppress(OSError):
            fcntl.fcntl(fd, fcntl.F_FULLFSYNC)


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
