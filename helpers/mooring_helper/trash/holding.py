"""Holding a thread and its subagents for a plan."""

from __future__ import annotations

from contextlib import ExitStack, contextmanager
from typing import Iterator

from ..base.errors import CannotTell
from ..leases.lease import Lease, Owner
from ..places.sites import Site
from ..plans.recovery import let_go
from ..threads.claiming import Held, claim
from ..threads.occupancy import outsiders


@contextmanager
def hold(site: Site, threads: list[str], owner: Owner, assume_stopped: bool = False) -> Iterator[None]:
    """Mooring's leases and the harness's own locks."""
    leases: list[Lease] = []
    with ExitStack() as stack:
        stack.callback(let_go, leases, owner.id)
        for thread in threads:
            try:
                leases.append(claim(site, thread, owner, assume_stopped))
            except Held as held:
                if thread != threads[0]:
                    held.message = f"its subagent thread {thread} is not free: {held.message}"
                raise
        stack.enter_context(site.store.guard(threads))
        yield


def refuse_newcomers(site: Site, threads: list[str], assume_stopped: bool = False) -> None:
    """Raises Held if a harness has opened one of the held threads, which no lease keeps it from.

    Only a look after they have left the store is final. A harness that read one before would write it anew, without
    its history.
    """
    try:
        seen = outsiders(site, site.place.look(), {}, {})
    except CannotTell:
        if assume_stopped:
            return
        raise
    for thread in threads:
        if thread in seen and seen[thread].writers:
            raise Held(thread, seen[thread])
