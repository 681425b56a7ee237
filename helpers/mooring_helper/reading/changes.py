"""What is new in a thread since a client last indexed it, in batches of bounded size."""

from __future__ import annotations

from typing import Iterator

from ..documents import Json
from ..stores.base import Sighting, Store
from ..stores.transcript import Bill, Cursor, Entry, Restart, Spend
from .entries import MAX_FILES, clipped, items

BATCH_CHARS = 256 << 10
ITEM_CHARS = 128  # Counted for each item beside its text.


def changes(store: Store, thread: str, sighting: Sighting, cursor: Json | None, with_text: bool) -> Iterator[Json]:
    """The first batch has `restart` if it begins the thread, and the last has the next `cursor`."""
    batch: Json = {} if cursor else {"restart": True}
    size = 0
    for item in items(store, thread, sighting, cursor):
        size += ITEM_CHARS
        if isinstance(item, Restart):
            batch["restart"] = True
        elif isinstance(item, Cursor):
            cursor = item.value
        elif isinstance(item, (Spend, Bill)):
            batch.setdefault("spends" if isinstance(item, Spend) else "bills", []).append(item)
        elif isinstance(item, Entry):
            if with_text and item.kind in ("prompt", "message"):
                batch.setdefault("passages", []).append((item.kind, clipped(item.text), item.at_ms))
                size += len(item.text)
            for path in item.files[:MAX_FILES]:
                batch.setdefault("files", []).append(path)
                size += len(path)
        if size > BATCH_CHARS:
            yield batch
            batch, size = {}, 0
    yield {**batch, "cursor": cursor or {}}
