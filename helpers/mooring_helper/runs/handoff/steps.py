"""The steps of a handoff. The caller holds the thread's turn.

The keeper's grant is the commit. The record names the taker before the keeper is asked, so that whoever comes after
a crash can ask the keeper what happened.
"""

from __future__ import annotations

import os

from ...base import ledger
from ...base.documents import Json
from ...base.errors import CannotTell, Refusal
from ...leases.liveness import Verdict, judge_run
from ...leases.records import Run
from ...places.sites import Site
from ...threads.claiming import Held
from ...threads.history import copy_events, finished_run
from ...threads.occupancy import Occupancy
from .. import keepers
from ..stopping import stop_run, stop_thread
from .manifest import build_manifest, fingerprint
from .records import OPEN, load, new_record, of_thread, save

MOVED = "control has moved since the offer"
NO_EPOCH = -1


def offer(site: Site, thread: str, client: Json, request: Json) -> Json:
    record = new_record(site, thread, client, request["key"])
    earlier = load(record["id"])
    if earlier and earlier["state"] != "requested":
        return earlier
    run = _live_run(site, thread)
    keeper: Json = _ask(site, run, {"op": "status"}) if run else {"epoch": 0, "controller": None}
    holder = keeper["controller"]
    if holder and holder["clientId"] != client["id"]:
        raise Refusal("held", f"only {holder['client']}, who has control, can offer it")
    basis = {"run": run and run.id, "epoch": keeper["epoch"], "grants": _count_grants(site, thread, run)}
    for other in (catch_up(site, one) for one in of_thread(site.key, thread) if one["id"] != record["id"]):
        if other["state"] == "prepared" and other["basis"]["grants"] == basis["grants"]:
            hint = f"Withdraw it first: mooring handoff abort {other['id']}"
            raise Refusal("held", f"{other['from']} has already offered it, as {other['id']}", hint)
        if other["state"] in OPEN:
            _abort(other, client["name"], MOVED if other["state"] == "prepared" else "it was never finished")
    sides = {"offered": True, "from": client["name"], "fromId": client["id"], "to": request["to"], "basis": basis}
    record = {**earlier, **sides} if earlier else save({**record, **sides}, client["name"], "requested")
    manifest = build_manifest(site, thread, request["goal"], request["notes"], run and run.directory)
    return save({**record, "manifest": manifest, "digest": fingerprint(manifest)}, client["name"], "prepared")


def check(site: Site, record: Json, client: Json) -> Json:
    """Refuses a take that could not commit. One that this client has already committed passes."""
    if record["state"] not in (*OPEN, "aborted"):
        if record["taker"]["id"] != client["id"]:
            raise Refusal("refused", f"The handoff was taken by {record['taker']['name']}.")
        return record
    if record["state"] != "prepared":
        raise Refusal(
            "refused", f"The handoff is {record['state']}{': ' + record['reason'] if record['reason'] else ''}."
        )
    if record["to"] not in (None, client["name"], client["id"]):
        raise Refusal("refused", f"The handoff is for {record['to']}, and this client is {client['name']}.")
    if _count_grants(site, record["thread"], _live_run(site, record["thread"])) != record["basis"]["grants"]:
        raise _too_late(record, client)
    return record


def take(site: Site, record: Json, client: Json, hold: bool, harness: str | None) -> Json:
    """With `harness`, the work goes on in a new thread, which the client then starts under the run id given here."""
    if check(site, record, client)["state"] == "prepared":
        run = _live_run(site, record["thread"])
        if run is None and harness is None:
            raise Refusal("failed", "The thread's run ended before the handoff could be taken.", "Take it again.")
        successor = harness and {"harness": harness, "run": None, "ref": None}
        taking = {"taker": client, "successor": successor, "grant": {"run": run and run.id, "epoch": None}}
        record = save({**record, **taking}, client["name"])
        epoch = record["basis"]["epoch"] if run and run.id == record["basis"]["run"] else 0
        answer = _ask(site, run, _grant_request(record, hold and not harness, epoch)) if run else {"kind": "granted"}
        if answer["kind"] == "fenced":
            raise _too_late(record, client)
        if answer["kind"] != "granted" and not (harness and answer["kind"] == "no_keyboard"):
            raise Refusal("held", answer.get("reason") or "A headless turn or a gated command holds the thread.")
        record = _commit(record, answer)
    if record["state"] == "committed":
        tried = record["successor"]["run"] and finished_run(site.place, record["successor"]["run"])
        if not record["successor"]["run"] or (tried and judge_run(site.place, tried.id).state == "gone"):
            successor = {"harness": harness, "run": f"r{os.urandom(8).hex()}", "ref": None}
            record = save({**record, "successor": successor}, "")
    return record


