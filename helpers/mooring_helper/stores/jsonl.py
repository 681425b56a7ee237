"""Reading JSON Lines files of any size and in any state, with bounded memory."""

from __future__ import annotations

import os
import re
from io import BytesIO
from typing import BinaryIO, Iterator

from ..base.documents import Json, parse_object
from .torn import salvage
from .transcript import Damage

WINDOW = 64 << 10
MAX_LINE = 1 << 20  # A longer line has its long strings cut.
MAX_STRING = 128 << 10
MAX_SHRUNK = 4 << 20  # A line that is still longer is skipped.
MAX_HEAD_LINE = 128 << 20  # How far `head` follows a line beyond its window.
MAX_DAMAGE = 100
CUT_MARK = b" [\\u2026]"
PROOF_BYTES = 2048


def head(file: BinaryIO, limit: int = WINDOW, needle: bytes = b"") -> Iterator[Json]:
    """The records that start in the first `limit` bytes, however long they are, and whose line holds `needle`."""
    offset = 0
    for line, end in lines(file, 0, MAX_HEAD_LINE):
        if needle in line:
            yield from (record for record, _ in parse_line(line, offset, end))
        offset = end
        if offset >= limit:
            return


def tail(file: BinaryIO, limit: int = WINDOW) -> Iterator[Json]:
    """The records that lie wholly in the last `limit` bytes, last first."""
    start = max(0, os.fstat(file.fileno()).st_size - limit - 1)
    found = os.pread(file.fileno(), limit + 1, start).split(b"\n")
    return filter(None, map(parse_object, reversed(found[1:] if start else found)))


def first_with(data: bytes, needle: bytes) -> Iterator[Json]:
    """The records in `data` whose line holds `needle`. Far quicker than parsing every line."""
    at = data.find(needle)
    while at >= 0:
        end, record = _record_around(data, at)[1:]
        if record:
            yield record
        at = data.find(needle, end)


def last_with(data: bytes, needle: bytes) -> Iterator[Json]:
    """Like `first_with`, last first."""
    at = data.rfind(needle)
    while at >= 0:
        start, _, record = _record_around(data, at)
        if record:
            yield record
        at = data.rfind(needle, 0, start)


def _record_around(data: bytes, at: int) -> tuple[int, int, Json | None]:
    start, end = data.rfind(b"\n", 0, at) + 1, data.find(b"\n", at)
    end = len(data) if end < 0 else end
    line = data[start:end]
    record = parse_object(line)
    if record is None and end < len(data) and (start or line.startswith(b'{"')):  # Else a window has cut it.
        record = next((one for one, _ in reversed(salvage(line))), None)
    return start, end, record


def mentions(file: BinaryIO, needle: bytes) -> bool:
    return any(needle in line for line, _ in lines(file))


def lines(file: BinaryIO, start: int = 0, max_line: float = float("inf")) -> Iterator[tuple[bytes, int]]:
    """Each line from offset `start`, with the offset after it. A last line that is still being written is left out.

    A line over MAX_LINE comes with its long strings cut, so that it still parses. One over `max_line` ends the
    reading. A pipe must stand at `start`.
    """
    if file.seekable():
        file.seek(start)
    offset = start
    while True:
        line = file.readline(MAX_LINE)
        size, ended = len(line), line.endswith(b"\n")
        if size == MAX_LINE and not ended:
            line, size, ended = _shrink(line, file, max_line)
        if not ended and parse_object(line) is None:
            return
        offset += size
        yield line, offset


def sweep(file: BinaryIO, start: int = 0) -> Iterator[tuple[bytes, int]]:
    """`lines`, several times as fast, for a regular file that is read to its end."""
    offset, size = start, os.fstat(file.fileno()).st_size
    while offset < size:
        block_at = offset
        for line in BytesIO(os.pread(file.fileno(), min(size - offset, MAX_LINE), offset)):
            if line[-1] == 10:
                offset += len(line)
                yield line, offset
        if offset == block_at:  # A long line, or the last.
            found = next(lines(file, offset), None)
            if found is None:
                return
            offset = found[1]
            yield found


