"""Taking control of a run, with an offer or without."""

from __future__ import annotations

import sqlite3
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Iterator, cast

from ..base.errors import Refusal
from ..leases.liveness import Verdict
from ..places.sites import Site, find_site
from ..runs import keepers
from ..runs.handoff import records, steps
from ..system.writable import require_writable
from .runs import describe_end

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["abort", "check", "entries", "find", "offer", "recall", "resumed", "retire", "take", "takeover"]


def takeover(params: protocol.HandoffsTakeover) -> protocol.HandoffsTakeoverReply:
    """The keeper decides. A full disk or a stuck ledger costs the trail, not the takeover."""
    site, thread, client, run = find_site(params["storeKey"]), params["id"], params["client"], params["run"]
    handoff = _takeover_record(site, thread or run, client, params["key"])
    answer = keepers.ask(site.place, run, {"op": "take", "client": client, "key": handoff.id, "hold": params["hold"]})
    if isinstance(answer, Verdict):
        return describe_end(site.place, run, answer)
    if thread and answer.get("kind") == "granted":
        with suppress(OSError, Refusal, sqlite3.Error), records.turn(site.key, thread, wait_s=1):
            if records.load(handoff.id) is None:
                steps.record_takeover(site, handoff, client, records.Grant(run, answer["epoch"], answer["from"]))
    return cast("protocol.Grant", answer)  # The client checks what a keeper says.


def recall(params: protocol.HandoffsRecall) -> protocol.HandoffsRecallReply:
    """The grant that an earlier takeover with this key was given."""
    site, thread = find_site(params["storeKey"]), params["id"] or params["run"] or ""
    earlier = records.load(_takeover_record(site, thread, params["client"], params["key"]).id)
    grant = earlier.grant if earlier else None
    if not grant or grant.run is None or grant.epoch is None:
        return {"grant": None}
    return {"grant": {"run": grant.run, "epoch": grant.epoch, "from": grant.taken_from}}


def offer(params: protocol.HandoffsOffer) -> protocol.HandoffsOfferReply:
    require_writable()
    site = find_site(params["storeKey"])
    with records.turn(site.key, params["id"]):
        return steps.offer(site, params).describe()


def find(params: protocol.HandoffsFind) -> protocol.HandoffsFindReply:
    handoff = records.load(params["id"])
    return {"handoff": _describe_current(handoff) if handoff else None}


def entries(params: protocol.HandoffsEntries) -> protocol.HandoffsEntriesReply:
    return {"handoffs": [_describe_current(one) for one in records.of_thread(params["storeKey"], params["id"])]}


def check(params: protocol.HandoffsCheck) -> protocol.HandoffsCheckReply:
    with _step(params["id"]) as (site, handoff):
        return steps.check(site, handoff, params["client"]).describe()


def take(params: protocol.HandoffsTake) -> protocol.HandoffsTakeReply:
    with _step(params["id"]) as (site, handoff):
        return steps.take(site, handoff, params["client"], params["hold"], params["harness"]).describe()


def resumed(params: protocol.HandoffsResumed) -> protocol.HandoffsResumedReply:
    with _step(params["id"]) as (_, handoff):
        return steps.mark_resumed(handoff, params["client"], params["ref"]).describe()


def retire(params: protocol.HandoffsRetire) -> protocol.HandoffsRetireReply:
    with _step(params["id"]) as (site, handoff):
        return steps.retire(site, handoff, params["client"]).describe()


def abort(params: protocol.HandoffsAbort) -> protocol.HandoffsAbortReply:
    with _step(params["id"]) as (_, handoff):
        return steps.abort(handoff, params["client"], params["reason"]).describe()


def _takeover_record(site: Site, thread: str, client: protocol.Client, key: str) -> records.Handoff:
    return records.new_handoff(site, thread, client, f"takeover {key}")


def _describe_current(handoff: records.Handoff) -> protocol.HandoffRecord:
    """A take that was cut off may have committed."""
    if handoff.state == "prepared" and handoff.taker:
        with _step(handoff.id) as (_, current):
            return current.describe()
    return handoff.describe()


@contextmanager
def _step(handoff_id: str) -> Iterator[tuple[Site, records.Handoff]]:
    require_writable()
    handoff = records.load(handoff_id)
    if handoff is None:
        raise Refusal("not_found", f"There is no handoff {handoff_id}.")
    site = find_site(handoff.site["key"])
    with records.turn(site.key, handoff.thread):
        yield site, steps.catch_up(site, records.load(handoff_id) or handoff)
