"""Taking a thread back out of the trash, and emptying the trash."""

from __future__ import annotations

import fcntl
import os
import sqlite3
from contextlib import contextmanager, suppress
from typing import Iterator

from ..errors import Refusal
from ..leases import Owner
from ..occupancy import Occupancy
from ..sites import Site, find_site
from ..state import state_path
from ..tree import Tree
from . import parcels
from .entries import Entry, advance, drop_folder, find_entry
from .holding import hold
from .recovery import settle

PURGING = ".purging"


def restore(entry_id: str, client: str) -> Entry:
    entry = _require(entry_id)
    site = find_site(entry.store)
    Occupancy(site.place)
    if _require(entry_id).state == "restored":
        return _require(entry_id)
    with _exclusive(entry), hold(site, entry.manifest["threads"], Owner("restore", entry.id, client)):
        entry = _require_trashed(entry_id)
        if site.store.sight(entry.thread) is not None:
            raise Refusal("occupied", "the store holds a thread with its id, which is never overwritten")
        entry = advance(entry, "restoring")
        try:
            parcels.put_back(site.place.tree, entry.parcel, entry.shared_tables)
        except Exception:
            with suppress(OSError, Refusal, sqlite3.Error):
                _return_to_trash(site, entry)
            raise
        for thread in entry.manifest["threads"]:
            with suppress(OSError):
                site.store.freshen(thread)
        drop_folder(entry.folder)
        return advance(entry, "restored", "restore", client)


def purge(entry_id: str, client: str) -> Entry:
    """The files go before the ledger is written, so that purging also frees a disk that is full."""
    entry = _require(entry_id)
    if os.path.isdir(entry.folder):
        with _exclusive(entry):
            entry = _require_trashed(entry_id)
            # After this rename the entry can no longer be restored, in part or at all.
            os.rename(entry.folder, entry.folder + PURGING)
    elif entry.state not in ("trashed", "purged"):
        _require_trashed(entry_id)
    for name in Tree().scan(state_path("trash")):
        if name.endswith(PURGING):
            with suppress(FileNotFoundError):
                drop_folder(state_path("trash", name))
    if entry.state != "purged":
        forgotten = {**entry.manifest["summary"], "title": None}
        advance(entry._replace(manifest={**entry.manifest, "summary": forgotten}), "purged", "purge", client)
    return entry._replace(state="purged")


def _return_to_trash(site: Site, entry: Entry) -> None:
    if len(os.listdir(f"{entry.folder}/files")) < len(entry.manifest["paths"]):
        parcels.take_out(site.place.tree, entry.parcel._replace(databases=[]), [])
    if site.store.sight(entry.thread) is None:
        advance(entry, "trashed")
    else:
        settle(site, entry)


@contextmanager
def _exclusive(entry: Entry) -> Iterator[None]:
    """Keeps a restore and a purge of one entry apart."""
    if not os.path.isdir(entry.folder):
        raise Refusal("not_found", "It is no longer in the trash.")
    with Tree().folder(entry.folder) as fd:
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal("held", "another command is restoring or purging it") from None
        if not os.path.isdir(entry.folder):
            raise Refusal("not_found", "It is no longer in the trash.")
        yield


def _require(entry_id: str) -> Entry:
    entry = find_entry(entry_id)
    if entry is None:
        raise Refusal("not_found", "It is not in the trash.")
    return entry


def _require_trashed(entry_id: str) -> Entry:
    entry = _require(entry_id)
    if entry.state != "trashed":
        raise Refusal("held", f"its entry in the trash is {entry.state}")
    return entry
