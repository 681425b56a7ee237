"""Codex's SQLite files. The number in each name is the version of its schema."""

from __future__ import annotations

import os
import re
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Iterator, NamedTuple

from ...base.errors import Refusal
from ..base import Rows, Store, remembered

if TYPE_CHECKING:
    import sqlite3

STATE = "state_5.sqlite"
# Those whose rows are keyed by a thread's id, or by a rollout's.
VERSIONS = {"state": 5, "thread_history": 1, "goals": 1, "queue": 1, "memories": 1, "logs": 2}
KEY_COLUMNS = ("thread_id", "child_thread_id", "session_id")
KEPT_BY_TRIGGERS = ("queued_thread_revisions",)
MAX_ROWS = 500_000
THREAD_QUERY = """
    SELECT substr(id, 1, 200), substr(rollout_path, 1, 4096), substr(name, 1, 1000), substr(preview, 1, 1000),
           substr(cwd, 1, 4096), substr(git_branch, 1, 1000), substr(source, 1, 4096),
           created_at_ms + 0, updated_at_ms + 0
    FROM threads"""


class ThreadRow(NamedTuple):
    id: object
    rollout_path: object
    name: object
    preview: object
    cwd: object
    git_branch: object
    source: object
    created_ms: object
    updated_ms: object


def folder(store: Store) -> str:
    return os.path.normpath(store.env.get("CODEX_SQLITE_HOME") or store.path)


def state_path(store: Store) -> str:
    return f"{folder(store)}/{STATE}"


def existing(store: Store) -> list[str]:
    """The paths of the known databases. Refuses if one has a successor, whose rows would be overlooked."""
    names = store.tree.scan(folder(store))
    for name in names:
        match = re.fullmatch(r"(\w+)_([0-9]{1,9})\.sqlite", name)
        if match and int(match[2]) > VERSIONS.get(match[1], int(match[2])):
            raise _unreadable(f"{folder(store)}/{name}", "its schema is newer than this Mooring knows")
    known = (f"{family}_{version}.sqlite" for family, version in VERSIONS.items())
    return [f"{folder(store)}/{name}" for name in known if name in names]


@contextmanager
def opened(store: Store, path: str) -> Iterator[sqlite3.Connection]:
    import sqlite3

    try:
        with store.tree.database(path) as connection:
            connection.text_factory = lambda raw: raw.decode("utf-8", "replace")
            yield connection
    except (sqlite3.Error, OSError) as error:
        if "locked" in str(error):
            raise Refusal("store_busy", f"{path} is locked by another program.", {"kind": "retry"}) from error
        raise _unreadable(path, str(error)) from error


def _unreadable(path: str, why: str) -> Refusal:
    message = f"{path} cannot be understood: {why}. Mooring changes nothing in a store that it does not understand."
    return Refusal("store_unreadable", message, {"kind": "upgrade"})


def thread_rows(store: Store, only: str | None = None) -> dict[object, ThreadRow]:
    if state_path(store) not in existing(store):
        return {}
    with opened(store, state_path(store)) as connection:
        rows = connection.execute(f"{THREAD_QUERY} WHERE id = ?", [only]) if only else connection.execute(THREAD_QUERY)
        return {row[0]: ThreadRow(*row) for row in islice(rows, MAX_ROWS)}


@remembered
def require_known_schema(store: Store) -> None:
    thread_rows(store, "no thread")


def rows_of(store: Store, ids: list[str]) -> list[Rows]:
    """The rows keyed by any of these ids."""
    known = None if store.memory is None else _ids_by_table(store)
    if known is not None:
        return [Rows(*table, tuple(ids)) for table, held in known.items() if not held.isdisjoint(ids)]
    found = []
    for path in existing(store):
        with opened(store, path) as connection:
            for table, keys in _keyed_tables(connection):
                if any(_holds(connection, table, key, ids) for key in keys):
                    found.append(Rows(path, table, keys, tuple(ids)))
    return found


def _keyed_tables(connection: sqlite3.Connection) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Tables are found by their columns, since Codex adds some every month."""
    tables = [row[0] for row in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    for table in sorted(tables, key=lambda name: name != "threads"):
        columns = [row[0] for row in connection.execute("SELECT name FROM pragma_table_info(?)", [table])]
        if table not in KEPT_BY_TRIGGERS:
            yield table, ("id",) if table == "threads" else tuple(key for key in KEY_COLUMNS if key in columns)


@remembered
def _ids_by_table(store: Store) -> dict[tuple[str, str, tuple[str, ...]], set[object]] | None:
    """By database, table and key columns. None if they are too many to keep."""
    found: dict[tuple[str, str, tuple[str, ...]], set[object]] = {}
    for path in existing(store):
        with opened(store, path) as connection:
            for table, keys in _keyed_tables(connection):
                held = found[path, table, keys] = set()
                for key in keys:
                    query = f"SELECT substr({key}, 1, 200) FROM (SELECT DISTINCT {key} FROM {_quote(table)})"
                    held.update(row[0] for row in islice(connection.execute(query), MAX_ROWS))
                if sum(map(len, found.values())) >= MAX_ROWS:
                    return None
    return found


def _quote(table: str) -> str:
    return '"' + table.replace('"', '""') + '"'


def _holds(connection: sqlite3.Connection, table: str, column: str, ids: list[str]) -> bool:
    query = f"SELECT 1 FROM {_quote(table)} WHERE {column} = ? LIMIT 1"
    return any(connection.execute(query, [key]).fetchone() for key in ids)
