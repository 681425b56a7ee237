"""Incremental reading of a store that edits its past, and so has no position to go on from.

The thread is read again on the host, and a checksum tells whether it still starts with what was sent before.
"""

from __future__ import annotations

from itertools import islice
from typing import Callable, Iterator
from zlib import crc32

from ..base.documents import Json
from .transcript import Cursor, Item, Restart


class _Stream:
    def __init__(self, items: Iterator[Item]) -> None:
        self.items = items
        self.count = 0
        self.checksum = 0

    def take(self, limit: int | None = None) -> Iterator[Item]:
        for item in islice(self.items, limit):
            self.count += 1
            self.checksum = crc32(ascii(item).encode(), self.checksum)
            yield item

    def skip_to(self, mark: object) -> bool:
        if not isinstance(mark, list) or not mark or not isinstance(mark[0], int) or not 0 <= mark[0] < 2**31:
            return False
        for _ in self.take(mark[0]):
            pass
        return self.mark() == mark

    def mark(self) -> list[int]:
        return [self.count, self.checksum]


def replay(cursor: Json | None, *sources: Callable[[], Iterator[Item]]) -> Iterator[Item]:
    """What the sources yield beyond `cursor`, as `Store.read` must. Each source should mostly grow at its end."""
    streams = [_Stream(source()) for source in sources]
    if cursor and not all(stream.skip_to(cursor.get(f"seen{at}")) for at, stream in enumerate(streams)):
        yield Restart()
        streams = [_Stream(source()) for source in sources]
    for stream in streams:
        yield from stream.take()
    yield Cursor({"v": 1, **{f"seen{at}": stream.mark() for at, stream in enumerate(streams)}})