def records(file: BinaryIO, start: int = 0, damage: list[Damage] | None = None) -> Iterator[tuple[Json, int]]:
    """`lines`, each through `parse_line`."""
    offset = start
    for line, end in lines(file, start):
        yield from parse_line(line, offset, end, damage)
        offset = end


def record_at(file: BinaryIO, offset: int) -> Json:
    return next((record for record, _ in records(file, offset)), {})


def parse_line(line: bytes, start: int, end: int, damage: list[Damage] | None = None) -> list[tuple[Json, int]]:
    """The whole records on a line, each with the offset after it. A line that is not just one is added to `damage`."""
    record = parse_object(line)
    if record is not None:
        return [(record, end)]
    if line.isspace():
        return []
    if damage is not None and len(damage) < MAX_DAMAGE:
        damage.append(Damage(f"byte {start}"))
    found = [(record, start + after) for record, after in salvage(line)]
    # Within a line that was shrunk, positions are no offsets.
    before_last = found[:-1] if len(line) == end - start else []
    return [*before_last, (found[-1][0], end)] if found else []


def _shrink(chunk: bytes, file: BinaryIO, limit: float) -> tuple[bytes, int, bool]:
    """The rest of a line that starts with `chunk`: its shortened text, its true size, and whether it has ended."""
    kept = bytearray()
    size = 0
    string_at = -1  # Where in `kept` the open string starts.
    carried = b""
    while chunk:
        size += len(chunk)
        data = carried + chunk
        # With escaped backslashes and quotes masked, every quote left opens or closes a string.
        mask = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        carried = b"\\" if mask.endswith(b"\\") else b""
        at, stop = 0, len(data) - len(carried)
        while at < stop and len(kept) <= MAX_SHRUNK:
            quote = mask.find(b'"', at)
            end = stop if quote < 0 else quote
            room = end - at if string_at < 0 else string_at + MAX_STRING + 1 - len(kept)
            kept += data[at : min(end, at + room)]
            if quote >= 0:
                if string_at >= 0 and len(kept) - string_at > MAX_STRING:
                    kept[string_at:] = _whole_escapes(bytes(kept[string_at:])) + CUT_MARK
                kept += b'"'
                string_at = len(kept) if string_at < 0 else -1
            at = end + 1
        if chunk.endswith(b"\n"):
            break
        chunk = file.readline(MAX_LINE) if size < limit else b""
    return b"" if len(kept) > MAX_SHRUNK else bytes(kept), size, bool(chunk)


def _whole_escapes(cut: bytes) -> bytes:
    torn = re.search(rb"\\(u[0-9a-fA-F]{0,3})?\Z", cut.replace(b"\\\\", b"__")[-5:])
    return cut[: -len(torn.group())] if torn else cut


def bookmark(file: BinaryIO, offset: int) -> Json:
    """A position in a file, with enough about the file to notice later that it has been rewritten."""
    from zlib import crc32

    fd = file.fileno()
    status = os.fstat(fd)
    span = min(offset, PROOF_BYTES)
    proof = crc32(os.pread(fd, span, offset - span), crc32(os.pread(fd, span, 0)))
    return {"at": offset, "proof": f"{status.st_ino}:{proof}", "size": status.st_size, "mtime": str(status.st_mtime_ns)}


def reopen(file: BinaryIO, mark: object) -> int:
    """The offset of a `bookmark` if the file has only grown since; else 0."""
    offset = mark.get("at") if isinstance(mark, dict) else None
    if not isinstance(mark, dict) or not isinstance(offset, int) or not 0 < offset <= os.fstat(file.fileno()).st_size:
        return 0
    now = bookmark(file, offset)
    edited_in_place = now["size"] == mark.get("size") and now["mtime"] != mark.get("mtime")
    return offset if now["proof"] == mark.get("proof") and not edited_in_place else 0
