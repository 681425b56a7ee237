"""Taking many deleted threads back out of the trash, by the steps of `restoring.restore`."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from typing import Sequence

from ..base.durable import syncing_together
from ..base.errors import Refusal
from ..base.workers import do_each
from ..leases.lease import Owner
from ..places.sites import Site
from ..plans import parcels
from ..plans.records import advance_together, check_trashed, clear_away, exclusive, find_entries
from ..plans.recovery import Failure, freshen
from ..threads.occupancy import sight_each
from .batch import Batch
from .holding import hold_together, room_for_threads
from .restoring import not_listed, refuse_obstacles, return_to_trash


def restore_many(site: Site, entry_ids: Sequence[str], client: str) -> Batch:
    """Takes as many of the site's entries as can be held at once, from the first on, and leaves the rest."""
    batch = Batch()
    batch.done = [entry for entry in find_entries(entry_ids).values() if entry.state == "restored"]
    if batch.done:
        return batch
    with ExitStack() as folder_locks, ExitStack() as stack:
        _reserve(batch, folder_locks, site, entry_ids)
        families = {Owner("restore", entry.id, client): entry.manifest["threads"] for entry in batch.entries}
        for entry_id, refusal in stack.enter_context(hold_together(site, families)).items():
            batch.fail(entry_id, refusal)
        before, current = site.remembering(), find_entries(batch.going)
        for entry in batch.entries:
            with batch.step_of(entry.id):
                refuse_obstacles(before, check_trashed(current.get(entry.id)).at(site))
        begun = advance_together(batch.entries, "restoring")
        _put_back(batch, site)
        for entry in begun:
            if entry.id not in batch.going:
                with suppress(*Failure):
                    return_to_trash(site, entry)
        # From here their state keeps a purge away. A folder that is still open would be freed late, and in turn.
        folder_locks.close()
        after = site.remembering()
        for entry in batch.entries:
            freshen(after, entry)
        do_each(lambda entry: clear_away(entry, "restored"), batch.entries)
        batch.done = advance_together(batch.entries, "restored", "restore", client)
    return batch


def _reserve(batch: Batch, stack: ExitStack, site: Site, entry_ids: Sequence[str]) -> None:
    room, keys, found = room_for_threads(site), site.keys, find_entries(entry_ids)
    for entry_id in entry_ids:
        with batch.step_of(entry_id):
            entry = check_trashed(found.get(entry_id))
            if entry.store not in keys or "move" in entry.manifest:
                raise Refusal("bad_usage", "Only deleted threads of one store are restored together.")
            room -= len(entry.manifest["threads"])
            if room < 0 and batch.going:
                break
            stack.enter_context(exclusive(entry))
            batch.going[entry.id] = entry.at(site)


def _put_back(batch: Batch, site: Site) -> None:
    """Those that drop out here have to go back to the trash. If all fail, the next call finishes the restore."""
    with syncing_together() as sync:
        for entry in batch.entries:
            with batch.step_of(entry.id):
                parcels.put_back(site.place.tree, entry.parcel, entry.shared_tables, sync=sync)
    listed = sight_each(site, [entry.thread for entry in batch.entries])
    for entry in batch.entries:
        if entry.thread not in listed:
            batch.fail(entry.id, not_listed(site))
