"""Taking a thread for a run or a plan: its lease, and proof that no other writer is at work."""

from __future__ import annotations

import time

from ..base import ledger
from ..base.errors import CannotTell, Obstacle
from ..leases.lease import BUSY, Lease, Owner
from ..places.sites import Site
from .occupancy import SAVED, Occupancy, Status, outsiders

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
    lease, deadline, doubt = Lease(site.place, site.key, thread), time.monotonic() + BUSY_WAIT_S, None
    if status.state == "unknown" or (status.state == "external" and lease.standing().state == "gone"):
        doubt = _check(thread, status, assume_stopped, job)
    while True:
        held = lease.take(owner, assume_stopped)
        if held is None:
            break
        if held is not BUSY or time.monotonic() > deadline:
            raise Held(thread, Status(*held))
        time.sleep(0.01)
    try:
        doubt = _check(thread, _outside_status(site, thread, before), assume_stopped, job) or doubt
        if doubt:
            ledger.log_event(site.key, thread, "assume_stopped", owner.client, doubt)
    except BaseException:
        lease.release()
        raise
    return lease


def _outside_status(site: Site, thread: str, before: Occupancy) -> Status:
    sighting = site.store.sight(thread)
    # A run that held the thread until a moment ago explains its latest changes.
    was_leased = any(owner.thread == thread for owner in before.leases.owners.values())
    sightings = {thread: sighting} if sighting and not was_leased else {}
    try:
        return outsiders(site, site.place.look(), sightings, before.leases.ended_ms).get(thread, SAVED)
    except CannotTell as error:
        return Status("unknown", error.message)


def _check(thread: str, status: Status, assume_stopped: bool, job: str | None) -> str | None:
    """Raises Held, or gives the doubt that `assume_stopped` overrides. It never overrides a writer that was seen."""
    if status.state == "unknown" and assume_stopped and not status.writers:
        return status.reason
    if status.state == "saved" or (job and status.writers and all(writer.job == job for writer in status.writers)):
        return None
    raise Held(thread, status)
