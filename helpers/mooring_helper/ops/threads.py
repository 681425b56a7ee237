"""Listing and finding threads, and reading their history."""

from __future__ import annotations

import os
import socket
import sqlite3
from contextlib import suppress
from typing import TYPE_CHECKING, Iterator, NamedTuple

from ..base import ledger
from ..base.errors import CannotTell, Obstacle, Refusal
from ..base.state import home, now_ms, state_path
from ..leases.records import RUN_ID, Run, list_runs, read_run
from ..places.aliases import store_keys
from ..places.place import Place, all_places
from ..places.sites import THREAD_ID, Site, discover, find_site
from ..stores.base import MAX_THREADS, Sighting
from ..system import machine
from ..system.writable import read_only_reason
from ..threads import inventory
from ..threads.interruption import interrupted_threads
from ..threads.marks.view import Marks
from ..threads.occupancy import Occupancy, Status
from ..threads.summaries import describe
from ..wire.streams import Stream, serve

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["changes", "find", "log"]

MAX_MATCHES = 20
WHOLE_ID_LENGTH = 20  # A name as long as this is most likely a whole id.


class Found(NamedTuple):
    site: Site
    thread: str | None
    sighting: Sighting | None
    status: Status


def changes(params: protocol.ThreadsChanges) -> Stream[protocol.ThreadsChangesReply]:
    """What is live now, followed by the summaries that have changed since the client's cursor."""
    warnings: list[str] = []
    stores: list[protocol.ListedSite] = []
    interrupted: list[protocol.ThreadAddress] = []
    of_copies: list[protocol.HostWarning] = []
    live, scans, held, marks = [], [], [], Marks()
    for occupancy, site in _sites():
        sightings, blind = _scan(site, warnings), occupancy.blind
        scans.append((site, sightings))
        try:
            statuses = occupancy.statuses(site, sightings or {})
        except CannotTell as error:
            statuses, blind = {}, error.message
        statuses = {thread: status for thread, status in statuses.items() if THREAD_ID.match(thread)}
        threadless = occupancy.threadless(site)
        found = [status.describe(site.key, thread) for thread, status in statuses.items()]
        found += [status.describe(site.key, None) for status in threadless]
        live += found
        held.append((site.key, sightings, statuses, threadless))
        pinned = [thread for key, thread in marks.pinned() if key == site.key]
        if pinned and sightings is not None:
            from ..trash import copies

            of_copies += copies.tend(site, pinned, sightings, statuses)
        interrupted += [{"storeKey": site.key, "id": thread} for thread in interrupted_threads(site)]
        warnings += _second_writers(statuses)
        if found or sightings != {}:
            stores.append({**site.describe(), "blind": blind})
    sent: list[protocol.HostWarning] = [*warnings[:200], *of_copies[:200]]
    for refusal in filter(None, (read_only_reason(), ledger.plain_damage(), marks.damage)):
        sent.append({"message": refusal.message, "remedy": refusal.remedy})

    def send(sock: socket.socket) -> None:
        for line in inventory.changes_since(params["cursor"], scans):
            sock.sendall(line)

    account = machine.account_id(home())
    return serve(
        {
            "nowMs": now_ms(),
            "account": account,
            "home": home(),
            "stores": stores,
            "live": live,
            "interrupted": interrupted,
            "marked": [one for store in held for one in marks.describe_store(*store)],
            "worktrees": _worktrees(),
            "warnings": sent,
        },
        send,
    )


def find(params: protocol.ThreadsFind) -> protocol.ThreadsFindReply:
    """The threads with `id` as a name, or as the start or end of an id; with `store`, only that exact one.

    A run's id also works.
    """
    wanted, key, marks = params["id"], params["storeKey"], Marks()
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
    if not found:
        _notice_vanished(wanted, marks)
    matches = [_describe(one, marks) for one in found]
    return {
        "account": machine.account_id(home()),
        "matches": matches,
        "worktrees": _worktrees() if matches else [],
        "former": [] if matches else _former(wanted, key, marks),
    }


