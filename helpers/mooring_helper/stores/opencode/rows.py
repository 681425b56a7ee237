"""Which rows of OpenCode's database make up a thread. The schema is asked, since tables come and go by release."""

from __future__ import annotations

import os
import re
import sqlite3
from contextlib import closing

from ...base.errors import Refusal
from ..base import Rows
from ..plain import ID

SESSION_TABLES = ("session", "session_v2")
EVENT_TABLES = ("event_sequence", "event")
CREDENTIAL_TABLES = {"account", "account_state", "control_account", "credential"}
NO_PROJECT = ("global", "/")


def tables(database: sqlite3.Connection) -> set[str]:
    return {row[0] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def columns(database: sqlite3.Connection, table: str) -> set[str]:
    return {row[0] for row in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def family(database: sqlite3.Connection, thread: str) -> list[str]:
    """A thread, then its subagent threads at every depth."""
    found = [thread]
    for parent in found:
        found.extend(child for child in _related(database, "id", "parent_id", [parent]) if child not in found)
    return found


def forks(database: sqlite3.Connection, threads: list[str]) -> list[str]:
    """Version 2 links a fork to its source, and may read through the link."""
    return [fork for fork in _related(database, "id", "fork_session_id", threads) if fork not in threads]


def plan_stems(database: sqlite3.Connection, threads: list[str]) -> list[str]:
    """When each thread was made, a dash and its slug: the name of its plan."""
    if "slug" not in columns(database, "session"):
        return []
    return _related(database, "time_created || '-' || slug", "id", threads, ("session",))


def _related(
    database: sqlite3.Connection, wanted: str, key: str, values: list[str], within: tuple[str, ...] = SESSION_TABLES
) -> list[str]:
    found = {
        row[0]
        for table in within
        if key in columns(database, table)
        for value in values
        for row in database.execute(f"SELECT {wanted} FROM {table} WHERE {key} = ?", (value,))
    }
    return sorted(value for value in found if isinstance(value, str) and ID.fullmatch(value))


def thread_rows(database: sqlite3.Connection, path: str, threads: list[str]) -> list[Rows] | None:
    """None if the schema has rows that depend on a thread's and cannot be told by its id."""
    known = tables(database) - CREDENTIAL_TABLES
    if any(re.fullmatch(r"session_v\d+", table) and table not in SESSION_TABLES for table in known):
        return None
    query = 'SELECT "table", "from", "to" FROM pragma_foreign_key_list(?)'
    links = {table: database.execute(query, (table,)).fetchall() for table in sorted(known)}
    keys: dict[str, tuple[str, ...]] = {}
    for table, targets in links.items():
        to_session = tuple(column for target, column, _ in targets if target in SESSION_TABLES)
        if table in SESSION_TABLES:
            keys[table] = ("id",)
        elif table in EVENT_TABLES:
            keys[table] = ("aggregate_id",)
        elif "session_id" in columns(database, table):
            keys[table] = tuple(dict.fromkeys(("session_id", *to_session)))
        elif to_session:
            keys[table] = to_session
    for table in sorted(known - keys.keys()):
        # A column that refers to one with threads' ids holds them too, as in Kilo's messages between subagents.
        through = tuple(column for target, column, to in links[table] if to in keys.get(target, ()))
        if through:
            keys[table] = through
    parents = {
        table: {target for target, *_ in targets if target in keys} - {table} for table, targets in links.items()
    }
    if any(parents[table] for table in known if table not in keys):
        return None
    ordered: list[str] = []
    while len(ordered) < len(keys):
        ready = [table for table in keys if table not in ordered and parents[table] <= set(ordered)]
        if not ready:
            return None
        ordered += ready
    projects = tuple(_related(database, "project_id", "id", threads))
    shared = [Rows(path, "project", ("id",), projects, shared=True)] if "project" in known else []
    return shared + [Rows(path, table, keys[table], tuple(threads)) for table in ordered]


def project_of(database: sqlite3.Connection, directory: str) -> tuple[str, str]:
    """The id and root of the project that holds a directory. OpenCode adopts threads into one that it meets later."""
    roots = database.execute("SELECT id, worktree FROM project ORDER BY length(worktree) DESC, time_updated DESC")
    return next(((key, root) for key, root in roots if f"{directory}/".startswith(f"{root}/")), NO_PROJECT)


def rebind(rows_file: str, directory: str, project: str, root: str) -> None:
    """Points a parcel's sessions at a directory and a project of this machine."""
    with closing(sqlite3.connect(rows_file)) as rows, rows:
        if tables(rows) & CREDENTIAL_TABLES:
            raise Refusal("refused", "The thread came with rows of the credential tables.")
        inside = os.path.relpath(directory, root)
        _set(rows, "session", directory=directory, project_id=project, path="" if inside == "." else inside)
        _set(rows, "session", workspace_id=None)
        # The row is used only where the project is missing. Its start-up commands belong to the other machine.
        rows.execute("DELETE FROM project WHERE rowid > (SELECT min(rowid) FROM project)")
        _set(rows, "project", id=project, worktree=root, vcs=None, name=None, commands=None, sandboxes="[]")


def _set(rows: sqlite3.Connection, table: str, **values: str | None) -> None:
    for column in columns(rows, table).intersection(values):
        rows.execute(f"UPDATE {table} SET {column} = ?", (values[column],))
