"""Names and pins. Those of a run that has no thread yet are kept under the run's id, until it has shown one."""

from __future__ import annotations

import re
import sqlite3
from contextlib import contextmanager, suppress
from typing import Iterator, NamedTuple

from ...base.documents import Json
from ...base.errors import Obstacle, Refusal
from ...leases.lease import Lease
from ...leases.records import read_run
from ...places.sites import THREAD_ID, Site, find_site
from ...system.writable import read_only_reason
from .files import LOCK_WAIT_S, Address, Entries, MarkFile

FILE = MarkFile("names.json", is_precious=True)
MAX_MARKED = 5000
# The client's rule, in `core/names.ts`, is narrower. This one bounds what comes from another host.
NAME = re.compile(r"[^\s:@\x00-\x1f\x7f-\x9f]{1,64}\Z")


class Mark(NamedTuple):
    name: str | None = None
    pinned: bool = False


def read_marks() -> dict[Address, Mark]:
    """Raises a Refusal if the file is damaged, so that no pinned thread is taken for an unpinned one."""
    entries = FILE.read()
    if _settle(entries) and not read_only_reason():
        with suppress(OSError, Refusal), _editing(wait_s=0):
            pass
    return {address: parse_mark(entry) for address, entry in entries.items()}


def pinned_threads(site: Site) -> set[str]:
    """Some may be in the trash, or gone."""
    return {thread for (key, thread), mark in read_marks().items() if key == site.key and mark.pinned}


def name_of(store_key: str, thread: str) -> str | None:
    with suppress(OSError, Refusal):
        return read_marks().get((store_key, thread), Mark()).name
    return None


def parse_mark(entry: object) -> Mark:
    fields = entry if isinstance(entry, dict) else {}
    name = fields.get("name")
    return Mark(name if isinstance(name, str) and NAME.match(name) else None, fields.get("pinned") is True)


def change_mark(site: Site, thread: str, changes: Json) -> Mark:
    """`changes` has `name`, `pinned` or both."""
    with _editing() as entries:
        # A move reads the marks under this lock, once it has the lease.
        verdict = Lease(site.place, site.key, thread).standing()
        if verdict.state == "moving":
            raise Obstacle("held", verdict.reason or "it is being moved")
        return _change(entries, (site.key, thread), changes)


def change_mark_of_run(site: Site, run_id: str, changes: Json) -> Mark:
    """For the thread that the run's ref names, which the run may not have shown yet."""
    with _editing() as entries:
        thread = _first_thread(site, run_id)
        return _change(entries, (site.key, thread or run_id), changes if thread else {**changes, "isRun": True})


def replace_mark(site: Site, thread: str, mark: Mark) -> None:
    with _editing() as entries:
        _change(entries, (site.key, thread), mark._asdict())


@contextmanager
def _editing(wait_s: float = LOCK_WAIT_S) -> Iterator[Entries]:
    with FILE.edit(wait_s) as entries:
        _settle(entries)
        yield entries


def _change(entries: Entries, address: Address, changes: Json) -> Mark:
    entry = {field: value for field, value in {**entries.get(address, {}), **changes}.items() if value}
    if entry and address not in entries and len(entries) >= MAX_MARKED:
        from .orphans import find_orphans

        for orphan in find_orphans(entries):
            del entries[orphan]
        if len(entries) >= MAX_MARKED:
            raise Obstacle("too_large", f"its host has {MAX_MARKED:,} named or pinned threads", {"kind": "unmark"})
    entries[address] = entry
    return parse_mark(entry)


def _settle(entries: Entries) -> bool:
    """Hands the marks of runs on to the threads that they have shown since. Says whether anything changed."""
    has_changed = False
    for key, run_id in [address for address, entry in entries.items() if entry.get("isRun")]:
        with suppress(OSError, Refusal, sqlite3.Error):  # What cannot be told now is left for a later look.
            thread = _first_thread(find_site(key), run_id)
            if thread:
                entry = {field: value for field, value in entries.pop((key, run_id)).items() if field != "isRun"}
                entries[key, thread] = {**entry, **entries.get((key, thread), {})}
                has_changed = True
    return has_changed


def _first_thread(site: Site, run_id: str) -> str | None:
    """None while the run may still show one. A run that has ended with none stands for itself."""
    run = read_run(site.place, run_id)
    if run:
        return run.first_thread if THREAD_ID.match(run.first_thread) else None
    from ...leases.endings import read_endings
    from ..history import finished_run

    run = finished_run(site.place, run_id)
    # A ledger that was rebuilt may have lost the run.
    endings = read_endings(site.place, lambda file: file.run == run_id)
    thread = run.first_thread if run else next((ending["thread"] for ending in endings), None)
    return thread if thread and THREAD_ID.match(thread) else run_id
