"""Checking the ledger against the trash, and rebuilding it from what is on disk."""

from __future__ import annotations

import os
import sqlite3
from contextlib import ExitStack, suppress
from typing import NamedTuple

from ..base import ledger, ledger_file
from ..base.documents import parse_object
from ..base.state import state_path
from ..base.tree import Tree
from ..leases.held import all_leases
from ..leases.lease import Lease, Owner
from ..places.place import all_places
from ..places.sites import find_site
from ..plans import labels
from ..plans.records import (
    COLUMNS,
    ENTRY_ID,
    IDS_PER_QUERY,
    UNSETTLED,
    WAITING,
    TrashEntry,
    drop_folder,
    insert_row,
    parse_entry,
    parse_row,
)
from ..plans.recovery import Failure
from ..system.locks import try_lock_file
from ..system.writable import read_only_reason

DOCUMENTS = {"runs": "record", "handoffs": "document"}  # The JSON column of each table but the trash.
AT_REST = ("trashed", *WAITING)


class Strays(NamedTuple):
    """The folders of the trash that have no row."""

    labelled: list[TrashEntry]  # A repair rebuilds these.
    unlabelled: list[str]  # An older release made these, or the label is damaged too.
    hollow: list[str]  # They hold nothing of a thread.


class Repaired(NamedTuple):
    replaced: bool  # Else only missing rows were added.
    kept: str | None  # The damaged file.
    entries: list[TrashEntry]  # Rebuilt from their labels.
    saved_rows: dict[str, int]  # For each table, what could be read from the damaged file.


def check_ledger() -> None:
    """Reads all of it, and raises Damaged at the first fault."""
    for (verdict,) in ledger.query("PRAGMA integrity_check(1)"):
        if verdict != "ok":
            raise ledger.Damaged(verdict.splitlines()[-1][:100])
    if not all(map(parse_row, ledger.query(f"SELECT {COLUMNS} FROM trash"))):
        raise ledger.Damaged("an entry of the trash cannot be read")
    for table, column in DOCUMENTS.items():
        if not all(_is_document(row[0]) for row in ledger.query(f"SELECT {column} FROM {table}")):
            raise ledger.Damaged(f"one of its {table} cannot be read")


def find_strays() -> Strays:
    folders = _folders()  # Listed first, since a row comes before its folder.
    known: set[str] = set()
    for start in range(0, len(folders), IDS_PER_QUERY):
        some = folders[start : start + IDS_PER_QUERY]
        known.update(
            row[0] for row in ledger.query(f"SELECT id FROM trash WHERE id IN ({','.join('?' * len(some))})", *some)
        )
    return _strays(folders, known)


def leased_threads() -> dict[str, Owner]:
    """One lease of each run and plan that has any, by its id."""
    owners: dict[str, Owner] = {}
    for place in all_places():
        with suppress(*Failure):
            owners.update((owner.id, owner) for owner in all_leases(place).owners.values())
    return owners


def renew_labels(entries: list[TrashEntry]) -> None:
    """Labels the entries that an older release has made or changed. Those that a plan is working on are left to it."""
    outdated = [entry.id for entry in entries if entry.state in AT_REST and _needs_label(entry)]
    if outdated and not read_only_reason():
        # No entry changes its state while the ledger is held.
        with suppress(*Failure), ledger.transaction() as db:
            for entry_id in outdated:
                entry = parse_row(db.execute(f"SELECT {COLUMNS} FROM trash WHERE id = ?", [entry_id]).fetchone())
                if entry and entry.state in AT_REST:
                    labels.write_label(entry.folder, entry._asdict())


def repair() -> Repaired:
    """Safe to repeat, and to kill at any step. A sound ledger only gains the rows that it lacks."""
    with ledger_file.one_repair(), ExitStack() as leases:
        try:
            check_ledger()
        except ledger.Damaged:
            with ledger_file.locked_file(try_lock_file) as fd:
                kept = ledger_file.keep_copy(fd)
                with ledger_file.replacement(fd, kept) as db:
                    saved_rows = _drop_unreadable(db)
                    entries = _rebuild(db, leases)
            return Repaired(True, kept, entries, saved_rows)
        ledger_file.discard_drafts()
        with ledger.transaction() as db:
            return Repaired(False, None, _rebuild(db, leases), {})


