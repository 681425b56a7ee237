"""The files of a parcel on their way: a list that describes each one, and then their bytes, end to end."""

from __future__ import annotations

import hashlib
import os
import re
import stat
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, Callable, Iterator, NamedTuple, Sequence

from ..base.durable import sync_to_disk
from ..base.errors import Obstacle, Refusal
from ..base.tree import Tree
from ..plans.transfer import CHUNK, Location

MAX_PIECES = 20_000
MAX_DEPTH = 64
PART = re.compile(r"(files|rows)/(0|[1-9]\d{0,4})(/|\Z)", re.ASCII)


class Piece(NamedTuple):
    name: str  # Inside the parcel, such as `files/2/notes.txt`.
    size: int
    digest: str  # Empty for a folder.
    executable: bool
    mtime_ms: int


class Part(NamedTuple):
    """Where one of a parcel's `files/N` or `rows/N` is now."""

    name: str
    tree: Tree
    path: str


def survey(parts: Sequence[Part], left_out: list[str]) -> list[Piece]:
    """Folders come before what they hold. A link could lead anywhere on the other side, so none travels."""
    pieces: list[Piece] = []

    def visit(location: Location, name: str, path: str) -> None:
        found = location.stat()
        if len(pieces) >= MAX_PIECES or name.count("/") > MAX_DEPTH:
            raise Refusal("too_large", f"The thread has over {MAX_PIECES:,} files, or folders nested too deeply.")
        if found and stat.S_ISDIR(found.st_mode):
            pieces.append(Piece(name, 0, "", False, 0))
            with location.enter() as inner:
                for child in sorted(os.listdir(inner)):
                    visit(Location(inner, child), f"{name}/{child}", f"{path}/{child}")
        elif found and stat.S_ISREG(found.st_mode):
            with location.open() as file:
                digest = _digest(file)
            pieces.append(Piece(name, found.st_size, digest, bool(found.st_mode & 0o100), int(found.st_mtime * 1000)))
        elif name.count("/") == 1:
            raise Refusal("refused", f"{path} is a link or no regular file, so it cannot be moved to another store.")
        else:
            left_out.append(path)

    for part in parts:
        with part.tree.folder(os.path.dirname(part.path)) as parent:
            visit(Location(parent, os.path.basename(part.path)), part.name, part.path)
    return pieces


def contents(pieces: Sequence[Piece]) -> list[tuple[str, str]]:
    """What must be equal in two copies."""
    return [(piece.name, piece.digest) for piece in pieces]


def send(parts: Sequence[Part], pieces: Sequence[Piece], write: Callable[[bytes], None]) -> None:
    by_name = {part.name: part for part in parts}
    for piece in (piece for piece in pieces if piece.size):
        kind, number, *inside = piece.name.split("/")
        with _open(by_name[f"{kind}/{number}"], inside) as file:
            left = piece.size
            while left:
                chunk = file.read(min(left, CHUNK))
                if not chunk:
                    raise changed()
                write(chunk)
                left -= len(chunk)


def parse_pieces(raw: object) -> list[Piece]:
    """Checks another host's list."""
    if not isinstance(raw, list) or len(raw) > MAX_PIECES:
        raise malformed("list of files")
    pieces, folders, seen = [], {"files", "rows"}, set()
    for item in raw:
        if not isinstance(item, list) or [type(field) for field in item] != [str, int, str, bool, int]:
            raise malformed("list of files")
        piece = Piece(*item)
        parent, _, last = piece.name.rpartition("/")
        fits = PART.match(piece.name) and parent in folders and piece.name.count("/") <= MAX_DEPTH
        if not fits or last in ("", ".", "..") or "\0" in last or piece.name in seen:
            raise malformed(f"file name, {piece.name[:200]!r}")
        if (
            piece.size < 0
            or not 0 <= piece.mtime_ms < 1 << 43
            or (not piece.digest and (piece.size or parent == "rows"))
        ):
            raise malformed(f"description of {piece.name[:200]!r}")
        seen.add(piece.name)
        folders.update([] if piece.digest else [piece.name])
        pieces.append(piece)
    return pieces


def receive(folder: str, pieces: Sequence[Piece], read: Callable[[int], bytes]) -> None:
    """Writes the pieces into a private folder, syncs them, and verifies them by reading them back."""
    folders = [f"{folder}/{name}" for name in ("files", "rows", *(p.name for p in pieces if not p.digest))]
    for path in folders:
        os.mkdir(path, 0o700)
    for piece in (piece for piece in pieces if piece.digest):
        flags, mode = os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o700 if piece.executable else 0o600
        with open(os.open(f"{folder}/{piece.name}", flags, mode), "r+b") as file:
            while file.tell() < piece.size:
                file.write(read(min(piece.size - file.tell(), CHUNK)))
            file.flush()
            os.utime(file.fileno(), ns=(piece.mtime_ms * 1_000_000,) * 2)
            sync_to_disk(file.fileno())
            file.seek(0)
            if _digest(file) != piece.digest:
                raise changed()
    for path in (*folders, folder, os.path.dirname(folder)):
        with Tree().folder(path) as fd:
            sync_to_disk(fd)


def changed() -> Refusal:
    return Obstacle("held", "it changed while it was being copied", {"kind": "find_writer"})


def malformed(what: str) -> Refusal:
    return Refusal("refused", f"The thread came with an unusable {what}.")


def _digest(file: BinaryIO) -> str:
    digest = hashlib.sha256()
    for chunk in iter(lambda: file.read(CHUNK), b""):
        digest.update(chunk)
    return digest.hexdigest()


@contextmanager
def _open(part: Part, inside: list[str]) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        location = Location(
            stack.enter_context(part.tree.folder(os.path.dirname(part.path))), os.path.basename(part.path)
        )
        for name in inside:
            location = Location(stack.enter_context(location.enter()), name)
        yield stack.enter_context(location.open())
