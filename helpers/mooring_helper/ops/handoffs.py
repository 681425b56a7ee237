"""Taking control of a run, with an offer or without."""

from __future__ import annotations

import sqlite3
from contextlib import contextmanager, suppress
from typing import Iterator

from ..base.documents import Json
from ..base.errors import Refusal
from ..leases.liveness import Verdict
from ..places.sites import Site, find_site
from ..runs import keepers
from ..runs.handoff import records, steps
from ..system.writable import require_writable
from .runs import describe_end

__all__ = ["abort", "check", "entries", "find", "offer", "recall", "resumed", "retire", "take", "takeover"]


def takeover(params: Json) -> Json:
    """The keeper decides. A full disk or a stuck ledger costs the trail, not the takeover."""
    site, thread, client = find_site(params["store"]), params["id"], params["client"]
    record = _takeover_record(site, params)
    request = {"op": "take", "client": client, "key": record["id"], "hold": params["hold"]}
    answer = keepers.ask(site.place, params["run"], request)
    if isinstance(answer, Verdict):
        return describe_end(site.place, params["run"], answer)
    if thread and answer.get("kind") == "granted":
        with suppress(OSError, Refusal, sqlite3.Error), records.turn(site.key, thread, wait_s=1):
            grant = {"run": params["run"], "epoch": answer["epoch"], "from": answer["from"]}
            if records.load(record["id"]) is None:
                steps.record_takeover(site, thread, record, client, grant)
    return answer


def recall(params: Json) -> Json:
    """The grant that an earlier takeover with this key was given."""
    earlier = records.load(_takeover_record(find_site(params["store"]), params)["id"])
    return {"grant": earlier and earlier["grant"]}


def offer(params: Json) -> Json:
    require_writable()
    site = find_site(params["store"])
    with records.turn(site.key, params["id"]):
        return steps.offer(site, params["id"], params["client"], params)


def find(params: Json) -> Json:
    record = records.load(params["id"])
    if record and record["state"] == "prepared" and record["taker"]:
        with _step(params) as (_, record):
            return {"handoff": record}
    return {"handoff": record}


def entries(params: Json) -> Json:
    return {"handoffs": [find(record)["handoff"] for record in records.of_thread(params["store"], params["id"])]}


def check(params: Json) -> Json:
    with _step(params) as (site, record):
        return steps.check(site, record, params["client"])


def take(params: Json) -> Json:
    with _step(params) as (site, record):
        return steps.take(site, record, params["client"], params["hold"], params["harness"])


def resumed(params: Json) -> Json:
    with _step(params) as (_, record):
        return steps.mark_resumed(record, params["client"], params["ref"])


def retire(params: Json) -> Json:
    with _step(params) as (site, record):
        return steps.retire(site, record, params["client"])


def abort(params: Json) -> Json:
    with _step(params) as (_, record):
        return steps.abort(record, params["client"], params["reason"])


def _takeover_record(site: Site, params: Json) -> Json:
    return records.new_record(site, params["id"] or params["run"], params["client"], f"takeover {params['key']}")


@contextmanager
def _step(params: Json) -> Iterator[tuple[Site, Json]]:
    require_writable()
    record = records.load(params["id"])
    if record is None:
        raise Refusal("not_found", f"There is no handoff {params['id']}.")
    site = find_site(record["site"]["key"])
    with records.turn(site.key, record["thread"]):
        yield site, steps.catch_up(site, records.load(params["id"]) or record)
