"""Mooring's own copies of a thread's text: prompts that were sent to it, their replies, and handoffs' manifests."""

from __future__ import annotations

import json
from contextlib import suppress

from ..base import ledger
from ..base.errors import Refusal
from ..leases.prompts import PromptQueue
from ..places.sites import find_site
from ..runs.handoff.records import of_thread
from ..runs.parking import forget


def forget_text(store: str, thread: str) -> None:
    """For a thread that is being purged. If the store has another copy of it, the text is that one's too."""
    with suppress(OSError, Refusal):  # A sandbox that is gone took its prompts along.
        site = find_site(store)
        if site.store.sight(thread):
            return
        queue = PromptQueue(site.place, store, thread)
        for prompt in queue.all():
            forget(queue, prompt)
    offered = [record for record in of_thread(store, thread) if record["manifest"]]
    if offered:
        with ledger.transaction() as db:
            for record in offered:
                document = json.dumps({**record, "manifest": None})
                db.execute("UPDATE handoffs SET document = ? WHERE id = ?", (document, record["id"]))
