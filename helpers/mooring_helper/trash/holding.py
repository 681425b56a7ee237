"""Holding a thread and its subagents for a plan."""

from __future__ import annotations

from contextlib import ExitStack, contextmanager
from typing import Iterator

from ..leases.lease import Lease, Owner
from ..places.sites import Site
from ..plans.recovery import let_go
from ..threads.claiming import Held, claim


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