def mark_resumed(record: Json, client: Json, ref: str) -> Json:
    if record["state"] != "committed":
        return record
    return save({**record, "successor": {**record["successor"], "ref": ref}}, client["name"], "resumed", detail=ref)


def retire(site: Site, record: Json, client: Json) -> Json:
    """Ends the writer that was handed over, and never a run that began since."""
    if record["state"] == "retired":
        return record
    if record["state"] not in ("resumed", "retire_failed"):
        raise Refusal("refused", f"The handoff is {record['state']}, so no new run is known to be up.")
    try:
        verdict = judge_run(site.place, record["grant"]["run"] or "")
        if verdict.state == "unknown":
            raise CannotTell(verdict.reason or "")
        if verdict.run and verdict.state != "gone":
            stop_run(site, verdict.run, client)
        elif not record["grant"]["run"] and Occupancy(site.place).status(site, record["thread"]).state == "external":
            stop_thread(site, record["thread"], client)
    except Refusal as refusal:
        return save({**record, "reason": refusal.message}, client["name"], "retire_failed", detail=refusal.message)
    return save({**record, "reason": None}, client["name"], "retired")


def abort(record: Json, client: Json, reason: str | None) -> Json:
    if record["state"] == "aborted":
        return record
    if record["state"] not in OPEN:
        raise Refusal("refused", f"The handoff is already {record['state']}, and can no longer be aborted.")
    if client["id"] != record["fromId"] and record["to"] not in (None, client["name"], client["id"]):
        raise Refusal("refused", f"Only {record['from']} or {record['to']} can abort this handoff.")
    return _abort(record, client["name"], reason)


def record_takeover(site: Site, thread: str, record: Json, client: Json, grant: Json) -> None:
    """A plain takeover leaves the same trail, and ends any open offer."""
    for other in (catch_up(site, one) for one in of_thread(site.key, thread)):
        if other["state"] in OPEN:
            _abort(other, client["name"], f"{client['name']} took the thread over")
    sides = {"offered": False, "from": grant["from"], "taker": client, "grant": grant}
    save({**record, **sides}, client["name"], "requested", "prepared", "committed", "resumed", "retired")


def catch_up(site: Site, record: Json) -> Json:
    """Records a commit that the keeper made just before a crash."""
    if record["state"] != "prepared" or not record["taker"] or not record["grant"]["run"]:
        return record
    answer = keepers.ask(site.place, record["grant"]["run"], _grant_request(record, False, NO_EPOCH))
    if isinstance(answer, Verdict) and answer.state == "unknown":
        raise CannotTell(f"Mooring cannot tell whether the handoff was taken: {answer.reason}.")
    return _commit(record, answer) if not isinstance(answer, Verdict) and answer["kind"] == "granted" else record


def _commit(record: Json, answer: Json) -> Json:
    # In the same harness the run simply goes on, and the fence has already retired the outgoing side.
    states = ("committed",) if record["successor"] else ("committed", "resumed", "retired")
    return save(
        {**record, "grant": {**record["grant"], "epoch": answer.get("epoch")}}, record["taker"]["name"], *states
    )


def _grant_request(record: Json, hold: bool, if_epoch: int) -> Json:
    return {"op": "take", "client": record["taker"], "key": record["id"], "hold": hold, "ifEpoch": if_epoch}


def _abort(record: Json, client: str, reason: str | None) -> Json:
    return save({**record, "reason": reason, "taker": None, "grant": None}, client, "aborted", detail=reason)


def _too_late(record: Json, client: Json) -> Refusal:
    _abort(record, client["name"], MOVED)
    return Refusal("refused", f"The handoff is aborted: {MOVED}.", "Ask for a new offer, or use: mooring takeover")


def _live_run(site: Site, thread: str) -> Run | None:
    status = Occupancy(site.place).status(site, thread)
    if status.state in ("unknown", "moving"):
        raise Held(thread, status)
    if status.run and status.run.thread != thread:
        raise Refusal("held", f"its run is showing thread {status.run.thread}")
    return status.run


def _count_grants(site: Site, thread: str, run: Run | None) -> int:
    """Epochs start again with each run, so grants in earlier and later runs are told by the ledger."""
    with ledger.transaction() as db:
        if run:
            copy_events(db, site.place, run)
        sql = "SELECT count(*) FROM events WHERE store = ? AND thread = ? AND action IN ('attach', 'takeover')"
        return int(db.execute(sql, (site.key, thread)).fetchone()[0])


def _ask(site: Site, run: Run, request: Json) -> Json:
    answer = keepers.ask(site.place, run.id, request)
    if isinstance(answer, Verdict):
        raise CannotTell(answer.reason or "its run has just ended")
    return answer
