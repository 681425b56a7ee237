"""Deleting, restoring and purging."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from ..base.state import home, now_ms
from ..places.aliases import read_aliases
from ..places.place import Place, all_places
from ..places.sites import find_site, follow_moves
from ..plans.records import UNSETTLED, WAITING, entries_named, require_entry, select_entries
from ..plans.recovery import Failure, regain, settle, settle_interrupted
from ..system import machine
from ..system.writable import read_only_reason, require_writable
from ..threads.occupancy import Occupancy
from ..trash import deleting, purging, repair, restoring

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["delete", "entries", "preview", "purge", "restore"]

LISTED = ("trashed", "departed")


def preview(params: protocol.TrashPreview) -> protocol.TrashPreviewReply:
    return deleting.preview(find_site(params["storeKey"]), params["id"])


def delete(params: protocol.TrashDelete) -> protocol.TrashDeleteReply:
    require_writable()
    site = find_site(params["storeKey"])
    Occupancy(site.place)
    return deleting.delete(
        site, params["id"], params["key"], params["client"]["name"], params["assumeStopped"]
    ).describe()


def entries(params: protocol.TrashEntries) -> protocol.TrashEntriesReply:
    if not read_only_reason():
        _settle_all()
    named = params.get("named")
    rows = entries_named(named) if named else select_entries(f"state IN {LISTED}")
    present = [entry for entry in rows if entry.state in LISTED and os.path.isdir(entry.folder)]
    repair.renew_labels(present)
    strays = repair.Strays([], [], []) if named and present else repair.find_strays()
    sites = follow_moves(Place())
    present = [entry.at(sites[entry.store]) if entry.store in sites else entry for entry in present]
    return {
        "account": machine.account_id(home()),
        "nowMs": now_ms(),
        "entries": [entry.describe() for entry in present],
        "aliases": read_aliases(Place()),
        "unlisted": len(strays.labelled) + len(strays.unlabelled),
    }


def restore(params: protocol.TrashRestore) -> protocol.TrashRestoreReply:
    require_writable()
    if params.get("assumeLost"):
        from ..move.leaving import abandon

        abandon(require_entry(params["entry"]), params["client"]["name"])
    return restoring.restore(params["entry"], params["client"]["name"], params["copy"]).describe()


def purge(params: protocol.TrashPurge) -> protocol.TrashPurgeReply:
    require_writable()
    return purging.purge(params["entry"], params["client"]["name"]).describe()


def _settle_all() -> None:
    """The ledger is asked as well as the leases, since a sandbox can erase its own."""
    for place in all_places():
        with suppress(*Failure):
            settle_interrupted(place)
    interrupted = tuple(state for state in UNSETTLED if state not in (*WAITING, "leaving", "arriving"))
    for entry in select_entries(f"state IN {interrupted}"):
        with suppress(*Failure), regain(entry, wait_s=0) as (site, current):
            if current.state in interrupted:
                settle(site, current)
    with suppress(*Failure):
        purging.finish_interrupted()
