"""Editing the files of a parcel. They come from another machine, so no link in them is followed."""

from __future__ import annotations

import os
import stat
from typing import BinaryIO, Callable, Mapping

from ..base.documents import Json, encode, parse_object
from ..base.durable import sync_to_disk
from ..base.errors import Refusal
from .base import Parcel
from .plain import ID, MAX_DOCUMENT


def part(parcel: Parcel, index: int) -> str:
    return os.path.join(parcel.folder, "files", str(index))


def own_name(path: str | None) -> str:
    """The last part of another store's path, if it is safe as a name here."""
    found = os.path.basename(path or "")
    if not ID.fullmatch(found):
        raise misfit(path)
    return found


def destinations(parcel: Parcel, places: Mapping[str, str]) -> list[str | None]:
    """Where each path goes, by the name of the folder that it was in. One from any other folder stays behind."""
    folders = (places.get(os.path.basename(os.path.dirname(path or ""))) for path in parcel.paths)
    return [folder and f"{folder}/{own_name(path)}" for folder, path in zip(folders, parcel.paths)]


def misfit(path: str | None) -> Refusal:
    return Refusal("refused", f"The thread came with {path}, which has no place in this store.")


def rewrite(path: str, edit: Callable[[bytes], bytes], line: int | None = None) -> None:
    """Replaces a small file, or one line of any (the first is 0), with what `edit` makes of it."""
    import shutil

    with _open(path) as old, open(os.open(path + ".new", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as new:
        new.writelines(old.readline(MAX_DOCUMENT) for _ in range(line or 0))
        new.write(edit(old.read(MAX_DOCUMENT) if line is None else old.readline(MAX_DOCUMENT)))
        shutil.copyfileobj(old, new)
        new.flush()
        before = os.fstat(old.fileno())
        os.utime(new.fileno(), ns=(before.st_atime_ns, before.st_mtime_ns))
        sync_to_disk(new.fileno())
    os.replace(path + ".new", path)


def rewrite_json(path: str, edit: Callable[[Json], Json], line: int | None = None) -> None:
    def change(raw: bytes) -> bytes:
        document = parse_object(raw)
        if document is None:
            raise Refusal("store_unreadable", "The thread's header is damaged, so its directory cannot be changed.")
        return encode(edit(document)) + b"\n"

    rewrite(path, change, line)


def starts_with(path: str, start: bytes) -> bool:
    with _open(path) as file:
        return file.read(len(start)) == start


def _open(path: str) -> BinaryIO:
    if not stat.S_ISDIR(os.lstat(os.path.dirname(path)).st_mode) or not stat.S_ISREG(os.lstat(path).st_mode):
        raise misfit("a link in place of its header")
    return open(path, "rb")
