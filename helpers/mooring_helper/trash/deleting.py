"""Moving a thread to the trash."""

from __future__ import annotations

import os
from itertools import islice
from typing import TYPE_CHECKING, Iterator

from ..base.documents import Json
from ..base.errors import Obstacle, Refusal
from ..base.state import now_ms
from ..leases.lease import Owner
from ..places.sites import Site, remember
from ..plans import parcels, rows
from ..plans.records import TrashEntry, advance, find_entry, make_folder
from ..plans.recovery import settling
from ..plans.transfer import Location, walk
from ..stores.base import Footprint, Sighting
from ..threads.summaries import describe
from .holding import hold, refuse_newcomers

if TYPE_CHECKING:
    from ..base import protocol


MAX_PREVIEW_FILES = 5000


def preview(site: Site, thread: str, max_files: int = MAX_PREVIEW_FILES) -> protocol.Preview:
    footprint = find_footprint(site, thread)
    counts: list[protocol.PreviewRows] = []
    for selection in footprint.rows:
        with site.place.tree.database(selection.database) as db:
            count = 0 if selection.shared else rows.count(db, selection)
        if count:
            counts.append({"database": selection.database, "table": selection.table, "count": count})
    files = _files(site, footprint)
    shown: list[protocol.PreviewFile] = [{"path": path, "bytes": size} for path, size in islice(files, max_files)]
    return {
        "files": shown,
        "moreFiles": sum(1 for _ in files),
        "rows": counts,
        "subagents": footprint.threads[1:],
        "dependants": footprint.dependants,
        "remains": footprint.remains,
    }


def delete(site: Site, thread: str, entry_id: str, client: str, assume_stopped: bool) -> TrashEntry:
    """`entry_id` is the request's key: repeating it gives the same entry."""
    earlier = find_entry(entry_id)
    if earlier and earlier.state not in ("deleting", "undone"):
        return earlier
    remember(site)
    threads = find_footprint(site, thread).threads
    with hold(site, threads, Owner("delete", entry_id, client), assume_stopped):
        entry = advance(plan_removal(site, thread, threads, entry_id, client), "deleting")
        with settling(site, entry):
            make_folder(entry)
            parcels.take_out(site.place.tree, entry.parcel, entry.selections)
            refuse_newcomers(site, threads, assume_stopped)
            if site.store.sight(thread) is not None:
                raise still_listed()
        return advance(entry, "trashed", "delete", client, f"to the trash as {entry.id}")


def plan_removal(site: Site, thread: str, held: list[str], entry_id: str, client: str) -> TrashEntry:
    """Looks again, now that nothing can change."""
    sighting, footprint = require_sighting(site, thread), site.store.footprint(thread)
    if not set(footprint.threads) <= set(held):
        raise Obstacle("held", "it has just started another subagent")
    refuse_dependants(footprint)
    manifest = make_manifest(site, thread, sighting, footprint)
    return TrashEntry(entry_id, "deleting", site.key, thread, now_ms(), client, manifest)


def make_manifest(site: Site, thread: str, sighting: Sighting, footprint: Footprint) -> Json:
    return {
        "v": 1,
        "site": site.describe(),
        "summary": describe(site, thread, sighting),
        "threads": footprint.threads,
        "paths": footprint.paths,
        "rows": footprint.rows,
        "remains": footprint.remains,
        "bytes": sum(size for _, size in _files(site, footprint)),
    }


def refuse_dependants(footprint: Footprint) -> None:
    if footprint.dependants:
        raise Obstacle("has_dependants", f"these threads would no longer resume: {', '.join(footprint.dependants)}")


def find_footprint(site: Site, thread: str) -> Footprint:
    require_sighting(site, thread)
    return site.store.footprint(thread)


def require_sighting(site: Site, thread: str) -> Sighting:
    sighting = site.store.sight(thread)
    if sighting is None:
        raise Refusal("not_found", "The thread is not in its store.")
    return sighting


def still_listed() -> Refusal:
    return Refusal("failed", "The store still listed the thread afterwards, so it was put back.")


def _files(site: Site, footprint: Footprint) -> Iterator[tuple[str, int]]:
    for path in footprint.paths:
        with site.place.tree.folder(os.path.dirname(path)) as folder:
            yield from walk(Location(folder, os.path.basename(path)), path)
