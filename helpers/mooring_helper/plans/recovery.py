"""Settling a delete, a restore or a move that was interrupted. Each ends with the thread whole in one place."""

from __future__ import annotations

import errno
import os
import sqlite3
import time
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Iterator, Mapping, Sequence

from ..base.errors import Obstacle, Refusal
from ..base.workers import do_each
from ..leases.held import Leases, leases_of_plans
from ..leases.lease import Lease, LeaseFile, Owner
from ..places.place import Place
from ..places.sites import Site, find_site
from ..system.writable import read_only_reason
from . import labels, parcels
from .records import (
    ENTRY_ID,
    UNSETTLED,
    WAITING,
    TrashEntry,
    advance,
    clear_away,
    drop_folder,
    find_entries,
    find_entry,
    has_folder,
)

if TYPE_CHECKING:
    from ..base import protocol


# A file in an entry's folder, which asks the command that is carrying a move to let go.
CANCEL = "cancel"
REGAIN_WAIT_S = 30.0
OUTCOMES = {
    "deleting": ("undone", "undid an interrupted delete"),
    "leaving": ("undone", "undid a move that had not committed"),
    "restoring": ("restored", "finished an interrupted restore"),
}
Failure = (OSError, Refusal, sqlite3.Error, RecursionError)


def settle_interrupted(place: Place, among: Leases | None = None) -> None:
    """Settles the plans in the ledger, or those that own any of `among`.

    One that cannot be settled now keeps its leases, and the next call tries again.
    """
    if read_only_reason():
        return
    plans: dict[str, list[Owner]] = {}
    for owner in (among or leases_of_plans(place)).owners.values():
        if owner.kind in ("delete", "restore", "move") and ENTRY_ID.match(owner.id):
            plans.setdefault(owner.id, []).append(owner)
    for plan, owners in plans.items():
        leases = [LeaseFile(place, owner.store, owner.thread) for owner in sorted(owners)]
        try:
            with suppress(*Failure):
                if all(lease.reclaim(plan) for lease in leases):
                    _settle_plan(place, plan, owners)
        finally:
            let_go(leases, plan)


def let_go(leases: Sequence[Lease | LeaseFile], plan: str) -> None:
    let_go_of_all({plan: leases})


def let_go_of_all(leases_by_plan: Mapping[str, Sequence[Lease | LeaseFile]]) -> None:
    """A plan that is left unsettled goes on owning its leases, and so does one whose row is lost.

    A plan's folder is made after its first row, so only one with neither has never begun.
    """
    try:
        with suppress(*Failure):
            entries = find_entries(leases_by_plan)
            freed = [
                lease
                for plan, leases in leases_by_plan.items()
                if not (entries[plan].state in UNSETTLED if plan in entries else has_folder(plan))
                for lease in leases
            ]
            do_each(lambda lease: lease.release(), freed)
    finally:
        for leases in leases_by_plan.values():
            for lease in leases:
                lease.unlock()


def is_stranded(entry: TrashEntry) -> bool:
    """Whether the plan's store is gone, leases and all, as with a sandbox that was removed by force."""
    try:
        find_site(entry.store)
    except Refusal as refusal:
        if refusal.code != "not_found":
            raise
        return True
    return False


@contextmanager
def regain(entry: TrashEntry, wait_s: float = REGAIN_WAIT_S) -> Iterator[tuple[Site, TrashEntry]]:
    """Holds the leases of an unsettled plan, and gives its entry as it is then."""
    site, deadline = find_site(entry.store), time.monotonic() + wait_s
    leases = [Lease(site.place, site.key, thread) for thread in sorted(entry.manifest["threads"])]
    owner = Owner(UNSETTLED[entry.state], entry.id, entry.client)
    try:
        for lease in leases:
            # Where the plan's own lease is intact nothing is written, so this works on a full disk.
            while entry.state in UNSETTLED and not lease.reclaim(entry.id) and lease.take(owner):
                if time.monotonic() > deadline:
                    raise Obstacle("held", "another command is at work on it", {"kind": "retry"})
                if entry.state in ("leaving", "arriving"):
                    with suppress(FileNotFoundError):
                        os.close(os.open(f"{entry.folder}/{CANCEL}", os.O_CREAT, 0o600))
                time.sleep(0.02)
                entry = find_entry(entry.id) or entry
        yield site, find_entry(entry.id) or entry
    finally:
        let_go(leases, entry.id)


