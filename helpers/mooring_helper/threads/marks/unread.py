"""Which threads have finished a turn, or ended a run, since anybody looked.

A live run's record says when it last finished, and when someone was last attached. What is kept here is the rest: when
a run that is over finished, and when someone looked without attaching.
"""

from __future__ import annotations

from contextlib import suppress

from ...base.documents import Json
from ...base.errors import Refusal
from ...base.state import now_ms
from ...leases.records import Run
from ...places.aliases import store_keys
from ...places.place import Place
from ...places.sites import THREAD_ID
from .files import Address, Entries, MarkFile

FILE = MarkFile("unread.json", is_precious=False)
KEPT = 1000


def read_times() -> Entries:
    with suppress(OSError, Refusal):
        return FILE.read()
    return {}


def is_unread(times: Json, run: Run | None) -> bool:
    """`run` is the one that has the thread on its screen."""
    finished_ms, read_ms = _merge(times, run)
    return finished_ms > read_ms and not (run and run.controller)


def mark_read(address: Address, run: Run | None) -> None:
    with FILE.edit() as entries:
        finished_ms, _ = _merge(entries.get(address, {}), run)
        # The clock may have been set back since.
        _put(entries, address, {"readMs": max(now_ms(), finished_ms)} if run else {})


def forget_unread(address: Address) -> None:
    """For a thread that has finished nothing in a live run. A failure only leaves the mark."""
    if address in read_times():
        with suppress(OSError, Refusal), FILE.edit(wait_s=1) as entries:
            entries.pop(address, None)


def mark_unread(address: Address) -> None:
    with FILE.edit() as entries:
        _put(entries, address, {"finishedMs": now_ms()})


def keep_from_run(place: Place, run: Run) -> None:
    """For a run that is gone, before its record is. A failure costs only the mark."""
    if run.mode == "gate" or not THREAD_ID.match(run.thread):
        return
    if run.phase != "ended" and run.mode != "join":
        run = run._replace(finished_ms=now_ms())  # It was cut off, and its keeper with it.
    with suppress(OSError, Refusal), FILE.edit(wait_s=1) as entries:
        address = (store_keys(place, run.store)[0], run.thread)
        finished_ms, read_ms = _merge(entries.get(address, {}), run)
        _put(entries, address, {"finishedMs": min(finished_ms, now_ms())} if finished_ms > read_ms else {})


def _merge(times: Json, run: Run | None) -> tuple[int, int]:
    """When the thread last finished, and when it was last looked at."""
    finished_ms, read_ms = _time(times, "finishedMs"), _time(times, "readMs")
    return (max(finished_ms, run.finished_ms), max(read_ms, run.seen_ms)) if run else (finished_ms, read_ms)


def _put(entries: Entries, address: Address, times: Json) -> None:
    """The oldest make room."""
    entries[address] = times
    by_age = sorted((max(_merge(entry, None)), one) for one, entry in entries.items() if entry)
    for _, oldest in by_age[:-KEPT]:
        del entries[oldest]


def _time(times: Json, field: str) -> int:
    value = times.get(field)
    return value if isinstance(value, int) else 0
