"""The steps of a handoff. The caller holds the thread's turn.

The keeper's grant is the commit. The record names the taker before the keeper is asked, so that whoever comes after
a crash can ask the keeper what happened.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ...base import ledger
from ...base.documents import Json
from ...base.errors import CannotTell, Obstacle, Refusal
from ...leases.liveness import Verdict, judge_run
from ...leases.records import Run
from ...places.sites import Site
from ...threads.claiming import Held
from ...threads.history import copy_events, finished_run
from ...threads.occupancy import Occupancy
from .. import keepers
from ..stopping import stop_run, stop_thread
from .manifest import build_manifest, fingerprint
from .records import OPEN, Basis, Grant, Handoff, Successor, load, new_handoff, of_thread, save

if TYPE_CHECKING:
    from ...base import protocol


MOVED = "control has moved since the offer"
CHANGE_KEY: protocol.Remedy = {"kind": "change_key"}
NO_EPOCH = -1  # No run has it, so a request on this condition only recalls an earlier grant.


def offer(site: Site, request: protocol.HandoffsOffer) -> Handoff:
    thread, client = request["id"], request["client"]
    fresh = new_handoff(site, thread, client, request["key"])
    earlier = load(fresh.id)
    if earlier and earlier.state != "requested":
        if not _is_same_offer(earlier, request):
            raise Refusal("bad_usage", f"That key was already used for another offer, {earlier.id}.", CHANGE_KEY)
        return earlier
    run = _live_run(site, thread)
    basis = _read_basis(site, thread, run, client)
    _clear_other_offers(site, fresh, basis, client)
    handoff = (earlier or fresh)._replace(
        offered=True, giver=client["name"], giver_id=client["id"], to=request["to"], basis=basis
    )
    if not earlier:
        handoff = save(handoff, client["name"], "requested")
    manifest = build_manifest(site, thread, request["goal"], request["notes"], run.directory if run else None)
    return save(handoff._replace(manifest=manifest, digest=fingerprint(manifest)), client["name"], "prepared")


def check(site: Site, handoff: Handoff, client: protocol.Client) -> Handoff:
    """Refuses a take that could not commit. One that this client has already committed passes."""
    if handoff.taker and handoff.state not in (*OPEN, "aborted"):
        if handoff.taker["id"] != client["id"]:
            raise Refusal("refused", f"The handoff was taken by {handoff.taker['name']}.")
        return handoff
    if handoff.state != "prepared":
        why = f": {handoff.reason}" if handoff.reason else ""
        raise Refusal("refused", f"The handoff is {handoff.state}{why}.")
    if not handoff.is_for(client):
        raise Refusal("refused", f"The handoff is for {handoff.to}, and this client is {client['name']}.")
    grants = _count_grants(site, handoff.thread, _live_run(site, handoff.thread))
    if not handoff.basis or grants != handoff.basis.grants:
        raise _too_late(handoff, client)
    return handoff


def take(site: Site, handoff: Handoff, client: protocol.Client, hold: bool, harness: str | None) -> Handoff:
    """With `harness`, the work goes on in a new thread, which the client then starts under the run id given here."""
    if check(site, handoff, client).state == "prepared":
        handoff = _take_control(site, handoff, client, hold, harness)
    if handoff.state == "committed" and harness and _needs_new_run(site, handoff.successor):
        handoff = save(handoff._replace(successor=Successor(harness, f"r{os.urandom(8).hex()}")), "")
    return handoff


def mark_resumed(handoff: Handoff, client: protocol.Client, ref: str) -> Handoff:
    if handoff.state != "committed" or not handoff.successor:
        return handoff
    return save(handoff._replace(successor=handoff.successor._replace(ref=ref)), client["name"], "resumed", detail=ref)


def retire(site: Site, handoff: Handoff, client: protocol.Client) -> Handoff:
    """Ends the writer that was handed over, and never a run that began since."""
    if handoff.state == "retired":
        return handoff
    if handoff.state not in ("resumed", "retire_failed"):
        raise Refusal("refused", f"The handoff is {handoff.state}, so no new run is known to be up.")
    try:
        verdict = judge_run(site.place, handoff.granted_run or "")
        if verdict.state == "unknown":
            raise CannotTell(verdict.reason or "")
        if verdict.run and verdict.state != "gone":
            stop_run(site, verdict.run, client)
        elif not handoff.granted_run and Occupancy(site.place).status(site, handoff.thread).state == "external":
            stop_thread(site, handoff.thread, client)
    except Refusal as refusal:
        return save(handoff._replace(reason=refusal.message), client["name"], "retire_failed", detail=refusal.message)
    return save(handoff._replace(reason=None), client["name"], "retired")


def abort(handoff: Handoff, client: protocol.Client, reason: str | None) -> Handoff:
    if handoff.state == "aborted":
        return handoff
    if handoff.state not in OPEN:
        raise Refusal("refused", f"The handoff is already {handoff.state}, and can no longer be aborted.")
    if client["id"] != handoff.giver_id and not handoff.is_for(client):
        raise Refusal("refused", f"Only {handoff.giver} or {handoff.to} can abort this handoff.")
    return _abort(handoff, client["name"], reason)


def record_takeover(site: Site, handoff: Handoff, client: protocol.Client, grant: Grant) -> None:
    """A plain takeover leaves the same trail, and ends any open offer."""
    for other in (catch_up(site, one) for one in of_thread(site.key, handoff.thread)):
        if other.state in OPEN:
            _abort(other, client["name"], f"{client['name']} took the thread over")
    handoff = handoff._replace(giver=grant.taken_from, taker=client, grant=grant)
    save(handoff, client["name"], "requested", "prepared", "committed", "resumed", "retired")


def catch_up(site: Site, handoff: Handoff) -> Handoff:
    """Records a commit that the keeper made just before a crash."""
    if handoff.state != "prepared" or not handoff.taker or not handoff.granted_run:
        return handoff
    answer = keepers.ask(site.place, handoff.granted_run, _grant_request(handoff, False, NO_EPOCH))
    if not isinstance(answer, Verdict):
        return _commit(handoff, handoff.taker, answer.get("epoch")) if answer["kind"] == "granted" else handoff
    if answer.state == "unknown":
        raise CannotTell(f"Mooring cannot tell whether the handoff was taken: {answer.reason}")
    return handoff


def _read_basis(site: Site, thread: str, run: Run | None, client: protocol.Client) -> Basis:
    """Refuses if another client has control."""
    if run is None:
        return Basis(None, 0, _count_grants(site, thread, None))
    status = _ask(site, run, {"op": "status"})
    holder = status["controller"]
    if holder and holder["clientId"] != client["id"]:
        raise Obstacle("held", f"only {holder['client']}, who has control, can offer it")
    return Basis(run.id, status["epoch"], _count_grants(site, thread, run))


def _clear_other_offers(site: Site, handoff: Handoff, basis: Basis, client: protocol.Client) -> None:
    """Aborts those that can no longer be taken, and refuses if one still can."""
    for other in (catch_up(site, one) for one in of_thread(site.key, handoff.thread) if one.id != handoff.id):
        if other.state == "prepared" and other.basis and other.basis.grants == basis.grants:
            message = f"{other.giver} has already offered it, as {other.id}"
            raise Obstacle("held", message, {"kind": "abort_handoff", "id": other.id})
        if other.state in OPEN:
            _abort(other, client["name"], MOVED if other.state == "prepared" else "it was never finished")


def _take_control(site: Site, handoff: Handoff, client: protocol.Client, hold: bool, harness: str | None) -> Handoff:
    run = _live_run(site, handoff.thread)
    if run is None and harness is None:
        raise Refusal("failed", "The thread's run ended before the handoff could be taken.", {"kind": "take_again"})
    successor = Successor(harness) if harness else None
    handoff = handoff._replace(taker=client, successor=successor, grant=Grant(run.id if run else None))
    handoff = save(handoff, client["name"])
    if run is None:
        return _commit(handoff, client, None)
    epoch = handoff.basis.epoch if handoff.basis and handoff.basis.run == run.id else 0
    answer = _ask(site, run, _grant_request(handoff, hold and not successor, epoch))
    if answer["kind"] == "fenced":
        raise _too_late(handoff, client)
    # Another harness has no use for this run's keyboard.
    if answer["kind"] == "granted" or (answer["kind"] == "no_keyboard" and successor):
        return _commit(handoff, client, answer.get("epoch"))
    raise Obstacle("held", answer.get("reason") or "A headless turn or a gated command holds the thread")


def _needs_new_run(site: Site, successor: Successor | None) -> bool:
    """True before the first try, and after one whose run is gone."""
    if not successor or not successor.run:
        return True
    return finished_run(site.place, successor.run) is not None and judge_run(site.place, successor.run).state == "gone"


def _commit(handoff: Handoff, taker: protocol.Client, epoch: int | None) -> Handoff:
    # In the same harness the run simply goes on, and the fence has already retired the outgoing side.
    states = ("committed",) if handoff.successor else ("committed", "resumed", "retired")
    return save(handoff._replace(grant=Grant(handoff.granted_run, epoch)), taker["name"], *states)


def _grant_request(handoff: Handoff, hold: bool, if_epoch: int) -> Json:
    return {"op": "take", "client": handoff.taker, "key": handoff.id, "hold": hold, "ifEpoch": if_epoch}


def _abort(handoff: Handoff, client: str, reason: str | None) -> Handoff:
    return save(handoff._replace(reason=reason, taker=None, grant=None), client, "aborted", detail=reason)


def _too_late(handoff: Handoff, client: protocol.Client) -> Refusal:
    _abort(handoff, client["name"], MOVED)
    return Refusal("refused", f"The handoff is aborted: {MOVED}.", {"kind": "ask_for_offer"})


def _live_run(site: Site, thread: str) -> Run | None:
    status = Occupancy(site.place).status(site, thread)
    if status.state in ("unknown", "moving"):
        raise Held(thread, status)
    if status.run and status.run.thread != thread:
        raise Obstacle("held", f"its run is showing thread {status.run.thread}")
    return status.run


def _count_grants(site: Site, thread: str, run: Run | None) -> int:
    """Epochs start again with each run, so grants in earlier and later runs are told by the ledger."""
    with ledger.transaction() as db:
        if run:
            copy_events(db, site.place, run)
        sql = "SELECT count(*) FROM events WHERE store = ? AND thread = ? AND action IN ('attach', 'takeover')"
        return sum(int(db.execute(sql, (key, thread)).fetchone()[0]) for key in site.keys)


def _ask(site: Site, run: Run, request: Json) -> Json:
    answer = keepers.ask(site.place, run.id, request)
    if isinstance(answer, Verdict):
        raise CannotTell(answer.reason or "its run has just ended")
    return answer


def _is_same_offer(earlier: Handoff, request: protocol.HandoffsOffer) -> bool:
    """An offer whose manifest is gone is known by its key alone."""
    manifest = earlier.manifest
    if manifest is None:
        return True
    return (manifest["goal"], manifest["notes"], earlier.to) == (request["goal"], request["notes"], request["to"])
