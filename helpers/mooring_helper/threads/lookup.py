"""Finds the threads that a word stands for: an id or a part of one, a name, or a run's id."""

from __future__ import annotations

import sqlite3
from contextlib import suppress
from typing import Iterator, NamedTuple

from ..base.errors import CannotTell, Obstacle, Refusal
from ..leases.records import RUN_ID, Run
from ..places.place import all_places
from ..places.sites import THREAD_ID, Site, discover, find_site
from ..stores.base import MAX_THREADS, Sighting
from .inventory import Scan
from .marks.view import Marks
from .occupancy import Occupancy, Status

MAX_MATCHES = 20
WHOLE_ID_LENGTH = 20  # A name as long as this is most likely a whole id.


class Found(NamedTuple):
    site: Site
    thread: str | None
    sighting: Sighting | None
    status: Status


def look_up(wanted: str, key: str | None, marks: Marks) -> tuple[list[Found], str, str | None]:
    """The matches, and the id and store that were looked for: for a run's id, those of its thread."""
    run = _find_run(wanted) if RUN_ID.match(wanted) else None
    found = _find_threadless(run) if run and not run.thread else []
    if run and not found:
        run = _find_run(wanted) or run  # It may have shown its thread just now.
        # A ref always names one thread. A run's bare id follows the run to the thread that is on its screen.
        wanted, key = (key and run.first_thread) or run.thread or wanted, run.store
    if key and not found and THREAD_ID.match(wanted):
        site = find_site(key)
        found = _find_thread(Occupancy(site.place), site, wanted)
    elif not key and not found:
        found = _search(wanted, marks)
    return found, wanted, key


def all_sites() -> Iterator[tuple[Occupancy, Site]]:
    for occupancy in map(Occupancy, all_places()):
        for site in discover(occupancy.place, occupancy.table):
            yield occupancy, site


def scan(site: Site, warnings: list[str]) -> Scan:
    try:
        found = site.store.scan(warnings)
        if len(found) > MAX_THREADS:
            raise Obstacle("too_large", f"it holds more than {MAX_THREADS:,} threads")
    except (OSError, Refusal, sqlite3.Error) as error:
        warnings.append(f"The {site.harness} store {site.store.path} cannot be read: {error}")
        return None
    for odd in [thread for thread in found if not THREAD_ID.match(thread)]:
        warnings.append(f"The {site.harness} store {site.store.path} has a thread with an unusable id: {odd[:80]!r}")
        del found[odd]
    return found


def _search(wanted: str, marks: Marks) -> list[Found]:
    """A whole id wins over a name."""
    sites = list(all_sites())
    by_id = [one for candidate in _candidates(wanted, sites)[:MAX_MATCHES] for one in _find_thread(*candidate)]
    if any(one.thread == wanted for one in by_id):
        return by_id
    named = marks.called(wanted)
    by_name = [
        one
        for occupancy, site in sites
        for key, thread in named
        if key == site.key
        for one in _find_thread(occupancy, site, thread) or _find_of_run(occupancy, site, thread)
    ]
    others = [one for one in by_id if (one.site.key, one.thread) not in named]
    return [*by_name, *others][:MAX_MATCHES]


def _candidates(wanted: str, among: list[tuple[Occupancy, Site]]) -> list[tuple[Occupancy, Site, str]]:
    """The threads with that id, or else those whose id starts or ends with it. A whole id needs no store scanned."""
    sites = [(occupancy, site, _live_ids(occupancy, site)) for occupancy, site in among]
    if len(wanted) >= WHOLE_ID_LENGTH and THREAD_ID.match(wanted):
        exact = [(occupancy, site, wanted) for occupancy, site, live in sites if wanted in live or _has(site, wanted)]
        if exact:
            return exact
    candidates = []
    for occupancy, site, live in sites:
        ids = {*(scan(site, []) or ()), *live}
        candidates += [(occupancy, site, one) for one in ids if one.startswith(wanted) or one.endswith(wanted)]
    return [candidate for candidate in candidates if candidate[2] == wanted] or candidates


def _has(site: Site, thread: str) -> bool:
    with suppress(OSError, Refusal, sqlite3.Error):
        return site.store.sight(thread) is not None
    return False


def _live_ids(occupancy: Occupancy, site: Site) -> list[str]:
    try:
        return list(occupancy.statuses(site, {}))
    except CannotTell:
        return []


def _find_thread(occupancy: Occupancy, site: Site, thread: str) -> list[Found]:
    sighting, status = site.store.sight(thread), occupancy.status(site, thread)
    if sighting is None and not (status.run or status.writers or status.state in ("moving", "ending")):
        return []
    return [Found(site, thread, sighting, status)]


def _find_run(run_id: str) -> Run | None:
    from .history import finished_run

    for place in all_places():
        with suppress(OSError):
            run = finished_run(place, run_id)
            if run and run.store:
                return run
    return None


def _find_threadless(run: Run) -> list[Found]:
    site = find_site(run.store)
    return _threadless(Occupancy(site.place), site, run.id)


def _threadless(occupancy: Occupancy, site: Site, run_id: str) -> list[Found]:
    return [Found(site, None, None, one) for one in occupancy.threadless(site) if one.run and one.run.id == run_id]


def _find_of_run(occupancy: Occupancy, site: Site, run_id: str) -> list[Found]:
    """For a name that was still a run's when it was read. The run may have shown its thread since."""
    run = occupancy.runs[run_id].run if run_id in occupancy.runs else None
    if run and THREAD_ID.match(run.first_thread):
        return _find_thread(occupancy, site, run.first_thread)
    return _threadless(occupancy, site, run_id)
