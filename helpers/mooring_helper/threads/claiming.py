"""Taking a thread for a run or a plan: its lease, and proof that no other writer is at work."""

from __future__ import annotations

import time
from contextlib import ExitStack
from typing import Collection, Mapping

from ..base import ledger
from ..base.durable import syncing_together
from ..base.errors import CannotTell, Obstacle
from ..leases.lease import BUSY, Lease, Owner
from ..places.sites import Site
from .occupancy import SAVED, Occupancy, Status, outsiders, sight_each

BUSY_WAIT_S = 10.0


class Held(Obstacle):
    """The thread is not free."""

    def __init__(self, thread: str, status: Status) -> None:
        super().__init__("unknown_state" if status.state == "unknown" else "held", status.obstacle)
        self.thread = thread
        self.status = status


def claim(site: Site, thread: str, owner: Owner, assume_stopped: bool = False, job: str | None = None) -> Lease:
    """The locked lease. `job` names the harness's background job that the run will join, which stays the writer."""
    # Taking a lease renews its file's time, by which changes made under no lease are told. So look first.
    before = Occupancy(site.place)
    status = before.status(site, thread)
    lease, deadline = Lease(site.place, site.key, thread), time.monotonic() + BUSY_WAIT_S
    doubt = _check_before(lease, status, assume_stopped, job)
    while True:
        held = lease.take(owner, assume_stopped)
        if held is None:
            break
        if held is not BUSY or time.monotonic() > deadline:
            raise Held(thread, Status(*held))
        time.sleep(0.01)
    try:
        doubt = _check(thread, _outside_statuses(site, [thread], before)[thread], assume_stopped, job) or doubt
        if doubt:
            ledger.log_event(site.key, thread, "assume_stopped", owner.client, doubt)
    except BaseException:
        lease.release()
        raise
    return lease


def claim_together(
    site: Site, owners: Mapping[str, Owner], assume_stopped: bool
) -> tuple[dict[str, Lease], dict[str, Held]]:
    """`claim` for the owner of each thread, with one look before and one after for all. It waits for no lease."""
    before = Occupancy(site.place)
    leases: dict[str, Lease] = {}
    refused: dict[str, Held] = {}
    doubts: dict[str, str | None] = {}
    with ExitStack() as on_failure:
        with syncing_together() as sync:
            for thread, status in before.status_of_each(site, owners).items():
                lease = Lease(site.place, site.key, thread)
                try:
                    doubts[thread] = _check_before(lease, status, assume_stopped, None)
                    held = lease.take(owners[thread], assume_stopped, sync)
                    if held:
                        raise Held(thread, Status(*held))
                except Held as refusal:
                    refused[thread] = refusal
                else:
                    leases[thread] = lease
                    on_failure.callback(lease.release)
        for thread, status in _outside_statuses(site, leases, before).items():
            try:
                doubts[thread] = _check(thread, status, assume_stopped, None) or doubts[thread]
            except Held as refusal:
                refused[thread] = refusal
                leases.pop(thread).release()
        doubted = [thread for thread in leases if doubts[thread]]
        if doubted:
            with ledger.transaction() as db:
                for thread in doubted:
                    ledger.add_event(db, site.key, thread, "assume_stopped", owners[thread].client, doubts[thread])
        on_failure.pop_all()
    return leases, refused


def _outside_statuses(site: Site, threads: Collection[str], before: Occupancy) -> dict[str, Status]:
    # A run that held a thread until a moment ago explains its latest changes.
    were_leased = {owner.thread for owner in before.leases.owners.values()}
    sightings = sight_each(site, set(threads) - were_leased)
    try:
        found = outsiders(site, site.place.look(), sightings, before.leases.ended_ms)
    except CannotTell as error:
        return dict.fromkeys(threads, Status("unknown", error.message))
    return {thread: found.get(thread, SAVED) for thread in threads}


def _check_before(lease: Lease, status: Status, assume_stopped: bool, job: str | None) -> str | None:
    """`_check`, for what the lease itself will not tell."""
    if status.state == "unknown" or (status.state == "external" and lease.standing().state == "gone"):
        return _check(lease.thread, status, assume_stopped, job)
    return None


def _check(thread: str, status: Status, assume_stopped: bool, job: str | None) -> str | None:
    """Raises Held, or gives the doubt that `assume_stopped` overrides. It never overrides a writer that was seen."""
    if status.state == "unknown" and assume_stopped and not status.writers:
        return status.reason
    if status.state == "saved" or (job and status.writers and all(writer.job == job for writer in status.writers)):
        return None
    raise Held(thread, status)
