"""Ending whatever writes a thread, and confirming that it is gone."""

from __future__ import annotations

import json
import sqlite3
from contextlib import suppress
from typing import TYPE_CHECKING

from ..base import ledger
from ..base.errors import Obstacle, Refusal
from ..leases.liveness import Verdict, judge_run, members
from ..leases.records import Run, parse_run
from ..places.place import Place
from ..places.sites import Site
from ..stores.base import Writer
from ..system import machine
from ..system.processes import Process
from ..system.terminate import CONFIRM_S, GRACE_S, RUN_VARIABLE, terminate, without_other_runs
from ..threads.claiming import Held
from ..threads.history import retire
from ..threads.occupancy import Occupancy, Status
from . import keepers

if TYPE_CHECKING:
    from ..base import protocol


LIVE = ("starting", "running", "ending")
ROUNDS = 4


def stop_thread(site: Site, thread: str, client: protocol.Client) -> bool:
    """Whether there was anything to stop. Raises Held if a writer remains, or may."""
    stopped = False
    for _ in range(ROUNDS):
        status = Occupancy(site.place).status(site, thread)
        if status.state in LIVE and status.run:
            stop_run(site, status.run, client)
        elif status.state == "external":
            _stop_outsiders(site, thread, status.writers, client)
        elif status.state == "saved":
            return _stop_leftovers(site, thread, client) or stopped
        else:
            break
        stopped = True
    raise Held(thread, status)


def stop_run(site: Site, run: Run, client: protocol.Client) -> None:
    place = site.place
    with suppress(OSError, Refusal, sqlite3.Error):  # A full disk must not keep an agent from being stopped.
        ledger.log_event(site.key, run.thread or None, "stop", client["name"])
    answer = keepers.ask(place, run.id, {"op": "stop", "client": client}, wait_s=GRACE_S)
    verdict = judge_run(place, run.id)
    if not isinstance(answer, Verdict):
        verdict = keepers.await_change(place, run.id, LIVE, GRACE_S + CONFIRM_S + 5)
    # A keeper that was killed or is frozen cannot do it. What the agent detached goes too.
    ended = verdict.run or run
    terminate(lambda: _processes_of(place, ended))
    verdict = keepers.await_change(place, run.id, LIVE, 1)
    if verdict.state != "gone":
        raise Held(run.thread, Status(verdict.state, verdict.reason or "a process of its run survived KILL", run))
    retire(place, run.id)


def _processes_of(place: Place, run: Run) -> list[Process]:
    """Found in the place's own table: no pid from a record is signalled as it stands."""
    table = place.look()
    same_space = run.namespace == table.namespace and run.boot == machine.boot_id()
    recorded = [entry for entry in run.left if isinstance(entry, list) and len(entry) == 2] if same_space else []
    found = [*members(run, table), *filter(None, (table.find(*entry) for entry in recorded))]
    found += [process for process in table.all if process.env.get(RUN_VARIABLE) == run.id]
    return without_other_runs(list({process.pid: process for process in found}.values()), table, run.keeper_pid)


def _stop_leftovers(site: Site, thread: str, client: protocol.Client) -> bool:
    """What the thread's earlier runs detached, such as a dev server."""
    recorded = "SELECT id, record FROM runs WHERE store = ? AND thread = ?"
    rows = [row for key in site.keys for row in ledger.query_if_sound(recorded, key, thread)]
    runs = [parse_run(row["id"], json.loads(row["record"])) for row in rows]
    untidy = [run for run in runs if run.boot == machine.boot_id() and (run.left or run.phase != "ended")]

    def leftovers() -> list[Process]:
        return [process for run in untidy for process in _processes_of(site.place, run)]

    if not leftovers():
        return False
    ledger.log_event(site.key, thread, "stop", client["name"], "what its earlier runs left running")
    terminate(leftovers)
    return True


def _stop_outsiders(site: Site, thread: str, writers: tuple[Writer, ...], client: protocol.Client) -> None:
    place = site.place
    for writer in writers:
        command, process = site.store.stop_command(writer), writer.process
        if command is None and (process is None or writer.shared):
            whose = "a daemon that serves other threads too" if process else "out of sight"
            raise Obstacle("held", f"its writer is {whose}, so Mooring will not end it", {"kind": "stop_on_host"})
        detail = f"external writer, pid {process.pid}" if process else "external writer"
        ledger.log_event(site.key, thread, "stop", client["name"], detail)
        if command:
            env = {name: value for name, value in place.environment().items() if name not in site.store.variables}
            place.execute(command, {**env, **site.store.env}, place.home)
    doomed = [writer.process for writer in writers if writer.process and not writer.shared]

    def remaining() -> list[Process]:
        table = place.look()
        return list(filter(None, (table.find(process.pid, process.start_ticks) for process in doomed)))

    terminate(remaining)
