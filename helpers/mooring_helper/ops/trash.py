"""Deleting, restoring and purging."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from ..base.state import home, now_ms
from ..places.aliases import read_aliases
from ..places.place import Place, all_places
from ..places.sites import find_site, follow_moves
from ..plans.records import UNSETTLED, WAITING, TrashEntry, find_entries, require_entry, select_entries
from ..plans.recovery import Failure, regain, settle, settle_interrupted
from ..system import machine
from ..system.writable import read_only_reason, require_writable
from ..threads.marks.view import Marks
from ..threads.occupancy import Occupancy
from ..trash import copies, deleting, purging, repair, restoring
from ..wire.failures import as_document

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["delete", "delete_many", "entries", "preview", "preview_many", "purge", "restore", "restore_many"]

LISTED = ("trashed", "departed")
MAX_FILES_OF_MANY = 100


def preview(params: protocol.TrashPreview) -> protocol.TrashPreviewReply:
    return deleting.preview(find_site(params["storeKey"]), params["id"])


def preview_many(params: protocol.TrashPreviewMany) -> protocol.TrashPreviewManyReply:
    site = find_site(params["storeKey"]).remembering()
    reply: protocol.TrashPreviewManyReply = {"previews": {}, "failures": {}}
    for thread in params["ids"]:
        try:
            reply["previews"][thread] = deleting.preview(site, thread, MAX_FILES_OF_MANY)
        except Failure as error:
            reply["failures"][thread] = as_document(error)
    return reply


def delete(params: protocol.TrashDelete) -> protocol.TrashDeleteReply:
    require_writable()
    site = find_site(params["storeKey"])
    Occupancy(site.place)
    return _describe(
        deleting.delete(site, params["id"], params["key"], params["client"]["name"], params["assumeStopped"])
    )


def delete_many(params: protocol.TrashDeleteMany) -> protocol.TrashDeleteManyReply:
    from ..trash.deleting_many import Spared, delete_many

    require_writable()
    site = find_site(params["storeKey"])
    Occupancy(site.place)
    batch = delete_many(site, params["threads"], params["beforeMs"], params["client"]["name"], params["assumeStopped"])
    return {
        "entries": Marks().describe_entries(batch.done),
        "spared": {key: error.reason for key, error in batch.failures.items() if isinstance(error, Spared)},
        "failures": {key: as_document(error) for key, error in batch.failures.items() if not isinstance(error, Spared)},
    }


def entries(params: protocol.TrashEntries) -> protocol.TrashEntriesReply:
    if not read_only_reason():
        _settle_all()
        copies.tend_all()
    marks, named = Marks(), params.get("named")
    if "ids" in params:
        rows = list(find_entries(params["ids"]).values())
    else:
        rows = marks.entries_called(named) if named else select_entries(f"state IN {LISTED}")
    present = [entry for entry in rows if entry.state in LISTED and os.path.isdir(entry.folder)]
    repair.renew_labels(present)
    strays = repair.Strays([], [], []) if named and present else repair.find_strays()
    sites = follow_moves(Place())
    present = [entry.at(sites[entry.store]) if entry.store in sites else entry for entry in present]
    return {
        "account": machine.account_id(home()),
        "nowMs": now_ms(),
        "entries": marks.describe_entries(present),
        "aliases": read_aliases(Place()),
        "unlisted": len(strays.labelled) + len(strays.unlabelled),
    }


def restore(params: protocol.TrashRestore) -> protocol.TrashRestoreReply:
    require_writable()
    if params.get("assumeLost"):
        from ..move.leaving import abandon

        abandon(require_entry(params["entry"]), params["client"]["name"])
    entry = _describe(restoring.restore(params["entry"], params["client"]["name"], params["copy"]))
    if entry["marks"]["pinned"]:
        copies.tend(find_site(entry["site"]["key"]), [entry["summary"]["id"]])
    return entry


def restore_many(params: protocol.TrashRestoreMany) -> protocol.TrashRestoreManyReply:
    from ..trash.restoring_many import restore_many

    require_writable()
    site = find_site(params["storeKey"])
    Occupancy(site.place)
    batch = restore_many(site, params["entries"], params["client"]["name"])
    failures = {key: as_document(error) for key, error in batch.failures.items()}
    return {"entries": Marks().describe_entries(batch.done), "failures": failures}


def purge(params: protocol.TrashPurge) -> protocol.TrashPurgeReply:
    require_writable()
    return purging.purge(params["entry"], params["client"]["name"]).describe()


def _describe(entry: TrashEntry) -> protocol.TrashEntry:
    return Marks().describe_entries([entry])[0]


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
