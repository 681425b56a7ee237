"""Copies what keepers wrote into the ledger, and clears away the runs that are gone."""

from __future__ import annotations

import json
import os
import sqlite3
from contextlib import suppress

from ..base import ledger
from ..base.documents import parse_object
from ..base.errors import Refusal
from ..base.state import now_ms
from ..leases.endings import LastScreen, has_ending, write_ending
from ..leases.held import all_leases, leases_of_threads
from ..leases.launches import forget_launch, was_interrupted
from ..leases.lease import LeaseFile
from ..leases.liveness import judge_run
from ..leases.records import Run, parse_run, read_run, run_folder
from ..places.aliases import store_keys
from ..places.place import Place
from ..places.sites import THREAD_ID, find_site
from ..stores.values import MAX_TIME_MS
from ..system.locks import try_lock
from ..system.processes import own_namespace
from ..system.writable import read_only_reason
from .marks.unread import keep_from_run

MAX_EVENT_BYTES, MAX_EVENTS = 4 << 20, 20_000


def copy_events(db: sqlite3.Connection, place: Place, run: Run, is_gone: bool = False) -> None:
    """Safe to repeat: a run's lines are numbered. Those of a run that never had a thread go under its own id."""
    raw = b""
    with suppress(OSError):
        raw = place.tree.read(f"{run_folder(place, run.id)}/events.jsonl", MAX_EVENT_BYTES)
    events = [{"ms": run.started_ms, "action": "start", "client": run.client, "detail": f"{run.mode} run"}]
    events += [parse_object(line) or {} for line in raw.split(b"\n", MAX_EVENTS)[:-1]]
    # What happened before a new run's thread had an id belongs to that thread.
    fallback = run.thread or (run.id if is_gone else "")
    first = next((event["thread"] for event in events if event.get("thread")), fallback)
    for line, event in enumerate(events if run.keeper_pid and run.store and first else []):
        ms = event.get("ms")
        if isinstance(ms, int) and 0 <= ms <= MAX_TIME_MS and event.get("action"):
            words = (run.store, event.get("thread") or first, event["action"], event.get("client"), event.get("detail"))
            db.execute(
                "INSERT OR IGNORE INTO events (ms, run, line, store, thread, action, client, detail)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (ms, run.id, line, *map(ledger.text, words)),
            )


def retire(place: Place, run_id: str) -> None:
    """Frees the leases of a run that is gone, and moves its record to the ledger. It can always be done later."""
    if read_only_reason():
        return
    with suppress(OSError, Refusal, sqlite3.Error):
        lock = try_lock(place.tree, f"{run_folder(place, run_id)}/lock", create=False)
        if lock is not None:
            try:
                _retire(place, run_id)
            finally:
                os.close(lock)


def finished_run(place: Place, run_id: str) -> Run | None:
    run = read_run(place, run_id)
    rows = [] if run else ledger.query_if_sound("SELECT record FROM runs WHERE id = ?", run_id)
    return parse_run(run_id, json.loads(rows[0]["record"])) if rows else run


def forget_last_output(store_key: str, thread: str) -> None:
    """Helpers of the first release copy a failed run's last output into the ledger."""
    recorded = "SELECT id, record FROM runs WHERE store = ? AND thread = ?"
    for row in [row for key in store_keys(Place(), store_key) for row in ledger.query(recorded, key, thread)]:
        run = parse_run(row["id"], json.loads(row["record"]))
        if run.exit.get("lastOutput"):
            record = json.dumps(run._replace(exit={**run.exit, "lastOutput": ""})._asdict())
            with ledger.transaction() as db:
                db.execute("UPDATE runs SET record = ? WHERE id = ?", (record, run.id))


def remove_run_folder(place: Place, run_id: str) -> None:
    folder = run_folder(place, run_id)
    with place.tree.folder(folder) as inside:
        # Without its record a run is gone; without its lock it could not be retired again.
        for name in sorted(os.listdir(inside), key=lambda name: (name == "lock", name == "record.json")):
            with suppress(IsADirectoryError):  # No keeper makes one; the run is forgotten even so.
                os.unlink(name, dir_fd=inside)
    with place.tree.folder(os.path.dirname(folder)) as parent:
        os.rmdir(run_id, dir_fd=parent)


def _free_leases(place: Place, run_id: str, run: Run | None) -> None:
    """A keeper frees its own after its clean mark, so only one without the mark is worth a look at every lease."""
    if run and run.phase == "ended":
        leases = leases_of_threads(place, store_keys(place, run.store), [run.thread])
    else:
        leases = all_leases(place)
    for owner in leases.owners.values():
        lease = LeaseFile(place, owner.store, owner.thread)
        if owner.id == run_id and lease.reclaim(run_id):
            lease.release()


def _retire(place: Place, run_id: str) -> None:
    verdict = judge_run(place, run_id, holding_its_lock=True)
    if verdict.state != "gone":
        return
    run = verdict.run
    if run and run.child_pid and place.sandbox is None and run.namespace != own_namespace():
        # The host is a container that has been restarted. Nothing but this record tells its entry from a neighbour's.
        with suppress(OSError, Refusal):
            find_site(run.store).store.forget_writer(run.child_pid, run.child_ticks, run.namespace)
    _free_leases(place, run_id, run)
    if run and run.keeper_pid and run.store:
        _keep_ending(place, run)
        keep_from_run(place, run)
        # A thread's text stays out of the ledger.
        run = run._replace(exit=run.exit and {**run.exit, "lastOutput": ""})
        with ledger.transaction(wait_s=1) as db:
            copy_events(db, place, run, is_gone=True)
            row = (run.id, ledger.text(run.store), ledger.text(run.thread), json.dumps(run._asdict()))
            is_new = db.execute("INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?)", row).rowcount
            if is_new and run.phase != "ended":
                db.execute(
                    "INSERT INTO events (ms, store, thread, run, action, detail) VALUES (?, ?, ?, ?, 'recover', ?)",
                    (now_ms(), row[1], row[2], run.id, "its keeper left no clean mark; the run is confirmed gone"),
                )
    if run is None or not was_interrupted(run):
        forget_launch(run_id)
    remove_run_folder(place, run_id)


def _keep_ending(place: Place, run: Run) -> None:
    """For a run whose keeper wrote none, because it was killed or is of the first release."""
    with suppress(OSError, Refusal, sqlite3.Error):
        if not has_ending(place, run):
            outcome = run.exit or {"reason": "its keeper was killed, or its machine went down"}
            screen = LastScreen(str(run.exit.get("lastOutput") or ""), partial=True)
            is_saved = bool(THREAD_ID.match(run.thread) and find_site(run.store).store.sight(run.thread))
            write_ending(place, run, outcome, screen, is_saved)
