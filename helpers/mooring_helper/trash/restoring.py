"""Taking a thread back out of the trash."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from ..base.errors import Obstacle, Refusal
from ..leases.lease import Owner
from ..places.sites import Site, find_site
from ..plans import parcels
from ..plans.records import TrashEntry, advance, clear_away, exclusive, require_entry, require_trashed
from ..plans.recovery import Failure, freshen
from ..threads.occupancy import Occupancy
from .holding import hold

if TYPE_CHECKING:
    from ..base import protocol


def restore(entry_id: str, client: str, copy: bool) -> TrashEntry:
    entry = require_entry(entry_id)
    if "sandbox" in entry.manifest:
        return entry if entry.state == "restored" else _restore_sandbox(entry, client)
    site = find_site(entry.store)
    Occupancy(site.place)
    entry = require_entry(entry_id)
    if entry.state == "restored":
        return entry
    require_trashed(entry_id)
    if entry.has_moved and not copy:
        raise Obstacle("refused", f"it was moved to {entry.peer}, so this would make a second thread with its id")
    with exclusive(entry), hold(site, entry.manifest["threads"], Owner("restore", entry.id, client)):
        entry = require_trashed(entry_id).at(site)
        refuse_obstacles(site, entry)
        entry = advance(entry, "restoring")
        try:
            parcels.put_back(site.place.tree, entry.parcel, entry.shared_tables)
            if site.store.sight(entry.thread) is None:
                raise not_listed(site)
        except Exception:
            with suppress(*Failure):
                return_to_trash(site, entry)
            raise
        freshen(site, entry)
        clear_away(entry, "restored")
        return advance(entry, "restored", "restore", client, "as a copy" if entry.has_moved else None)


def refuse_obstacles(site: Site, entry: TrashEntry) -> None:
    if site.store.sight(entry.thread) is not None:
        raise Obstacle("occupied", "the store holds a thread with its id, which is never overwritten")
    parcels.rehearse(site.place.tree, entry.parcel, entry.shared_tables)


def not_listed(site: Site) -> Refusal:
    remedy: protocol.Remedy = {"kind": "make_database", "harness": site.harness}
    return Refusal("failed", f"{site.store.path} did not list the thread, so it stays in the trash.", remedy)


def _restore_sandbox(entry: TrashEntry, client: str) -> TrashEntry:
    from ..sandboxes.ending import restore_sandbox

    with exclusive(entry):
        return restore_sandbox(require_trashed(entry.id), client)


def return_to_trash(site: Site, entry: TrashEntry) -> None:
    """Where that fails too, the entry stays `restoring`, and the next call finishes the restore."""
    if len(os.listdir(f"{entry.folder}/files")) < len(entry.manifest["paths"]):
        parcels.take_out(site.place.tree, entry.parcel._replace(databases=[]), [])
    if site.store.sight(entry.thread) is None:
        advance(entry, "trashed")
