"""What is new in a thread since a client last indexed it, in batches of bounded size."""

from __future__ import annotations

from contextlib import suppress
from typing import Iterator
from zlib import crc32

from ...base.documents import Json, encode, parse_object
from ...stores import READERS_VERSION
from ...stores.base import Sighting, Store
from ...stores.transcript import Bill, Cursor, Damage, Entry, Item, Name, Restart, Spend
from .entries import MAX_FILES, refusing
from .passages import may_hold, passage

BATCH_BYTES = 256 << 10
# How much of a thread is wanted. Each depth includes those before it.
COUNTS, FILES, TEXT, TOOLS = range(-1, 3)


class _Sent:
    """A running check of all that the client has of a thread."""

    def __init__(self, count: int = 0, check: int = 0) -> None:
        self.count = count
        self.check = check

    def add(self, value: object) -> int:
        """Gives about the value's size on the link."""
        data = ascii(value).encode()
        self.count, self.check = self.count + 1, crc32(data, self.check)
        return len(data)


def changes(store: Store, thread: str, sighting: Sighting, cursor: str | None, depth: int) -> Iterator[Json]:
    """The first batch has `restart` if it begins the thread, and the last has the next `cursor`."""
    place, sent = _open_cursor(cursor, depth)
    batch: Json = {} if place else {"restart": True}
    size = 0
    reading = refusing(store, thread, lambda: (store.count if depth == COUNTS else store.read)(thread, sighting, place))
    ending = None
    for item in reading:
        if isinstance(item, Restart) and not _skip_sent(reading, sent, depth):
            yield from changes(store, thread, sighting, None, depth)
            return
        if isinstance(item, Cursor):
            ending = item.value
            continue
        for field, value in _parts(item, depth):
            batch.setdefault(field, []).append(value)
            size += sent.add(value)
        if size > BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    yield {**batch, "cursor": _make_cursor(ending, sent, depth)}


def may_match(store: Store, thread: str, sighting: Sighting, title: str, words: list[str], depth: int) -> bool:
    """False only if a search for the words would neither find the thread nor warn of it, were it indexed."""
    is_sound = True

    def texts() -> Iterator[str]:
        nonlocal is_sound
        yield title
        for item in store.skim(thread, sighting):
            found = passage(item, depth == TOOLS) if isinstance(item, Entry) else None
            if found:
                yield found[1]
            elif isinstance(item, Name) and item.title:
                yield item.title
            elif isinstance(item, Damage):
                is_sound = False

    with suppress(OSError, NotImplementedError):  # The reading will say what is wrong.
        return may_hold(texts(), words) or not is_sound
    return True


def _make_cursor(place: Json | None, sent: _Sent, depth: int) -> str:
    if not place:
        return "{}"
    # Release 0.1 shares the client's catalog. It takes a cursor with a field `sent` for one of its own.
    return encode({"v": [READERS_VERSION, depth], "place": place, "check": [sent.count, sent.check]}).decode()


def _open_cursor(text: str | None, depth: int) -> tuple[Json | None, _Sent]:
    cursor = parse_object(text.encode()) if text else None
    if not cursor or cursor.get("v") != [READERS_VERSION, depth]:
        return None, _Sent()
    return cursor["place"], _Sent(*cursor["check"])


def _skip_sent(reading: Iterator[Item], sent: _Sent, depth: int) -> bool:
    """Passes over the start of a reading that began again, and says whether it is just what the client has.

    A file that was rewritten or compressed is read from its start, though its text is mostly the same.
    """
    seen = _Sent()
    while seen.count < sent.count:
        item = next(reading, None)
        if item is None:
            return False
        for _, value in _parts(item, depth):
            seen.add(value)
    return (seen.count, seen.check) == (sent.count, sent.check)


def _parts(item: Item, depth: int) -> Iterator[tuple[str, object]]:
    """What the index takes of an item, each with its field in a batch."""
    if isinstance(item, (Spend, Bill)):
        yield "spends" if isinstance(item, Spend) else "bills", tuple(item)
    elif isinstance(item, Name):
        yield "names", item.title
    elif isinstance(item, Damage):
        yield "damage", item.place
    elif isinstance(item, Entry) and depth >= FILES:
        found = passage(item, depth == TOOLS) if depth >= TEXT else None
        if found:
            yield "passages", found
        for path in item.files[:MAX_FILES]:
            yield "files", path
