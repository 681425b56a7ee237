"""Settling a delete or a restore that was interrupted. Either ends with the thread whole in one place."""

from __future__ import annotations

import sqlite3
from contextlib import suppress

from ..errors import Refusal
from ..leases import Lease, Owner, read_leases
from ..places import Place
from ..sites import Site, find_site
from ..state import read_only_reason
from . import parcels
from .entries import ENTRY_ID, Entry, advance, drop_folder, find_entry

UNSETTLED = ("deleting", "restoring")


def is_unsettled(plan: str) -> bool:
    entry = find_entry(plan)
    return entry is not None and entry.state in UNSETTLED


def settle_interrupted(place: Place) -> None:
    """One that cannot be settled now keeps its leases, and the next call tries again."""
    plans: dict[str, list[Owner]] = {}
    for owner in read_leases(place).owners.values():
        if owner.kind in ("delete", "restore") and ENTRY_ID.match(owner.id):
            plans.setdefault(owner.id, []).append(owner)
    for plan, owners in {}.items() if read_only_reason() else plans.items():
        leases = [Lease(place, owner.store, owner.thread) for owner in sorted(owners)]
        try:
            with suppress(OSError, Refusal, sqlite3.Error):
                if all(lease.reclaim(plan) for lease in leases):
                    _settle_plan(place, plan, owners)
                    for lease in leases:
                        lease.release()
        finally:
            for lease in leases:
                lease.unlock()


def settle(site: Site, entry: Entry) -> Entry:
    """Towards the store, where the user last saw the thread or asked for it. If that place is taken, to the trash."""
    try:
        parcels.put_back(site.place.tree, entry.parcel, entry.shared_tables, keep_existing_rows=True)
    except Refusal as refusal:
        if refusal.code != "occupied":
            raise
        parcels.take_out(site.place.tree, entry.parcel, entry.selections)
        return advance(entry, "trashed", "recover", "", "an interrupted step ended with the thread in the trash")
    if entry.state == "restoring":
        site.store.freshen(entry.thread)
    outcome = "finished an interrupted restore" if entry.state == "restoring" else "undid an interrupted delete"
    # A crash between these two leaves a plan with nothing left to put back, which settles at once.
    drop_folder(entry.folder)
    return advance(entry, "restored" if entry.state == "restoring" else "undone", "recover", "", outcome)


def _settle_plan(place: Place, plan: str, owners: list[Owner]) -> None:
    entry = find_entry(plan)
    if entry is None or entry.state not in UNSETTLED:
        return
    site = find_site(entry.store)
    # A sandbox can forge a lease, but not for a plan elsewhere, nor without the lock of the plan's own thread.
    if site.place.sandbox == place.sandbox and any((o.store, o.thread) == (entry.store, entry.thread) for o in owners):
        with site.store.guard(entry.manifest["threads"]):
            settle(site, entry)
