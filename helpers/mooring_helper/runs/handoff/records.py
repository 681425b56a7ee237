"""A handoff's record: requested, prepared, committed, resumed, retired; or aborted, or retire_failed."""

from __future__ import annotations

import hashlib
import json
import os
import time
from contextlib import contextmanager
from typing import TYPE_CHECKING, Iterator, NamedTuple

from ...base import ledger
from ...base.documents import Json
from ...base.errors import Refusal
from ...base.state import now_ms, state_path
from ...base.tree import Tree
from ...leases.lease import lease_name
from ...places.aliases import store_keys
from ...places.place import Place
from ...places.sites import Site
from ...system.locks import try_lock

if TYPE_CHECKING:
    from ...base import protocol


OPEN = ("requested", "prepared")
TURN_WAIT_S = 30.0


class Basis(NamedTuple):
    """Who had control when the offer was made. A take commits only while that still holds."""

    run: str | None
    epoch: int
    grants: int  # In all of the thread's runs.


class Grant(NamedTuple):
    run: str | None = None
    epoch: int | None = None  # None until the keeper has answered.
    taken_from: str | None = None


class Successor(NamedTuple):
    """The run of another harness in which the work goes on."""

    harness: str
    run: str | None = None
    ref: str | None = None


class Handoff(NamedTuple):
    id: str
    site: protocol.Site
    thread: str
    steps: tuple[protocol.HandoffStep, ...] = ()
    offered: bool = False  # False for a plain takeover.
    giver: str | None = None
    giver_id: str | None = None
    to: str | None = None  # The only client that may take it, by name or id.
    basis: Basis | None = None
    manifest: protocol.Manifest | None = None
    digest: str | None = None
    taker: protocol.Client | None = None
    grant: Grant | None = None
    successor: Successor | None = None
    reason: str | None = None
    stored: Json = {}  # As it was read, so that what a later release has added is kept.

    @property
    def state(self) -> str:
        return self.steps[-1]["state"]

    @property
    def granted_run(self) -> str | None:
        return self.grant.run if self.grant else None

    def is_for(self, client: protocol.Client) -> bool:
        return self.to in (None, client["name"], client["id"])

    def describe(self) -> protocol.HandoffRecord:
        grant, heir = self.grant, self.successor
        return {
            "id": self.id,
            "state": self.state,
            "offered": self.offered,
            "site": self.site,
            "thread": self.thread,
            "from": self.giver,
            "to": self.to,
            "taker": self.taker,
            "manifest": self.manifest,
            "digest": self.digest,
            "grant": {"run": grant.run, "epoch": grant.epoch} if grant else None,
            "successor": {"harness": heir.harness, "run": heir.run, "ref": heir.ref} if heir else None,
            "reason": self.reason,
            "steps": list(self.steps),
        }


def new_handoff(site: Site, thread: str, client: protocol.Client, key: str) -> Handoff:
    """The id follows from the key, so that repeating a request finds the record that it made."""
    digest = hashlib.sha256(json.dumps([site.key, thread, client["id"], key]).encode()).hexdigest()
    return Handoff(f"h{digest[:12]}", site.describe(), thread)


def load(handoff_id: str) -> Handoff | None:
    return next(iter(_select("id = ?", handoff_id)), None)


def of_thread(store_key: str, thread: str) -> list[Handoff]:
    keys = store_keys(Place(), store_key)
    return [handoff for key in keys for handoff in _select("store = ? AND thread = ?", key, thread)]


def save(handoff: Handoff, client: str, *states: str, detail: str | None = None) -> Handoff:
    """Writes the record, having passed through `states`, with an event for each."""
    steps: list[protocol.HandoffStep] = [{"state": state, "ms": now_ms(), "client": client} for state in states]
    handoff = handoff._replace(steps=(*handoff.steps, *steps))
    store_key, thread, document = handoff.site["key"], handoff.thread, json.dumps(_to_document(handoff))
    note = detail or (None if handoff.offered else "unoffered")
    with ledger.transaction() as db:
        row = (handoff.id, handoff.state, store_key, thread, handoff.steps[0]["ms"], document)
        db.execute(
            "INSERT OR REPLACE INTO handoffs (id, state, store, thread, ms, document) VALUES (?, ?, ?, ?, ?, ?)", row
        )
        for state in states:
            step = f"{handoff.id} {state}"
            ledger.add_event(db, store_key, thread, "handoff", client, f"{step}: {note}" if note else step)
    return handoff


def forget_manifests(store_key: str, thread: str) -> None:
    """They quote the thread. The rest of each record stays."""
    offered = [handoff for handoff in of_thread(store_key, thread) if handoff.manifest]
    if not offered:
        return
    with ledger.transaction() as db:
        for handoff in offered:
            document = json.dumps(_to_document(handoff._replace(manifest=None)))
            db.execute("UPDATE handoffs SET document = ? WHERE id = ?", (document, handoff.id))


@contextmanager
def turn(store_key: str, thread: str, wait_s: float = TURN_WAIT_S) -> Iterator[None]:
    """One step at a time for each thread, since a step spans the ledger and a keeper."""
    deadline = time.monotonic() + wait_s
    while True:
        lock = try_lock(Tree(), state_path("handoffs", lease_name(store_key, thread)))
        if lock is not None:
            break
        if time.monotonic() > deadline:
            raise Refusal("held", "Another command is in the middle of a handoff of this thread.", {"kind": "retry"})
        time.sleep(0.02)
    try:
        yield
    finally:
        os.close(lock)


def _select(where: str, *values: str) -> list[Handoff]:
    rows = ledger.query(f"SELECT document FROM handoffs WHERE {where} ORDER BY ms DESC LIMIT 200", *values)
    return [_from_document(json.loads(row["document"])) for row in rows]


def _to_document(handoff: Handoff) -> Json:
    document: Json = {"v": 1, **handoff.stored, **handoff.describe(), "fromId": handoff.giver_id}
    if handoff.basis:
        document["basis"] = handoff.basis._asdict()
    if handoff.grant:
        document["grant"]["from"] = handoff.grant.taken_from
    return document


def _from_document(stored: Json) -> Handoff:
    basis, grant, successor = stored.get("basis"), stored["grant"], stored["successor"]
    alike = ("id", "site", "thread", "offered", "to", "manifest", "digest", "taker", "reason")
    return Handoff(
        **{name: stored[name] for name in alike},
        steps=tuple(stored["steps"]),
        giver=stored["from"],
        giver_id=stored["fromId"],
        basis=basis and Basis(basis["run"], basis["epoch"], basis["grants"]),
        grant=grant and Grant(grant["run"], grant["epoch"], grant.get("from")),
        successor=successor and Successor(successor["harness"], successor["run"], successor["ref"]),
        stored=stored,
    )
