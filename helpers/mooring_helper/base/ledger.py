"""The host's record of runs, events, handoffs and the trash. Older clients share it, so its schema only grows."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Iterator

from .errors import Refusal
from .state import now_ms, state_path

if TYPE_CHECKING:
    from . import protocol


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


@contextmanager
def transaction(wait_s: float = WAIT_S) -> Iterator[sqlite3.Connection]:
    """Commits, synced, unless the block raises. Keep it short: it holds every other writer up."""
    os.makedirs(state_path(), 0o700, exist_ok=True)
    with _connect(state_path("ledger.db"), wait_s) as db:
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA secure_delete = ON")  # What a purge takes out of a row leaves the file too.
        db.execute("BEGIN IMMEDIATE")
        if not _version(db):
            _create(db)
        yield db
        db.execute("COMMIT")


def query(sql: str, *values: object) -> list[sqlite3.Row]:
    """Reads without creating anything."""
    path = state_path("ledger.db")
    if not os.path.exists(path):
        return []
    with _connect(path, WAIT_S) as db:
        return db.execute(sql, values).fetchall() if _version(db) else []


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
def _connect(path: str, wait_s: float) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, timeout=wait_s, isolation_level=None)) as db:
        db.row_factory = sqlite3.Row
        try:
            yield db
        except sqlite3.OperationalError as error:
            if "locked" not in str(error):
                raise
            remedy: protocol.Remedy = {"kind": "find_ledger_holder"}
            raise Refusal("store_busy", "Mooring's ledger is locked by another command.", remedy) from error


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _create(db: sqlite3.Connection) -> None:
    for statement in SCHEMA.split(";"):
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {VERSION}")
