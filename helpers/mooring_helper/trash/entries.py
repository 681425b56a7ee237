"""The ledger's record of each parcel in the trash. It is written before anything moves, so it is also the plan."""

from __future__ import annotations

import json
import os
import re
import sqlite3
from typing import NamedTuple

from .. import ledger
from ..documents import Json
from ..errors import Refusal
from ..state import state_path
from ..stores.base import Parcel, Rows
from ..tree import Tree
from .transfer import Spot, remove

ENTRY_ID = re.compile(r"t[0-9a-z]{8,40}\Z")


class Entry(NamedTuple):
    """States: deleting, then trashed; from there restoring and restored, or purged."""

    id: str
    state: str
    store: str
    thread: str
    ms: int
    client: str
    manifest: Json  # `site`, `summary`, `threads`, `paths`, `rows`, `remains`, `bytes`

    @property
    def folder(self) -> str:
        return state_path("trash", self.id)

    @property
    def selections(self) -> list[Rows]:
        return [Rows(d, t, tuple(c), tuple(v), shared) for d, t, c, v, shared in self.manifest["rows"]]

    @property
    def shared_tables(self) -> list[str]:
        return [rows.table for rows in self.selections if rows.shared]

    @property
    def parcel(self) -> Parcel:
        databases: list[str | None] = list(dict.fromkeys(rows.database for rows in self.selections))
        return Parcel(self.folder, self.manifest["paths"], databases, [])

    def describe(self) -> Json:
        shown = {name: self.manifest[name] for name in ("site", "summary", "remains", "bytes")}
        return {"id": self.id, "state": self.state, "ms": self.ms, "client": self.client, **shown}


def find_entry(entry_id: str) -> Entry | None:
    if not ENTRY_ID.match(entry_id):
        raise Refusal("bad_usage", f"{entry_id!r} cannot name an entry of the trash.")
    return next(iter(select_entries("id = ?", entry_id)), None)


def select_entries(where: str, *values: object) -> list[Entry]:
    columns = "id, state, store, thread, ms, client, manifest"
    rows = ledger.query(f"SELECT {columns} FROM trash WHERE {where} ORDER BY ms DESC", *values)
    return [Entry._make([*row[:6], json.loads(row[6])]) for row in rows]


def save_entry(db: sqlite3.Connection, entry: Entry) -> None:
    columns = "id, state, store, thread, ms, client, manifest"
    db.execute(
        f"INSERT OR REPLACE INTO trash ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?)", [*entry[:6], json.dumps(entry[6])]
    )


def advance(entry: Entry, state: str, action: str | None = None, client: str = "", detail: str | None = None) -> Entry:
    """Records a new state, with its event. The caller holds the entry's leases or its lock."""
    with ledger.transaction() as db:
        save_entry(db, entry._replace(state=state))
        if action:
            ledger.add_event(db, entry.store, entry.thread, action, client, detail)
    return entry._replace(state=state)


def drop_folder(path: str) -> None:
    if os.path.lexists(path):
        with Tree().folder(os.path.dirname(path)) as parent:
            remove(Spot(parent, os.path.basename(path)))
