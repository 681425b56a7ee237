"""Moving many old threads to the trash, by the steps of `deleting.delete`."""

from __future__ import annotations

from typing import Literal, Mapping

from ..base.errors import Obstacle, Refusal
from ..base.tree import Tree
from ..leases.lease import Owner
from ..places.sites import Site, remember
from ..plans import parcels
from ..plans.records import TrashEntry, advance_together, find_entries, make_folders
from ..plans.recovery import give_up
from ..plans.transfer import Location, walk
from ..threads.marks.names import pinned_threads
from ..threads.occupancy import sight_each
from ..threads.summaries import summarise
from .batch import Batch
from .deleting import plan_removal, require_sighting, still_listed
from .holding import find_newcomers, hold_together, room_for_threads


class Spared(Refusal):
    """The thread is no longer one of those that were asked for."""

    def __init__(self, reason: Literal["pinned", "recent"]) -> None:
        super().__init__("refused", f"The thread is {reason}.")
        self.reason = reason


def delete_many(site: Site, threads: Mapping[str, str], before_ms: float, client: str, assume_stopped: bool) -> Batch:
    """Takes as many of the threads as can be held at once, from the first on. The caller asks again for the rest.

    `threads` has each one under its entry's id, which is its key: repeating it gives the same entry. One that is
    pinned, or has changed after `before_ms`, is spared.
    """
    batch = Batch()
    for earlier in find_entries(threads).values():
        if earlier.state == "deleting":
            batch.fail(earlier.id, Obstacle("held", "a delete of it is not finished", {"kind": "retry"}))
        elif earlier.state != "undone":
            batch.done.append(earlier)
    if batch.done or batch.failures:
        return batch
    remember(site)
    families = _find_families(batch, site.remembering(), threads, client)
    with hold_together(site, families, assume_stopped) as refused:
        batch.failures.update(refused)
        held = {owner: family for owner, family in families.items() if owner.id not in refused}
        _plan(batch, site.remembering(), held)
        _spare_recent(batch, site.remembering(), before_ms)
        planned = advance_together(batch.entries, "deleting")
        try:
            _take_out(batch, site, assume_stopped)
        except Exception:
            batch.going.clear()
            raise
        finally:
            for entry in planned:
                if entry.id not in batch.going:
                    give_up(site, entry)
        batch.done = advance_together(batch.entries, "trashed", "delete", client)
    return batch


def _find_families(batch: Batch, site: Site, threads: Mapping[str, str], client: str) -> dict[Owner, list[str]]:
    families: dict[Owner, list[str]] = {}
    room = room_for_threads(site)
    for entry_id, thread in threads.items():
        with batch.step_of(entry_id):
            require_sighting(site, thread)
            family = site.store.family(thread)
            room -= len(family)
            if room < 0 and families:
                break
            families[Owner("delete", entry_id, client)] = family
    return families


def _plan(batch: Batch, site: Site, held: Mapping[Owner, list[str]]) -> None:
    pinned = pinned_threads(site)
    for owner, family in held.items():
        with batch.step_of(owner.id):
            if not pinned.isdisjoint(family):
                raise Spared("pinned")
            batch.going[owner.id] = plan_removal(site, family[0], family, owner.id, owner.client)


def _spare_recent(batch: Batch, site: Site, before_ms: float) -> None:
    """A new look after their bytes were counted, so that a write is either seen here or changes that number."""
    for entry in batch.entries:
        with batch.step_of(entry.id):
            for thread in entry.manifest["threads"]:
                if summarise(site, thread, require_sighting(site, thread)).updated_ms > before_ms:
                    raise Spared("recent")


def _take_out(batch: Batch, site: Site, assume_stopped: bool) -> None:
    """Those that drop out here have to be put back."""
    if not batch.going:
        return
    make_folders(batch.entries)
    loads = {entry.id: (entry.parcel, entry.selections) for entry in batch.entries}
    for entry_id, error in parcels.take_out_together(site.place.tree, loads).items():
        batch.fail(entry_id, error)
    everyone = [thread for entry in batch.entries for thread in entry.manifest["threads"]]
    newcomers = find_newcomers(site, everyone, assume_stopped)
    listed, pinned = sight_each(site, [entry.thread for entry in batch.entries]), pinned_threads(site)
    for entry in batch.entries:
        with batch.step_of(entry.id):
            for thread in newcomers.keys() & entry.manifest["threads"]:
                raise newcomers[thread]
            if entry.thread in listed:
                raise still_listed()
            # A batch takes long enough for a pin to be set, and for a writer to come and go.
            if not pinned.isdisjoint(entry.manifest["threads"]):
                raise Spared("pinned")
            if _count_bytes(entry) != entry.manifest["bytes"]:
                raise Spared("recent")


def _count_bytes(entry: TrashEntry) -> int:
    with Tree().folder(entry.folder) as folder:
        return sum(size for _, size in walk(Location(folder, "files"), ""))