@contextmanager
def settling(site: Site, entry: TrashEntry) -> Iterator[None]:
    """Settles the plan if the block fails, as the next call would after a crash. The caller holds the thread."""
    try:
        yield
    except Exception:
        give_up(site, entry)
        raise


def give_up(site: Site, entry: TrashEntry) -> None:
    """Settles a plan that has failed in its state, if that can be done now. The caller holds the thread."""
    with suppress(*Failure):
        current = find_entry(entry.id)
        if current and current.state == entry.state:
            _settle(site, current)


def settle(site: Site, entry: TrashEntry) -> TrashEntry:
    """The caller holds the entry's leases."""
    # A plan with nothing out of the store is undone whoever has opened the thread since.
    untouched = entry.state in ("deleting", "leaving") and not os.path.isdir(f"{entry.folder}/files")
    with site.store.guard([] if untouched or entry.state == "arriving" else entry.manifest["threads"]):
        return _settle(site, entry)


def freshen(site: Site, entry: TrashEntry) -> None:
    for thread in entry.manifest["threads"]:
        with suppress(OSError, Refusal):
            site.store.freshen(thread)


def _settle(site: Site, entry: TrashEntry) -> TrashEntry:
    entry = entry.at(site)
    if entry.state == "leaving" and (labels.read_label(entry.folder) or {}).get("state") == "departed":
        labels.write_label(entry.folder, entry._asdict())  # The commit got as far as the label, and no further.
    if entry.state == "publishing":
        return _publish(site, entry)
    if entry.state == "arriving":
        if entry.manifest["work"]:
            with suppress(OSError):  # Then git is still writing there, and its caller clears up.
                drop_folder(entry.manifest["work"]["draft"])
        clear_away(entry, "undone")
        return advance(entry, "undone")
    if os.path.isdir(f"{entry.folder}/files") and not _return_to_store(site, entry):
        return advance(entry, "trashed", "recover", "", "an interrupted step ended with the thread in the trash")
    if entry.state == "restoring":
        freshen(site, entry)
    state, outcome = OUTCOMES[entry.state]
    # A crash between these two leaves a plan with nothing left to put back, which settles at once.
    clear_away(entry, state)
    return advance(entry, state, "recover", "", outcome)


def _return_to_store(site: Site, entry: TrashEntry) -> bool:
    """The store is where the user last saw the thread or asked for it. If that place is taken, the trash gets it."""
    tree, parcel = site.place.tree, entry.parcel
    try:
        parcels.put_back(tree, parcel, entry.shared_tables, keep_existing_rows=True)
        if site.store.sight(entry.thread) is not None:
            return True
    except Refusal as refusal:
        if refusal.code != "occupied":
            raise
    present = [path if path and tree.stat(path) else None for path in parcel.databases]
    parcels.take_out(tree, parcel._replace(databases=present), entry.selections)
    return False


def _publish(site: Site, entry: TrashEntry) -> TrashEntry:
    if entry.manifest["work"]:
        publish_clone(entry.manifest["work"]["draft"], entry.manifest["work"]["folder"])
    parcels.put_back(site.place.tree, entry.parcel, entry.shared_tables, keep_existing_rows=True)
    if os.path.isdir(entry.folder) and site.store.sight(entry.thread) is None:
        remedy: protocol.Remedy = {"kind": "make_database", "harness": site.harness}
        raise Refusal("failed", f"{site.store.path} did not list the thread, so its staged copy is kept.", remedy)
    freshen(site, entry)
    clear_away(entry, "restored")
    return advance(entry, "restored", "move", entry.client, f"from {entry.peer}")


def publish_clone(draft: str, folder: str) -> None:
    """Gives a new clone its final name."""
    try:
        os.rename(draft, folder)
    except FileNotFoundError:
        pass  # An earlier try got this far.
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
            raise
        raise Obstacle("occupied", f"{folder} has appeared, and is never overwritten") from error


def _settle_plan(place: Place, plan: str, owners: list[Owner]) -> None:
    entry = find_entry(plan)
    if entry is None or entry.state not in UNSETTLED or entry.state in WAITING:
        return
    site = find_site(entry.store)
    # A sandbox can forge a lease, but not for a plan elsewhere, nor without the lock of the plan's own thread.
    if site.place.sandbox == place.sandbox and any(o.thread == entry.thread and o.store in site.keys for o in owners):
        settle(site, entry)
