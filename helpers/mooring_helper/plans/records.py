"""The ledger's record of each parcel in the trash. It is written before anything moves, so it is also the plan."""

from __future__ import annotations

import fcntl
import json
import os
import re
import sqlite3
from contextlib import contextmanager
from typing import TYPE_CHECKING, Iterable, Iterator, NamedTuple, Sequence

from ..base import ledger
from ..base.documents import Json, parse_object
from ..base.errors import Obstacle, Refusal
from ..base.state import state_path
from ..base.tree import Tree
from ..leases.held import MOVING as MOVING
from ..leases.held import UNSETTLED as UNSETTLED
from ..places.sites import Site, rebase
from ..stores.base import Parcel, Rows
from . import labels
from .transfer import Location, remove

if TYPE_CHECKING:
    from ..base import protocol


ENTRY_ID = re.compile(r"t[0-9a-z]{8,40}\Z")
WAITING = ("departed", "staged")  # Only word from the move's other side can settle these.

ENDED = ("restored", "undone", "purged")  # These have no folder.
COLUMNS = "id, state, store, thread, ms, client, manifest"
IDS_PER_QUERY = 500


class TrashEntry(NamedTuple):
    """States: deleting, then trashed or undone; from trashed, restoring and restored, or purged. `move` adds more."""

    id: str
    state: str
    store: str
    thread: str
    ms: int
    client: str
    manifest: Json  # `site`, `summary`, `threads`, `paths`, `rows`, `remains`, `bytes`; for a move, `move`

    @property
    def folder(self) -> str:
        return state_path("trash", self.id)

    @property
    def selections(self) -> list[Rows]:
        return [Rows(d, t, tuple(c), tuple(v), shared) for d, t, c, v, shared in self.manifest["rows"]]

    @property
    def shared_tables(self) -> list[str]:
        if "shared" in self.manifest:
            return list(self.manifest["shared"])
        return [rows.table for rows in self.selections if rows.shared]

    @property
    def has_moved(self) -> bool:
        return bool(self.manifest.get("move", {}).get("committed"))

    @property
    def peer(self) -> str:
        """The other end of a move, in a sentence."""
        peer = self.manifest["move"]["peer"]
        return f"the sandbox {peer['host']}:{peer['sandbox']}" if peer["sandbox"] else str(peer["host"])

    @property
    def parcel(self) -> Parcel:
        # A parcel from another store comes with destinations, in place of the selections that made it.
        databases = self.manifest.get("databases")
        if databases is None:
            databases = list(dict.fromkeys(rows.database for rows in self.selections))
        return Parcel(self.folder, self.manifest["paths"], databases, [])

    def at(self, site: Site) -> TrashEntry:
        """The entry with the key and the paths that its store has today."""
        if site.describe() == self.manifest["site"]:
            return self
        old, new = _differing_starts(self.manifest["site"]["path"], site.store.path)

        def today(path: str | None) -> str | None:
            return path and rebase(path, old, new)

        summary = {**self.manifest["summary"], "store": site.key, "file": today(self.manifest["summary"].get("file"))}
        manifest = {**self.manifest, "site": site.describe(), "summary": summary}
        for name in {"paths", "databases"} & manifest.keys():
            manifest[name] = [today(path) for path in manifest[name]]
        if "rows" in manifest:
            manifest["rows"] = [[today(database), *rest] for database, *rest in manifest["rows"]]
        if manifest.get("work"):
            manifest["work"] = {name: today(path) for name, path in manifest["work"].items()}
        return self._replace(store=site.key, manifest=manifest)

    def describe(self) -> protocol.TrashEntry:
        return {
            "id": self.id,
            "state": self.state,
            "ms": self.ms,
            "client": self.client,
            "move": self.manifest.get("move"),
            "site": self.manifest["site"],
            "summary": self.manifest["summary"],
            "remains": self.manifest["remains"],
            "bytes": self.manifest["bytes"],
        }


