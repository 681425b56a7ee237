"""The host's record of runs, events, handoffs and the trash. Older clients share it, so its schema only grows."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, contextmanager, suppress
from typing import Iterator

from .errors import Refusal
from .state import now_ms, state_path

VERSION = 1
WAIT_S = 20.0
SCHEMA = """
    CREATE TABLE events (
        seq INTEGER PRIMARY KEY, ms INTEGER NOT NULL, store TEXT NOT NULL, thread TEXT, run TEXT, line INTEGER,
        action TEXT NOT NULL, client TEXT, detail TEXT, UNIQUE (run, line)
    );
    CREATE INDEX events_by_thread ON events (store, thread);
    CREATE TABLE runs (id TEXT PRIMARY KEY, store TEXT NOT NULL, thread TEXT, record TEXT NOT NULL);
    CREATE INDEX runs_by_thread ON runs (store, thread);
    CREATE TABLE trash (
        id TEXT PRIMARY KEY, state TEXT NOT NULL, store TEXT NOT NULL, thread TEXT NOT NULL, ms INTEGER NOT NULL,
        client TEXT NOT NULL, manifest TEXT NOT NULL
    );
    CREATE TABLE handoffs (
        id TEXT PRIMARY KEY, state TEXT NOT NULL, store TEXT NOT NULL, thread TEXT NOT NULL, ms INTEGER NOT NULL,
        document TEXT NOT NULL
    );
    CREATE INDEX handoffs_by_thread ON handoffs (store, thread)
"""
# Added to a ledger of any age by the first write, so that finding an entry does not slow as the table grows.
INDEXES = {"trash_by_state": "trash (state)", "trash_by_thread": "trash (thread)", "trash_by_store": "trash (store)"}
# An empty file that says that there has been a ledger, since one that was emptied looks like a new one.
MARK = "ledger.made"
EMPTIED = "it has been emptied or removed"
SIGNS_OF_DAMAGE = ("no such table", "no such column", "unsupported file format", "Could not decode")


class Damaged(Refusal):
    """The ledger cannot be believed. Like a failed look, that frees nothing."""

    def __init__(self, cause: object) -> None:
        super().__init__(
            "store_unreadable", f"Mooring's ledger, {path()}, is damaged: {cause}.", {"kind": "repair_ledger"}
        )


def path() -> str:
    return state_path("ledger.db")


@contextmanager
def transaction(wait_s: float = WAIT_S) -> Iterator[sqlite3.Connection]:
    """Commits, synced, unless the block raises. Keep it short: it holds every other writer up."""
    os.makedirs(state_path(), 0o700, exist_ok=True)
    with _connect(wait_s) as db:
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA fullfsync = ON")
        db.execute("PRAGMA secure_delete = ON")  # What a purge takes out of a row leaves the file too.
        db.execute("BEGIN IMMEDIATE")
        if not _version(db):
            if _has_existed():
                raise Damaged(EMPTIED)
            create(db)
        _add_indexes(db)
        yield db
        db.execute("COMMIT")
    with suppress(OSError):
        os.close(os.open(state_path(MARK), os.O_CREAT, 0o600))


def query(sql: str, *values: object, wait_s: float = WAIT_S) -> list[sqlite3.Row]:
    """Reads without creating anything."""
    has_existed = _has_existed()  # Asked first: a ledger that is made meanwhile was not emptied.
    if os.path.exists(path()):
        with _connect(wait_s) as db:
            if _version(db):
                return db.execute(sql, values).fetchall()
    if has_existed:
        raise Damaged(EMPTIED)
    return []


def query_if_sound(sql: str, *values: object) -> list[sqlite3.Row]:
    """For what must go on with a damaged ledger, such as starting and stopping a run, and can do without the rows."""
    with suppress(Damaged):
        return query(sql, *values)
    return []


def plain_damage() -> Damaged | None:
    """What a glance shows. It waits for nobody, and reads no row."""
    try:
        query("SELECT 1 FROM trash LIMIT 0", wait_s=0)
    except (Refusal, sqlite3.Error) as error:
        return error if isinstance(error, Damaged) else None
    return None


def create(db: sqlite3.Connection) -> None:
    for statement in SCHEMA.split(";"):
        db.execute(statement)
    _add_indexes(db)
    db.execute(f"PRAGMA user_version = {VERSION}")


def busy() -> Refusal:
    return Refusal("store_busy", "Mooring's ledger is locked by another command.", {"kind": "find_ledger_holder"})


def add_event(
    db: sqlite3.Connection, store_key: str, thread: str | None, action: str, client: str, detail: str | None = None
) -> None:
    values = (now_ms(), store_key, thread, action, text(client), text(detail))
    db.execute("INSERT INTO events (ms, store, thread, action, client, detail) VALUES (?, ?, ?, ?, ?, ?)", values)


def log_event(store_key: str, thread: str | None, action: str, client: str, detail: str | None = None) -> None:
    with transaction() as db:
        add_event(db, store_key, thread, action, client, detail)


def text(value: object) -> str | None:
    """Untrusted text in a form that SQLite accepts."""
    return None if value in (None, "") else str(value)[:4000].encode(errors="replace").decode()


@contextmanager
def _connect(wait_s: float) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path(), timeout=wait_s, isolation_level=None)) as db:
        db.row_factory = sqlite3.Row
        try:
            yield db
        except sqlite3.DatabaseError as error:
            # Before Python 3.11 a SQLite error carries only its class and its text.
            if type(error) is sqlite3.DatabaseError or str(error).startswith(SIGNS_OF_DAMAGE):
                raise Damaged(str(error)[:100]) from error
            if "locked" in str(error):
                raise busy() from error
            raise


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _add_indexes(db: sqlite3.Connection) -> None:
    for name, columns in INDEXES.items():
        db.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {columns}")


def _has_existed() -> bool:
    """Older releases leave no mark, but put nothing in the trash before its row."""
    if os.path.exists(state_path(MARK)):
        return True
    return os.path.isdir(state_path("trash")) and any(name.startswith("t") for name in os.listdir(state_path("trash")))
