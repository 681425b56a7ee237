"""Replacing a damaged ledger while other commands, of any release, may have it open.

A new file under the old name would share its journal with whoever still has the old one open, and either could then
roll the other's changes back. So the file stays, and its content is replaced under SQLite's own exclusive lock. The
header goes first and returns last: after a crash in between, no release takes the file for a ledger.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import sqlite3
import time
from contextlib import closing, contextmanager, suppress
from typing import Callable, Iterator

from . import ledger
from .durable import sync_to_disk
from .state import state_path
from .tree import Tree

HEADER_BYTES = 100
# Where the header counts changes to the rows and to the schema. Open connections trust their caches by these.
COUNTERS = (24, 40, 92)


@contextmanager
def locked_file(try_lock: Callable[[int], bool]) -> Iterator[int]:
    """The ledger's descriptor, once no connection is reading or writing. `try_lock` locks the whole of a file."""
    fd = os.open(ledger.path(), os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + ledger.WAIT_S
    while not try_lock(fd):
        if time.monotonic() > deadline:
            # It stays open: closing it would drop the locks that other threads of this process hold on the file.
            raise ledger.busy()
        time.sleep(0.005)
    try:
        yield fd
    finally:
        os.close(fd)


@contextmanager
def one_repair() -> Iterator[None]:
    with Tree().folder(state_path(), create=True) as folder:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield


def keep_copy(fd: int) -> str | None:
    """Copies the locked file and its journal aside, and says where to. None if it is empty."""
    if not os.fstat(fd).st_size:
        return None
    kept = f"{ledger.path()}.damaged-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(2).hex()}"
    with suppress(FileNotFoundError):
        shutil.copyfile(f"{ledger.path()}-journal", f"{kept}-journal")
    try:
        with open(fd, "rb", closefd=False) as damaged, open(kept, "xb") as copy:
            shutil.copyfileobj(damaged, copy)
            copy.flush()
            sync_to_disk(copy.fileno())
    except OSError:
        _discard(kept)
        raise
    return kept


@contextmanager
def replacement(fd: int, kept: str | None) -> Iterator[sqlite3.Connection]:
    """A new ledger with every row that can be read from `kept`. It replaces the locked file when the block ends."""
    draft, whole = f"{ledger.path()}.draft", f"{ledger.path()}.whole"
    _discard(draft)
    with closing(sqlite3.connect(draft, isolation_level=None)) as db:
        db.row_factory = sqlite3.Row
        db.execute("PRAGMA secure_delete = ON")
        db.execute("BEGIN")
        ledger.create(db)
        # A repair that was killed while it copied has left the only whole form of what it had saved.
        sources = [whole] if os.pread(fd, HEADER_BYTES, 0) == bytes(HEADER_BYTES) and os.path.exists(whole) else [kept]
        for source in filter(None, sources):
            _salvage(source, db)
        yield db
        db.execute("COMMIT")
    os.rename(draft, whole)
    with Tree().folder(state_path()) as folder:
        sync_to_disk(folder)
    _overwrite(fd, whole)
    discard_drafts()


def discard_drafts() -> None:
    """They hold text that a purge would not find."""
    for ending in ("draft", "whole"):
        _discard(f"{ledger.path()}.{ending}")


def _overwrite(fd: int, whole: str) -> None:
    os.pwrite(fd, bytes(HEADER_BYTES), 0)
    sync_to_disk(fd)
    with suppress(FileNotFoundError):
        os.unlink(f"{ledger.path()}-journal")
    with open(whole, "rb") as source, open(fd, "wb", closefd=False) as target:
        header = bytearray(source.read(HEADER_BYTES))
        target.seek(HEADER_BYTES)
        shutil.copyfileobj(source, target)
        target.truncate()
    sync_to_disk(fd)
    count = b"\0" + os.urandom(3)
    for offset in COUNTERS:
        header[offset : offset + 4] = count
    os.pwrite(fd, header, 0)
    sync_to_disk(fd)


def _salvage(source: str, db: sqlite3.Connection) -> None:
    with closing(sqlite3.connect(source)) as old:
        old.text_factory = lambda raw: raw.decode(errors="replace")
        with suppress(sqlite3.DatabaseError):
            old.execute("PRAGMA writable_schema = ON")  # Also makes SQLite read a file that was cut short.
            ours = {row[0] for row in db.execute("SELECT name FROM sqlite_master")}
            tables = old.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall()
            for table, statement in tables:
                with suppress(sqlite3.DatabaseError):
                    if table not in ours:
                        db.execute(statement)  # A newer release's.
                    _copy_rows(old, db, table)


def _copy_rows(old: sqlite3.Connection, db: sqlite3.Connection, table: str) -> None:
    """From both ends, each as far as the damage."""
    name = '"' + table.replace('"', '""') + '"'
    columns = ["rowid", *(f'"{info[1]}"' for info in db.execute(f"PRAGMA table_info({name})"))]
    insert = f"INSERT OR IGNORE INTO {name} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    for order in ("ASC", "DESC"):
        with suppress(sqlite3.DatabaseError):
            for row in old.execute(f"SELECT {', '.join(columns)} FROM {name} ORDER BY rowid {order}"):
                db.execute(insert, row)
            return


def _discard(path: str) -> None:
    for name in (f"{path}-journal", path):
        with suppress(FileNotFoundError):
            os.unlink(name)