def _rebuild(db: sqlite3.Connection, leases: ExitStack) -> list[TrashEntry]:
    known = {row["id"] for row in db.execute("SELECT id FROM trash")}
    entries, _, hollow = _strays(_folders(), known)
    for name in hollow:
        drop_folder(state_path("trash", name))
    leased = leased_threads() if entries else {}
    entries = [_with_true_state(entry, leased.get(entry.id)) for entry in entries]
    known.update(entry.id for entry in entries)
    ended = [entry for entry in map(parse_entry, labels.read_receipts()) if entry and entry.id not in known]
    for entry in sorted([*entries, *ended], key=lambda entry: entry.ms):
        insert_row(db, entry)
    for entry in entries:
        ledger.add_event(db, entry.store, entry.thread, "repair", "", f"rebuilt the trash entry {entry.id}")
    for row in db.execute(f"SELECT {COLUMNS} FROM trash WHERE state IN {tuple(UNSETTLED)} ORDER BY rowid DESC"):
        _hold(parse_row(row), leases)
    return entries


def _with_true_state(entry: TrashEntry, owner: Owner | None) -> TrashEntry:
    """An older release takes steps without changing the label."""
    if owner and owner.kind == "restore" and entry.state in ("trashed", "departed"):
        # A restore takes its leases first, and until a part has moved it may yet be refused.
        is_whole = all(os.path.lexists(f"{entry.folder}/files/{n}") for n in range(len(entry.manifest["paths"])))
        return entry._replace(state="trashed" if is_whole else "restoring")
    return entry


def _hold(entry: TrashEntry | None, leases: ExitStack) -> None:
    """An older release frees the leases of a plan that has no row. They stay locked until the row is in place."""
    if entry is None:
        return
    with suppress(*Failure):
        site, owner = find_site(entry.store), Owner(UNSETTLED[entry.state], entry.id, entry.client)
        for thread in entry.manifest["threads"]:
            lease = Lease(site.place, site.key, thread)
            leases.callback(lease.unlock)
            if lease.reclaim(entry.id) is False:
                lease.take(owner)


def _drop_unreadable(db: sqlite3.Connection) -> dict[str, int]:
    """Takes out the saved rows that hold nonsense, and counts the rest."""
    for row in db.execute("SELECT rowid, * FROM trash").fetchall():
        if not parse_row(row):
            db.execute("DELETE FROM trash WHERE rowid = ?", [row[0]])
    for table, column in DOCUMENTS.items():
        for rowid, document in db.execute(f"SELECT rowid, {column} FROM {table}").fetchall():
            if not _is_document(document):
                db.execute(f"DELETE FROM {table} WHERE rowid = ?", [rowid])
    db.execute("DELETE FROM events WHERE typeof(ms) != 'integer' OR typeof(action) != 'text'")
    return {table: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in ("events", *DOCUMENTS)}


def _is_document(value: object) -> bool:
    return isinstance(value, str) and parse_object(value.encode()) is not None


def _needs_label(entry: TrashEntry) -> bool:
    # Only an entry of a move can come to rest in more than one state.
    if "move" in entry.manifest or "sandbox" in entry.manifest:
        return parse_entry(labels.read_label(entry.folder) or {}) != entry
    label = Tree().stat(f"{entry.folder}/{labels.LABEL}")
    return label is None or not label.st_size


def _folders() -> list[str]:
    return sorted(name for name in Tree().scan(state_path("trash")) if ENTRY_ID.match(name))


def _strays(folders: list[str], known: set[str]) -> Strays:
    strays = Strays([], [], [])
    for name in folders:
        if name not in known:
            folder = state_path("trash", name)
            entry = parse_entry(labels.read_label(folder) or {})
            # A sandbox that an older release has restored and removed again bears the label of its first removal,
            # which is of no use.
            if entry and entry.id == name:
                strays.labelled.append(entry)
            elif os.path.isdir(folder):
                is_hollow = all(part.startswith(".draft-") for part in Tree().scan(folder))
                (strays.hollow if is_hollow else strays.unlabelled).append(name)
    return strays