def _differing_starts(old: str, new: str) -> tuple[str, str]:
    """The folder that was renamed, before and after. A thread's files may lie beside its store as well as in it."""
    while os.path.basename(old) == os.path.basename(new) and "/" not in map(os.path.dirname, (old, new)) and old != new:
        old, new = os.path.dirname(old), os.path.dirname(new)
    return old, new


def parse_entry(fields: Json) -> TrashEntry | None:
    """From a row or a label. None unless it has all that every release needs in order to list it."""
    entry = TrashEntry._make(fields.get(name) for name in TrashEntry._fields)
    if [type(value) for value in entry] != [str, str, str, str, int, str, dict] or not ENTRY_ID.match(entry.id):
        return None
    needed = {"site": dict, "summary": dict, "remains": list, "bytes": int}
    return entry if all(isinstance(entry.manifest.get(name), kind) for name, kind in needed.items()) else None


def parse_row(row: sqlite3.Row) -> TrashEntry | None:
    return parse_entry({**row, "manifest": parse_object(str(row["manifest"]).encode())})


def find_entry(entry_id: str) -> TrashEntry | None:
    return next(iter(select_entries("id = ?", _checked(entry_id))), None)


def find_entries(entry_ids: Iterable[str]) -> dict[str, TrashEntry]:
    """Those that exist, by their ids."""
    wanted, found = list(map(_checked, entry_ids)), []
    for start in range(0, len(wanted), IDS_PER_QUERY):
        some = wanted[start : start + IDS_PER_QUERY]
        found += select_entries(f"id IN ({','.join('?' * len(some))})", *some)
    return {entry.id: entry for entry in found}


def _checked(entry_id: str) -> str:
    if not ENTRY_ID.match(entry_id):
        raise Refusal("bad_usage", f"{entry_id!r} cannot name an entry of the trash.")
    return entry_id


def require_entry(entry_id: str) -> TrashEntry:
    entry = find_entry(entry_id)
    if entry is None:
        raise Refusal("not_found", "It is not in the trash.")
    return entry


def require_trashed(entry_id: str) -> TrashEntry:
    return check_trashed(find_entry(entry_id))


def check_trashed(entry: TrashEntry | None) -> TrashEntry:
    if entry is None:
        raise Refusal("not_found", "It is not in the trash.")
    if entry.state in MOVING:
        raise Obstacle("held", f"its move to {entry.peer} is not finished")
    if entry.state in UNSETTLED:
        raise Obstacle("held", f"a {UNSETTLED[entry.state]} of it is not finished", {"kind": "retry"})
    if entry.state != "trashed":
        raise Refusal("not_found", "It is no longer in the trash.")
    return entry


@contextmanager
def exclusive(entry: TrashEntry) -> Iterator[None]:
    """Keeps a restore and a purge of one entry apart."""
    if not os.path.isdir(entry.folder):
        raise Refusal("not_found", "It is no longer in the trash.")
    with Tree().folder(entry.folder) as fd:
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Obstacle("held", "another command is restoring or purging it", {"kind": "retry"}) from None
        if not os.path.isdir(entry.folder):
            raise Refusal("not_found", "It is no longer in the trash.")
        yield


def select_entries(where: str, *values: object) -> list[TrashEntry]:
    rows = ledger.query(f"SELECT {COLUMNS} FROM trash WHERE {where} ORDER BY rowid DESC", *values)
    entries = list(filter(None, map(parse_row, rows)))
    if len(entries) < len(rows):
        raise ledger.Damaged("an entry of the trash cannot be read")
    return entries


def entries_named(name: str) -> list[TrashEntry]:
    """The entry with that id, and those of threads whose id starts or ends so. Only an index is read in full."""
    of_threads = "SELECT rowid FROM trash WHERE substr(thread, 1, length(?1)) = ?1 OR substr(thread, -length(?1)) = ?1"
    return select_entries(f"rowid IN ({of_threads} UNION SELECT rowid FROM trash WHERE id = ?1)", name)


