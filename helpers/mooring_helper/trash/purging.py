"""Destroying entries of the trash. Nothing else in Mooring destroys a thread."""

from __future__ import annotations

import fnmatch
import os
from contextlib import suppress

from ..base.state import state_path
from ..plans.records import TrashEntry, advance, drop_folder, exclusive, find_entry, require_entry, require_trashed
from ..plans.recovery import Failure
from ..threads.marks.orphans import forget_marks

PURGING = ".purging"


def purge(entry_id: str, client: str) -> TrashEntry:
    entry = require_entry(entry_id)
    if entry.state != "purged":
        require_trashed(entry_id)
    if os.path.isdir(entry.folder):
        with exclusive(entry):
            require_trashed(entry_id)
            # After this rename the entry can no longer be restored, in part or at all.
            os.rename(entry.folder, entry.folder + PURGING)
    return _finish(entry, client)


def finish_interrupted() -> None:
    for name in fnmatch.filter(os.listdir(state_path("trash")), f"*{PURGING}"):
        with suppress(*Failure):
            entry = find_entry(name[: -len(PURGING)])
            if entry:
                _finish(entry, "")
            else:
                drop_folder(state_path("trash", name))


def _finish(entry: TrashEntry, client: str) -> TrashEntry:
    """The files go before the ledger is written, so that purging frees a full disk. The folder marks the work left."""
    doomed = entry.folder + PURGING
    with suppress(FileNotFoundError):  # Another command may be finishing it too.
        for name in os.listdir(doomed):
            drop_folder(f"{doomed}/{name}")
    if entry.state != "purged":
        if "sandbox" not in entry.manifest:
            from .traces import forget_text

            forget_text(entry.store, entry.thread)
        forget_marks(entry.store, entry.thread, entry.id)
        forgotten = {**entry.manifest["summary"], "title": None}
        entry = advance(entry._replace(manifest={**entry.manifest, "summary": forgotten}), "purged", "purge", client)
    with suppress(FileNotFoundError):
        drop_folder(doomed)
    return entry
