"""What is new in a thread since a client last indexed it, in batches of bounded size."""

from __future__ import annotations

from typing import Iterator
from zlib import crc32

from ...base.documents import Json, encode
from ...stores.base import Sighting, Store
from ...stores.transcript import Bill, Cursor, Entry, Item, Restart, Spend
from .entries import MAX_FILES, clipped, items

BATCH_BYTES = 256 << 10


class _Sent:
    """A running check of all that the client has of a thread."""

    def __init__(self, count: int = 0, check: int = 0) -> None:
        self.count = count
        self.check = check

    def add(self, value: object) -> int:
        """Gives the value's size on the link."""
        data = encode(value)
        self.count, self.check = self.count + 1, crc32(data, self.check)
        return len(data)


def changes(store: Store, thread: str, sighting: Sighting, cursor: Json | None, with_text: bool) -> Iterator[Json]:
    """The first batch has `restart` if it begins the thread, and the last has the next `cursor`."""
    cursor = cursor if cursor and "sent" in cursor else None
    sent = _Sent(*cursor["sent"]) if cursor else _Sent()
    place = cursor["store"] if cursor else None
    batch: Json = {} if place else {"restart": True}
    size = 0
    reading = items(store, thread, sighting, place)
    for item in reading:
        if isinstance(item, Restart) and not _skip_sent(reading, sent, with_text):
            yield from changes(store, thread, sighting, None, with_text)
            return
        if isinstance(item, Cursor):
            place = item.value
        for field, value in _parts(item, with_text):
            batch.setdefault(field, []).append(value)
            size += sent.add(value)
        if size > BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    yield {**batch, "cursor": {"store": place, "sent": [sent.count, sent.check]} if place else {}}


def _skip_sent(reading: Iterator[Item], sent: _Sent, with_text: bool) -> bool:
    """Passes over the start of a reading that began again, and says whether it is just what the client has.

    A file that was rewritten or compressed is read from its start, though its text is mostly the same.
    """
    seen = _Sent()
    while seen.count < sent.count:
        item = next(reading, None)
        if item is None:
            return False
        for _, value in _parts(item, with_text):
            seen.add(value)
    return (seen.count, seen.check) == (sent.count, sent.check)


def _parts(item: Item, with_text: bool) -> Iterator[tuple[str, object]]:
    """What the index takes of an item, each with its field in a batch."""
    if isinstance(item, (Spend, Bill)):
        yield "spends" if isinstance(item, Spend) else "bills", item
    elif isinstance(item, Entry):
        if with_text and item.kind in ("prompt", "message"):
            yield "passages", (item.kind, clipped(item.text), item.at_ms)
        for path in item.files[:MAX_FILES]:
            yield "files", path