def insert_row(db: sqlite3.Connection, entry: TrashEntry) -> None:
    """An entry keeps its row number, which gives the order of entries whatever the clock has done."""
    values = "(SELECT rowid FROM trash WHERE id = ?1), ?1, ?2, ?3, ?4, ?5, ?6, ?7"
    db.execute(f"INSERT OR REPLACE INTO trash (rowid, {COLUMNS}) VALUES ({values})", [*entry[:6], json.dumps(entry[6])])


def save_entry(db: sqlite3.Connection, entry: TrashEntry) -> None:
    """The label comes first, so no other side ever acts on a verdict that only the ledger holds."""
    if entry.state not in ENDED:
        labels.write_label(entry.folder, entry._asdict())
    insert_row(db, entry)


def make_folder(entry: TrashEntry) -> None:
    """Follows the entry's first row, and comes before anything leaves the store."""
    labels.write_label(entry.folder, entry._asdict(), create=True)


def advance(
    entry: TrashEntry, state: str, action: str | None = None, client: str = "", detail: str | None = None
) -> TrashEntry:
    """Records a new state, with its event. The caller holds the entry's leases or its lock."""
    with ledger.transaction() as db:
        save_entry(db, entry._replace(state=state))
        if action:
            ledger.add_event(db, entry.store, entry.thread, action, client, detail)
    return entry._replace(state=state)


def make_folders(entries: Sequence[TrashEntry]) -> None:
    """`make_folder` for several entries."""
    for entry in entries:
        os.makedirs(entry.folder, 0o700, exist_ok=True)
    labels.write_labels({entry.folder: entry._asdict() for entry in entries})


def advance_together(
    entries: Sequence[TrashEntry], state: str, action: str | None = None, client: str = ""
) -> list[TrashEntry]:
    """`advance` for several entries, in one transaction."""
    entries = [entry._replace(state=state) for entry in entries]
    if not entries:
        return []
    with ledger.transaction() as db:
        if state not in ENDED:
            labels.write_labels({entry.folder: entry._asdict() for entry in entries})
        for entry in entries:
            insert_row(db, entry)
            if action:
                detail = f"to the trash as {entry.id}" if state == "trashed" else None
                ledger.add_event(db, entry.store, entry.thread, action, client, detail)
    return entries


def swap(entry: TrashEntry, state: str, action: str | None = None, detail: str | None = None) -> TrashEntry:
    """Like `advance`, but only from the state last seen: in a removed sandbox no lease keeps two steps apart."""
    with ledger.transaction() as db:
        row = db.execute("SELECT state FROM trash WHERE id = ?", [entry.id]).fetchone()
        if row is None:
            raise ledger.Damaged(f"it has lost the entry {entry.id}")
        if row["state"] != entry.state:
            raise Obstacle("held", "another command has ended its move", {"kind": "find_thread"})
        save_entry(db, entry._replace(state=state))
        if action:
            ledger.add_event(db, entry.store, entry.thread, action, entry.client, detail)
    return entry._replace(state=state)


def clear_away(entry: TrashEntry, state: str) -> None:
    """Drops the folder of an entry that ends in `state`. Its label goes last, so no part is ever left without one."""
    if "move" in entry.manifest:
        labels.write_receipt(entry._replace(state=state)._asdict())
    for name in Tree().scan(entry.folder).keys() - {labels.LABEL}:
        drop_folder(f"{entry.folder}/{name}")
    drop_folder(entry.folder)


def has_folder(entry_id: str) -> bool:
    return os.path.isdir(state_path("trash", entry_id))


def drop_folder(path: str) -> None:
    if os.path.lexists(path):
        with Tree().folder(os.path.dirname(path)) as parent:
            remove(Location(parent, os.path.basename(path)))
