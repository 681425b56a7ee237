"""Whether a run is gone. No timer and no failed look says so about a run that has started."""

from __future__ import annotations

from typing import NamedTuple

from ..base.errors import CannotTell
from ..places.place import Place
from ..system import machine
from ..system.locks import is_locked
from ..system.processes import Process, ProcessTable
from .records import Run, read_run, run_folder

WITHDRAW_AFTER_MS = 10_000


class Verdict(NamedTuple):
    state: str  # "gone", or a thread's state.
    reason: str | None = None
    run: Run | None = None


def judge_run(place: Place, run_id: str, holding_its_lock: bool = False) -> Verdict:
    """A run whose keeper never recorded itself is "gone" only for whoever holds a lock that the keeper would need."""
    try:
        # The lock comes first: once it is seen free, a record that names a keeper can no longer change.
        locked = not holding_its_lock and is_locked(place.tree, f"{run_folder(place, run_id)}/lock")
        run = read_run(place, run_id)
        if run is None:
            return Verdict("gone")
        return _judge(place, run, locked)._replace(run=run)
    except FileNotFoundError:
        return Verdict("gone")
    except (OSError, CannotTell) as error:
        return Verdict("unknown", f"its run cannot be inspected: {error}")


def is_earlier_boot(boot: object, machine_id: object) -> bool:
    current = machine.boot_id()
    return bool(boot and current) and boot != current and machine_id == machine.machine_id()


def members(run: Run, table: ProcessTable) -> list[Process]:
    """The recorded processes of a run that are still alive, and the rest of their process session."""
    if not run.keeper_pid or table.namespace != run.namespace or run.boot != machine.boot_id():
        return []
    leader = table.by_pid.get(run.keeper_pid)
    # A pid is not reused while a session bears its number, so a stranger with it proves that session over.
    reused = leader is not None and leader.start_ticks != run.keeper_ticks
    child = table.find(run.child_pid, run.child_ticks)
    return [p for p in table.all if p is child or (p.session == run.keeper_pid and not reused)]


def _judge(place: Place, run: Run, locked: bool) -> Verdict:
    if locked and run.keeper_pid:
        return Verdict(run.phase if run.phase in ("starting", "running") else "ending")
    if not run.boot:
        return Verdict("unknown", "the record of its run is damaged")
    if run.phase == "ended" or is_earlier_boot(run.boot, run.machine):
        return Verdict("gone")
    if run.boot != machine.boot_id():
        return Verdict("unknown", "its run was started on another machine that had this disk")
    if not run.keeper_pid:
        return Verdict("gone" if machine.uptime_ms() - run.uptime_ms > WITHDRAW_AFTER_MS else "starting")
    table = place.look()
    survivors = members(run, table)
    if any(process.pid == run.keeper_pid for process in survivors) and is_locked(
        place.tree, f"{run_folder(place, run.id)}/lock"
    ):
        return Verdict("starting")  # The keeper arrived between our look at the lock and our reading of the record.
    if survivors:
        names = ", ".join(f"{process.name} (pid {process.pid})" for process in survivors[:3])
        return Verdict("ending", f"its keeper is gone, but not {names}")
    # From another PID namespace the processes are out of sight, but the lock that they inherited is not.
    out_of_sight = place.sandbox is None and table.namespace != run.namespace
    if out_of_sight and is_locked(place.tree, f"{run_folder(place, run.id)}/witness"):
        return Verdict("unknown", "its run has processes in another PID namespace")
    return Verdict("gone")
