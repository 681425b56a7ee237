"""The host's cache of thread summaries: only changed files are read, and only changed rows cross the link.

Each change gets a generation. A client's cursor names the last one that it has seen.
"""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, suppress
from typing import Container, Dict, Iterable, Iterator, Optional, Tuple, TypeVar

from ..base.documents import Json, encode
from ..base.state import state_path
from ..places.place import PACKAGE_FOLDER
from ..places.sites import Site
from ..stores.base import Sighting
from ..system import machine
from ..system.forks import share_out
from ..system.writable import network_filesystem
from . import directories
from .summaries import describe_listed

SCHEMA = """
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = TRUNCATE;
    CREATE TABLE IF NOT EXISTS cache (identity TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS threads (
        store TEXT, id TEXT, stamp TEXT, generation INTEGER, row BLOB, PRIMARY KEY (store, id)
    );
    CREATE INDEX IF NOT EXISTS stamps ON threads (store, id, stamp);
    CREATE INDEX IF NOT EXISTS generations ON threads (generation);
"""
ROWS_PER_LINE = 200

T = TypeVar("T")
# None for a store that could not be scanned: its last known threads stay.
Scan = Optional[Dict[str, Sighting]]
Seen = Tuple[str, Sighting, str]  # A thread, and its stamp in the cache.
Change = Tuple[str, str, Optional[str], bytes]  # A store, a thread, its stamp unless it is gone, and its row.


def changes_since(cursor: str | None, scans: list[tuple[Site, Scan]]) -> Iterator[bytes]:
    """Lines of JSON: arrays of rows, each as soon as it is read, and then an object with `cursor` and `complete`.

    With `complete` the rows are all the threads, and replace what the client has. A row may come twice.
    """
    if not network_filesystem():
        # Each version of the helper has its own, since it may read stores differently.
        path = state_path("cache", f"inventory-{os.path.basename(os.path.dirname(PACKAGE_FOLDER))}.db")
        try:
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            yield from _refresh(path, cursor, scans)
            return
        except (OSError, sqlite3.OperationalError):
            pass  # Locked, full or read-only.
        except sqlite3.DatabaseError:
            with suppress(OSError):
                os.unlink(path)
    yield from _refresh(":memory:", None, scans)


def _refresh(path: str, cursor: str | None, scans: list[tuple[Site, Scan]]) -> Iterator[bytes]:
    """No transaction is open at a `yield`, where a slow client can hold this up for any time."""
    with closing(sqlite3.connect(path, timeout=2, isolation_level=None)) as db:
        db.executescript(SCHEMA)
        changed: list[Change] = []
        for batch in _find_changes(db, scans):
            changed += batch
            yield _line(row for _, _, _, row in batch)
        identity = os.urandom(8).hex()
        if not db.execute("SELECT * FROM cache").fetchall():
            # The client has every row, and stores them meanwhile. Unless the cache does take this identity, the
            # cursor is simply unknown next time.
            yield encode({"cursor": f"{_era(identity)}.{int(bool(changed))}", "complete": True}) + b"\n"
            with suppress(sqlite3.Error):
                _record(db, None, changed, identity)
            return
        others, ending = _record(db, cursor, changed, identity)
    yield from map(_line, _batches(others))
    yield encode(ending) + b"\n"


def _era(identity: str) -> str:
    """Nothing is synced, so a power cut can take generations back: a cursor lasts for one boot."""
    return f"{identity}.{machine.boot_id()[:8]}"


def _record(
    db: sqlite3.Connection, cursor: str | None, changed: list[Change], new_identity: str
) -> tuple[list[bytes], Json]:
    """Stores the changes. Gives the rows that the client lacks beside them, and its new cursor."""
    identity = db.execute("SELECT identity FROM cache").fetchone()
    db.execute("BEGIN IMMEDIATE" if changed or not identity else "BEGIN")
    if not identity:
        db.execute("INSERT INTO cache SELECT ? WHERE NOT EXISTS (SELECT * FROM cache)", [new_identity])
        identity = db.execute("SELECT identity FROM cache").fetchone()
    latest = db.execute("SELECT max(generation) FROM threads").fetchone()[0] or 0
    db.executemany(f"INSERT OR REPLACE INTO threads VALUES (?, ?, ?, {latest + 1}, ?)", changed)
    era = _era(identity[0])
    seen_era, _, seen = (cursor or "").rpartition(".")
    complete = seen_era != era or not seen.isdigit() or int(seen) > latest
    lacked = "stamp IS NOT NULL" if complete else f"generation > {int(seen)}"
    others = [row for (row,) in db.execute(f"SELECT row FROM threads WHERE generation <= {latest} AND {lacked}")]
    db.execute("COMMIT")
    return others, {"cursor": f"{era}.{latest + bool(changed)}", "complete": complete}


def _find_changes(db: sqlite3.Connection, scans: list[tuple[Site, Scan]]) -> Iterator[list[Change]]:
    known: dict[str, dict[str, str]] = {}
    for store, thread, stamp in db.execute("SELECT store, id, stamp FROM threads WHERE stamp IS NOT NULL"):
        known.setdefault(store, {})[thread] = stamp
    for site, sightings in scans:
        if sightings is None:
            known.pop(site.key, None)
            continue
        stamps = known.get(site.key, {})
        chosen = directories.stamps(site)
        now = ((thread, seen, _stamp(seen) + chosen.get(thread, "")) for thread, seen in sightings.items())
        yield from _read(site, [one for one in now if stamps.pop(one[0], None) != one[2]], chosen)
    for store, stamps in known.items():
        for threads in _batches(list(stamps)):
            yield [(store, thread, None, encode({"store": store, "id": thread, "gone": True})) for thread in threads]


def _read(site: Site, changed: list[Seen], chosen: Container[str]) -> Iterator[list[Change]]:
    def read(batch: list[Seen]) -> bytes:
        return b"\n".join(encode(describe_listed(site, thread, seen, thread in chosen)) for thread, seen, _ in batch)

    batches = _batches(changed)
    results = share_out(read, batches) if site.store.reads_in_forks else zip(batches, map(read, batches))
    for batch, rows in results:
        yield [(site.key, thread, stamp, row) for (thread, _, stamp), row in zip(batch, rows.split(b"\n"))]


def _stamp(sighting: Sighting) -> str:
    return sighting.stamp if sighting.stamp.isascii() else ascii(sighting.stamp)


def _batches(items: list[T]) -> list[list[T]]:
    return [items[start : start + ROWS_PER_LINE] for start in range(0, len(items), ROWS_PER_LINE)]


def _line(rows: Iterable[bytes]) -> bytes:
    return b"[" + b",".join(rows) + b"]\n"
