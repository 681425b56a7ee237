"""Starting, reaching and stopping runs."""

from __future__ import annotations

import os
import socket
from typing import TYPE_CHECKING, cast

from ..base.documents import Json
from ..base.errors import Refusal
from ..base.state import home
from ..keeper import frames
from ..leases.endings import EndingFile, read_endings
from ..leases.liveness import Verdict, judge_run
from ..leases.records import MAX_TEXT
from ..places.place import Place, all_places, find_place
from ..places.sites import Site, discover, discover_all, find_site
from ..runs import keepers
from ..runs.launching import keeper_failure, launch
from ..runs.stopping import stop_run, stop_thread
from ..system import machine
from ..system.writable import require_writable
from ..threads.claiming import Held
from ..threads.history import finished_run
from ..threads.interruption import forget_interruption, interrupted_threads
from ..threads.marks import unread
from ..threads.occupancy import Occupancy
from ..wire.streams import Stream, serve

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["connect", "directory", "ending", "interrupted", "start", "stop"]

TRIES = 5
START_WAIT_S = 60.0

# A run with `--persist none` ends when its socket here closes, which is when this helper exits.
_tethers: list[socket.socket] = []


def directory(params: protocol.RunsDirectory) -> protocol.RunsDirectoryReply:
    """A path as the user typed it, resolved where it will be used."""
    return {"path": find_place(params["sandbox"]).resolve_directory(params["path"])}


def start(params: protocol.RunsStart) -> protocol.RunsStartReply:
    """Makes sure that the thread has a run. The run's id is the request's key."""
    place = find_place(params["sandbox"])
    earlier = finished_run(place, params["run"])
    if earlier and earlier.keeper_pid:
        return {"kind": "started", "run": earlier.id, "storeKey": earlier.store, "warnings": []}
    for attempt in range(1, TRIES + 1):
        try:
            return _start(params)
        except Held as held:
            other = held.status.run
            if other is None or held.status.reason or attempt == TRIES:
                raise
            waits_for = ("starting", "ending") if params["wait"] else ("ending",)
            state, _, now = keepers.await_change(place, other.id, waits_for, START_WAIT_S)
            if now and state in ("starting", "running"):
                if now.mode in ("headless", "gate") or now.thread != params["thread"]:
                    raise
                return {"kind": "running", "run": other.id, "storeKey": other.store, "warnings": []}
        except Refusal as refusal:
            if refusal.code != "withdrawn" or attempt == TRIES:
                raise
    raise AssertionError("the last try returns or raises")


def connect(params: protocol.RunsConnect) -> Stream[protocol.RunsConnectReply]:
    """The keeper's socket, already sent the client's opening request."""
    place = find_place(params["sandbox"])
    sock = keepers.reach(place, params["run"])
    if isinstance(sock, Verdict):
        return serve(describe_end(place, params["run"], sock), lambda _: None)
    agent = os.environ.get("SSH_AUTH_SOCK") if place.sandbox is None else None
    sock.sendall(frames.message({**params["request"], "agent": agent}))
    sock.settimeout(None)
    return Stream({"kind": "connected"}, sock)


def stop(params: protocol.RunsStop) -> protocol.RunsStopReply:
    require_writable()
    site = find_site(params["storeKey"])
    if params["id"]:
        stopped = stop_thread(site, params["id"], params["client"])
        forget_interruption(site, params["id"])
        return {"stopped": stopped}
    verdict = judge_run(site.place, params["run"] or "")
    if verdict.run and verdict.state != "gone":
        stop_run(site, verdict.run, params["client"])
    return {"stopped": verdict.state != "gone"}


def ending(params: protocol.RunsEnding) -> protocol.RunsEndingReply:
    """That of the run with this id, or else the last of a thread with this name or whose id starts or ends so."""
    from ..threads.marks.view import Marks

    wanted, key = params["id"], params["storeKey"]
    ids = {wanted, *(thread for _, thread in Marks().called(wanted))}

    def is_wanted(file: EndingFile) -> bool:
        is_part = key is None and (file.thread.startswith(wanted) or file.thread.endswith(wanted))
        return is_part or not ids.isdisjoint((file.run, file.thread))

    sites = [find_site(key)] if key else discover_all()
    for site in sites:
        for found in read_endings(site.place, is_wanted):
            if found.get("store") in site.keys:
                return {"found": {"site": site.describe(), "ending": cast("protocol.RunEnding", found)}}
    return {"found": None}


def interrupted(params: protocol.RunsInterrupted) -> protocol.RunsInterruptedReply:
    launches: list[protocol.InterruptedLaunch] = []
    # Looking clears away the runs that are gone, which the client's restarts would otherwise race to do.
    sites = [site for seen in map(Occupancy, all_places()) for site in discover(seen.place, seen.table)]
    for site in sites:
        for thread, found in interrupted_threads(site).items():
            restart = cast("protocol.Restart", found.options)
            launches.append({"storeKey": site.key, "id": thread, "directory": found.directory, "restart": restart})
    return {"account": machine.account_id(home()), "launches": launches}


def describe_end(place: Place, run_id: str, verdict: Verdict) -> protocol.Exited | protocol.Unreached:
    """Why a run's keeper cannot be spoken to."""
    if verdict.state == "unknown":
        return {"kind": "unknown", "reason": verdict.reason}
    run = finished_run(place, run_id)
    if run and run.exit:
        screens = (found["screen"] for found in read_endings(place, lambda file: file.run == run_id))
        last_output = run.exit.get("lastOutput") or (next(screens, "")[-MAX_TEXT:] if run.exit.get("fault") else "")
        return _exited({**run.exit, "lastOutput": last_output})
    reason = verdict.reason or "its keeper was killed"
    return {"kind": "exited", "status": None, "reason": reason, "lastOutput": "", "fault": True}


def _exited(said: Json) -> protocol.Exited:
    """The client checks what a keeper says."""
    return cast("protocol.Exited", {**said, "kind": "exited"})


def _start(params: protocol.Launch) -> protocol.RunsStartReply:
    site, events, warnings = launch(params)
    _tethers.append(events)
    if params["mustExist"] and not params["wait"]:
        # Its client is about to attach. The run's record would not tell of that once the harness had left the thread.
        unread.forget_unread((site.key, params["thread"] or ""))
    if "name" in params:
        warnings += _name_run(site, params["run"], params["name"])
    if params["wait"]:
        try:
            event = frames.receive_message(events)
        except OSError:
            raise keeper_failure(site.place, params["run"]) from None
        if event.get("event") == "exited":
            return _exited(event)
    if params["persist"] != "none":
        _tethers.remove(events)
        events.close()
    return {"kind": "started", "run": params["run"], "storeKey": site.key, "warnings": warnings}


def _name_run(site: Site, run_id: str, name: str) -> list[str]:
    """The run goes on, with a warning, if that fails."""
    from ..threads.marks.names import change_mark_of_run

    try:
        change_mark_of_run(site, run_id, {"name": name})
    except (OSError, Refusal) as error:
        return [f"The thread could not be named: {error}"]
    return []
