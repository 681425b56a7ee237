"""A handoff's record: requested, prepared, committed, resumed, retired; or aborted, or retire_failed."""

from __future__ import annotations

import hashlib
import json
import os
import time
from contextlib import contextmanager
from typing import Iterator

from ...base import ledger
from ...base.documents import Json
from ...base.errors import Refusal
from ...base.state import now_ms, state_path
from ...base.tree import Tree
from ...leases.lease import lease_name
from ...places.sites import Site
from ...system.locks import try_lock

OPEN = ("requested", "prepared")
TURN_WAIT_S = 30.0


def new_record(site: Site, thread: str, client: Json, key: str) -> Json:
    """The id follows from the key, so that repeating a request finds the record that it made."""
    digest = hashlib.sha256(json.dumps([site.key, thread, client["id"], key]).encode()).hexdigest()
    unset = dict.fromkeys(("from", "fromId", "to", "taker", "manifest", "digest", "grant", "successor", "reason"))
    return {"v": 1, "id": f"h{digest[:12]}", "site": site.describe(), "thread": thread, "steps": [], **unset}


def load(handoff_id: str) -> Json | None:
    return next(iter(_select("id = ?", handoff_id)), None)


def of_thread(store: str, thread: str) -> list[Json]:
    return _select("store = ? AND thread = ?", store, thread)


def save(record: Json, client: str, *states: str, detail: str | None = None) -> Json:
    """Writes the record, having passed through `states`, with an event for each."""
    steps = [{"state": state, "ms": now_ms(), "client": client} for state in states]
    record = {**record, "steps": record["steps"] + steps}
    record["state"] = record["steps"][-1]["state"]
    store, thread = record["site"]["key"], record["thread"]
    with ledger.transaction() as db:
        row = (record["id"], record["state"], store, thread, record["steps"][0]["ms"], json.dumps(record))
        db.execute(
            "INSERT OR REPLACE INTO handoffs (id, state, store, thread, ms, document) VALUES (?, ?, ?, ?, ?, ?)", row
        )
        for state in states:
            note = detail or (None if record["offered"] else "unoffered")
            ledger.add_event(
                db, store, thread, "handoff", client, f"{record['id']} {state}{f': {note}' if note else ''}"
            )
    return record


@contextmanager
def turn(store: str, thread: str, wait_s: float = TURN_WAIT_S) -> Iterator[None]:
    """One step at a time for each thread, since a step spans the ledger and a keeper."""
    deadline = time.monotonic() + wait_s
    while True:
        lock = try_lock(Tree(), state_path("handoffs", lease_name(store, thread)))
        if lock is not None:
            break
        if time.monotonic() > deadline:
            raise Refusal("held", "Another command is in the middle of a handoff of this thread.", "Try again.")
        time.sleep(0.02)
    try:
        yield
    finally:
        os.close(lock)


def _select(where: str, *values: str) -> list[Json]:
    rows = ledger.query(f"SELECT document FROM handoffs WHERE {where} ORDER BY ms DESC LIMIT 200", *values)
    return [json.loads(row["document"]) for row in rows]
