"""Mooring's own copies of a thread's text: prompts, their replies, last screens, handoffs' manifests, a pin's copy."""

from __future__ import annotations

from contextlib import suppress

from ..base.errors import Refusal
from ..leases.endings import destroy_endings
from ..leases.prompts import PromptQueue
from ..places.sites import find_site
from ..runs.handoff.records import forget_manifests
from ..runs.parking import forget
from ..threads import directories
from ..threads.history import forget_last_output
from ..threads.interruption import forget_interruption
from .copies import discard


def forget_text(store_key: str, thread: str) -> None:
    """For a thread that is being purged. If the store has another copy of it, the text is that one's too."""
    with suppress(OSError, Refusal):  # A sandbox that is gone took its prompts along.
        site = find_site(store_key)
        if site.store.sight(thread):
            return
        discard(site, thread)
        directories.forget(site.key, thread)
        destroy_endings(site.place, site.keys, thread)
        forget_interruption(site, thread)
        queue = PromptQueue(site.place, store_key, thread)
        for prompt in queue.all():
            forget(queue, prompt)
    forget_last_output(store_key, thread)
    forget_manifests(store_key, thread)
