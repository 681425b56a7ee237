"""Holding a thread and its subagents for a plan."""

from __future__ import annotations

import resource
from contextlib import ExitStack, contextmanager
from typing import Iterator, Mapping

from ..base.errors import CannotTell, Obstacle, Refusal
from ..leases.lease import Lease, Owner
from ..places.sites import Site
from ..plans.recovery import let_go, let_go_of_all
from ..threads.claiming import Held, claim, claim_together
from ..threads.occupancy import outsiders

MAX_DESCRIPTORS = 2048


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
                raise _in_family(held, threads) from None
        stack.enter_context(site.store.guard(threads))
        yield


@contextmanager
def hold_together(
    site: Site, families: Mapping[Owner, list[str]], assume_stopped: bool = False
) -> Iterator[dict[str, Refusal]]:
    """`hold` for each owner's thread and subagents. Gives, by the owner's id, why some could not be held."""
    owners = {thread: owner for owner, threads in families.items() for thread in threads}
    leases, held = claim_together(site, owners, assume_stopped)
    by_plan: dict[str, list[Lease]] = {}
    for thread, lease in leases.items():
        by_plan.setdefault(owners[thread].id, []).append(lease)
    refused: dict[str, Refusal] = {}
    with ExitStack() as stack:
        stack.callback(let_go_of_all, by_plan)
        for owner, threads in families.items():
            try:
                for thread in threads:
                    if thread in held:
                        raise _in_family(held[thread], threads)
                    if owners[thread] != owner:
                        raise Obstacle("held", f"another thread of this command takes {thread} along")
                stack.enter_context(site.store.guard(threads))
            except Refusal as refusal:
                refused[owner.id] = refusal
        yield refused


def room_for_threads(site: Site) -> int:
    """How many threads may be held at once. Each costs descriptors: its leases, the harness's lock, its entry's."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    descriptors = MAX_DESCRIPTORS if limit == resource.RLIM_INFINITY else min(limit, MAX_DESCRIPTORS)
    return descriptors // 2 // (len(site.keys) + 2)


def refuse_newcomers(site: Site, threads: list[str], assume_stopped: bool = False) -> None:
    """Raises Held if a harness has opened one of the held threads."""
    for held in find_newcomers(site, threads, assume_stopped).values():
        raise held


def find_newcomers(site: Site, threads: list[str], assume_stopped: bool) -> dict[str, Held]:
    """The held threads that a harness has opened, which no lease keeps it from.

    Only a look after they have left the store is final. A harness that read one before would write it anew, without
    its history.
    """
    try:
        seen = outsiders(site, site.place.look(), {}, {})
    except CannotTell:
        if assume_stopped:
            return {}
        raise
    return {thread: Held(thread, seen[thread]) for thread in threads if thread in seen and seen[thread].writers}


def _in_family(held: Held, threads: list[str]) -> Held:
    if held.thread != threads[0]:
        held.message = f"its subagent thread {held.thread} is not free: {held.message}"
    return held
