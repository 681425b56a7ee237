"""A thread's rows in a harness's database: counted, copied to an archive, deleted and put back."""

from __future__ import annotations

import hashlib
import os
import re
import sqlite3
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Iterator, Sequence

from ..base.durable import put_in_place
from ..base.errors import Obstacle, Refusal
from ..base.tree import Tree
from ..stores.base import Rows

if TYPE_CHECKING:
    from ..base import protocol


@contextmanager
def locked(tree: Tree, database: str) -> Iterator[sqlite3.Connection]:
    """The database under its write lock. The block commits, or nothing changes."""
    with tree.database(database, write=True) as db:
        try:
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA fullfsync = ON")
            db.execute("BEGIN IMMEDIATE")
            yield db
        except sqlite3.OperationalError as error:
            if "locked" not in str(error):
                raise
            raise Refusal("store_busy", f"{database} is locked by another program.", {"kind": "retry"}) from error


def count(db: sqlite3.Connection, rows: Rows) -> int:
    where, values = _where(rows)
    return int(db.execute(f"SELECT count(*) FROM {_quote(rows.table)} WHERE {where}", values).fetchone()[0])


def export(db: sqlite3.Connection, selections: Sequence[Rows], archive: str) -> None:
    """The archive appears whole and synced."""
    put_in_place({draft_archive(db, selections, archive): archive})


def draft_archive(db: sqlite3.Connection, selections: Sequence[Rows], archive: str) -> str:
    """Gives the path of the draft, which is not synced. Its columns have no type, so every value keeps its own."""
    draft = f"{archive}.draft"
    if os.path.exists(draft):
        os.unlink(draft)
    with closing(sqlite3.connect(draft)) as out:
        out.execute("PRAGMA journal_mode = OFF")
        out.execute("PRAGMA synchronous = OFF")
        for rows in selections:
            table, columns, (where, values) = _quote(rows.table), _columns(db, rows.table), _where(rows)
            names = ", ".join(map(_quote, columns))
            out.execute(f"CREATE TABLE IF NOT EXISTS {table} ({names})")
            found = db.execute(f"SELECT {names} FROM {table} WHERE {where}", values)
            out.executemany(f"INSERT INTO {table} VALUES ({_marks(columns)})", found)
        out.commit()
    return draft


def delete(db: sqlite3.Connection, selections: Sequence[Rows]) -> None:
    for rows in reversed(selections):
        if not rows.shared:
            where, values = _where(rows)
            db.execute(f"DELETE FROM {_quote(rows.table)} WHERE {where}", values)


def insert(db: sqlite3.Connection, archive: str, shared: Sequence[str], keep_existing: bool) -> None:
    """Puts rows back; safe to repeat. A different row with the same key is refused, or kept with `keep_existing`."""
    with closing(sqlite3.connect(archive)) as saved:
        for table in _tables(saved):
            columns = _columns(saved, table)
            rows = saved.execute(f"SELECT * FROM {_quote(table)} ORDER BY rowid")
            for number, row in enumerate(rows):
                if number == 0 and not set(columns) <= set(_columns(db, table)):
                    raise Refusal("store_unreadable", f"The table {table} has changed since these rows were taken.")
                if not _insert_row(db, table, dict(zip(columns, row))) and not (keep_existing or table in shared):
                    raise Refusal(
                        "occupied", f"The table {table} holds a different row in the place of one of its own."
                    )


def digest(archive: str, ignored: Sequence[str]) -> str:
    """Equal for two archives with the same rows, in whatever order."""
    with closing(sqlite3.connect(archive)) as saved:
        hashes = sorted(
            hashlib.sha256(ascii((table, row)).encode()).digest()
            for table in _tables(saved)
            if table not in ignored
            for row in saved.execute(f"SELECT * FROM {_quote(table)}")
        )
    return hashlib.sha256(b"".join(hashes)).hexdigest()


def is_plain(archive: str) -> bool:
    """Whether another host's archive is sound, with only what `export` makes: no view, trigger or computed column."""
    name = r'"(?:[^"]|"")+"'
    plain = re.compile(rf"CREATE TABLE {name} \({name}(?:, {name})*\)")
    try:
        with closing(sqlite3.connect(archive)) as saved:
            schema = [str(sql) for (sql,) in saved.execute("SELECT sql FROM sqlite_master")]
            return all(map(plain.fullmatch, schema)) and saved.execute("PRAGMA quick_check").fetchone() == ("ok",)
    except sqlite3.DatabaseError:
        return False


def narrow(archive: str, db: sqlite3.Connection) -> None:
    """Drops the columns of an archive that `db` lacks, since two hosts may run different releases of a harness."""
    with closing(sqlite3.connect(archive, isolation_level=None)) as saved:
        # Every table is made anew, which keeps their order.
        saved.execute("BEGIN")
        for table in _tables(saved):
            ours, theirs, name = _columns(db, table), _columns(saved, table), _quote(table)
            common = ", ".join(_quote(column) for column in theirs if column in ours)
            if common:
                saved.execute(f"CREATE TABLE narrowed AS SELECT {common} FROM {name} ORDER BY rowid")
            elif saved.execute(f"SELECT 1 FROM {name}").fetchall():
                remedy: protocol.Remedy = {"kind": "match_releases"}
                raise Obstacle("refused", f"the destination's database has no table {table} for its rows", remedy)
            saved.execute(f"DROP TABLE {name}")
            if common:
                saved.execute(f"ALTER TABLE narrowed RENAME TO {name}")
        saved.execute("COMMIT")


def _insert_row(db: sqlite3.Connection, table: str, row: dict[str, object]) -> bool:
    equal = " AND ".join(f"{_quote(column)} IS ?" for column in row)
    if db.execute(f"SELECT 1 FROM {_quote(table)} WHERE {equal}", list(row.values())).fetchone():
        return True
    try:
        names = ", ".join(map(_quote, row))
        db.execute(f"INSERT OR ABORT INTO {_quote(table)} ({names}) VALUES ({_marks(list(row))})", list(row.values()))
    except sqlite3.IntegrityError as error:
        if "UNIQUE" not in str(error):
            raise Refusal("store_unreadable", f"The table {table} does not take these rows: {error}") from error
        # SQLite hands a deleted row's number out again. Such a number means nothing, so the row takes a new one.
        keys = [info for info in db.execute(f"PRAGMA table_info({_quote(table)})") if info[5]]
        if len(keys) != 1 or keys[0][2].upper() != "INTEGER" or keys[0][1] not in row:
            return False
        return _insert_row(db, table, {column: value for column, value in row.items() if column != keys[0][1]})
    return True


def _tables(db: sqlite3.Connection) -> list[str]:
    return [row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid")]


def _columns(db: sqlite3.Connection, table: str) -> list[str]:
    return [info[1] for info in db.execute(f"PRAGMA table_info({_quote(table)})")]


def _where(rows: Rows) -> tuple[str, list[str]]:
    marks = ", ".join(f"?{number + 1}" for number in range(len(rows.values)))
    # Qualified, because SQLite takes an unknown name in double quotes for a string.
    return " OR ".join(f"{_quote(rows.table)}.{_quote(c)} IN ({marks})" for c in rows.columns), list(rows.values)


def _marks(columns: Sequence[str]) -> str:
    return ", ".join("?" * len(columns))


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