def log(params: protocol.ThreadsLog) -> protocol.ThreadsLogReply:
    from ..threads.history import copy_events

    keys = [params["storeKey"]]
    # What live runs have done is not in the ledger yet. Without it, or without the store, the rest is still shown.
    with suppress(OSError, Refusal):
        site = find_site(params["storeKey"])
        place, keys = site.place, site.keys
        found = () if read_only_reason() else (read_run(place, one) for one in list_runs(place))
        runs = [run for run in found if run and run.store in keys]
        if runs:
            with ledger.transaction() as db:
                for run in runs:
                    copy_events(db, place, run)
    of_thread = f"thread = ? AND store IN ({', '.join('?' * len(keys))})"
    newest = f"SELECT * FROM events WHERE {of_thread} ORDER BY ms DESC, seq DESC LIMIT 10000"
    rows = reversed(ledger.query(newest, params["id"], *keys))
    return {
        "events": [
            {
                "ms": row["ms"],
                "action": row["action"],
                "client": row["client"],
                "run": row["run"],
                "detail": row["detail"],
            }
            for row in rows
        ]
    }


def _worktrees() -> list[protocol.WorktreeFolder]:
    if not os.path.isdir(state_path("worktrees")):
        return []
    from ..work.worktrees import list_worktrees

    return [{"name": one.name, "path": one.path, "branch": one.branch} for one in list_worktrees()]


def _sites() -> Iterator[tuple[Occupancy, Site]]:
    for occupancy in map(Occupancy, all_places()):
        for site in discover(occupancy.place, occupancy.table):
            yield occupancy, site


def _search(wanted: str, marks: Marks) -> list[Found]:
    """A whole id wins over a name."""
    sites = list(_sites())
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
        ids = {*(_scan(site, []) or ()), *live}
        candidates += [(occupancy, site, one) for one in ids if one.startswith(wanted) or one.endswith(wanted)]
    return [candidate for candidate in candidates if candidate[2] == wanted] or candidates


def _has(site: Site, thread: str) -> bool:
    with suppress(OSError, Refusal, sqlite3.Error):
        return site.store.sight(thread) is not None
    return False


def _scan(site: Site, warnings: list[str]) -> inventory.Scan:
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


def _second_writers(statuses: dict[str, Status]) -> list[str]:
    return [
        f"Thread {thread} is open in a run, and also in a process that Mooring did not start "
        f"(pid {writer.process.pid}). The turns of one of them may be dropped."
        for thread, status in statuses.items()
        for writer in status.writers
        if status.run and status.state == "running"
        if writer.process and not writer.job and not writer.shared
    ]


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


def _describe(found: Found, marks: Marks) -> protocol.Match:
    site, thread, sighting, status = found
    return {
        "site": site.describe(),
        "summary": describe(site, thread, sighting) if thread and sighting else None,
        "live": status.describe(site.key, thread),
        "interrupted": status.state == "saved" and thread in interrupted_threads(site),
        "marks": marks.describe(site.key, thread, status.run),
    }


def _find_run(run_id: str) -> Run | None:
    from ..threads.history import finished_run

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


def _notice_vanished(wanted: str, marks: Marks) -> None:
    """Puts the copy of a pinned thread that is asked for, and has vanished, into the trash."""
    named = marks.called(wanted)
    for key, thread in marks.pinned():
        if (key, thread) in named or thread.startswith(wanted) or thread.endswith(wanted):
            from ..trash import copies

            with suppress(OSError, Refusal):
                copies.tend(find_site(key), [thread])


def _former(wanted: str, key: str | None, marks: Marks) -> list[protocol.TrashEntry]:
    """Threads by that name that were deleted or moved away, newest first."""
    try:
        called = marks.entries_called(wanted)
    except ledger.Damaged:
        if key:
            raise
        return []  # Every host is asked for a bare id, and this one's damage must not stop a command on another.
    entries = [one for one in called if one.id != wanted and one.state not in ("restored", "undone")]
    if key:
        keys = store_keys(Place(), key)
        entries = [entry for entry in entries if entry.store in keys]
    return marks.describe_entries(entries[:MAX_MATCHES])
