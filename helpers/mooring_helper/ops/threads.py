"""Listing and finding threads, and reading their history."""

from __future__ import annotations

import os
import socket
from contextlib import suppress
from typing import TYPE_CHECKING

from ..base import ledger
from ..base.errors import CannotTell, Refusal
from ..base.state import home, now_ms, state_path
from ..leases.records import list_runs, read_run
from ..places.aliases import store_keys
from ..places.place import Place
from ..places.sites import THREAD_ID, find_site
from ..system import machine
from ..system.writable import read_only_reason
from ..threads import inventory
from ..threads.interruption import interrupted_threads
from ..threads.lookup import MAX_MATCHES, Found, all_sites, look_up, scan
from ..threads.marks.view import Marks
from ..threads.occupancy import Status
from ..threads.summaries import describe
from ..wire.streams import Stream, serve

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["changes", "find", "log"]


def changes(params: protocol.ThreadsChanges) -> Stream[protocol.ThreadsChangesReply]:
    """What is live now, followed by the summaries that have changed since the client's cursor."""
    warnings: list[str] = []
    stores: list[protocol.ListedSite] = []
    interrupted: list[protocol.ThreadAddress] = []
    of_copies: list[protocol.HostWarning] = []
    live, scans, held, marks = [], [], [], Marks()
    for occupancy, site in all_sites():
        sightings, blind = scan(site, warnings), occupancy.blind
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
    marks = Marks()
    found, wanted, key = look_up(params["id"], params["storeKey"], marks)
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


def _second_writers(statuses: dict[str, Status]) -> list[str]:
    return [
        f"Thread {thread} is open in a run, and also in a process that Mooring did not start "
        f"(pid {writer.process.pid}). The turns of one of them may be dropped."
        for thread, status in statuses.items()
        for writer in status.writers
        if status.run and status.state == "running"
        if writer.process and not writer.job and not writer.shared
    ]


def _describe(found: Found, marks: Marks) -> protocol.Match:
    site, thread, sighting, status = found
    return {
        "site": site.describe(),
        "summary": describe(site, thread, sighting) if thread and sighting else None,
        "live": status.describe(site.key, thread),
        "interrupted": status.state == "saved" and thread in interrupted_threads(site),
        "marks": marks.describe(site.key, thread, status.run),
    }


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
