"""Ending processes: TERM, a grace period, KILL, confirm."""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress
from typing import Callable

from . import ON_MAC
from .processes import Process, ProcessTable, read_process

GRACE_S = 5.0
CONFIRM_S = 5.0
RUN_VARIABLE = "MOORING_RUN"
OWN_PROGRAMS = ("/keeper/__main__.py", "/runs/notices/__main__.py")


def terminate(
    find: Callable[[], list[Process]], grace_s: float = GRACE_S, pause: Callable[[float], None] = time.sleep
) -> list[Process]:
    """Ends whatever `find` gives, asking again until it gives nothing. Returns the survivors."""
    started, asked, interval_s = time.monotonic(), set(), 0.005
    while True:
        found = find()
        elapsed_s = time.monotonic() - started
        if not found or elapsed_s > grace_s + CONFIRM_S:
            return found
        for process in found:
            if elapsed_s >= grace_s:
                send(process, signal.SIGKILL)
            elif (process.proc_pid, process.start_ticks) not in asked:
                asked.add((process.proc_pid, process.start_ticks))
                send(process, signal.SIGTERM)
                send(process, signal.SIGCONT)  # A stopped process cannot act on TERM.
        pause(interval_s)
        interval_s = min(0.1, interval_s * 2)


def send(process: Process, number: int) -> None:
    """Signals the process, unless its pid has since gone to another."""
    current = read_process(process.proc_pid)
    if current and current.start_ticks == process.start_ticks:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process.proc_pid, number)


def started_by(keeper: int, run_id: str, table: ProcessTable) -> list[Process]:
    """The processes below a keeper, also those whose parent has ended, but not those of other runs."""
    found = table.descendants(keeper)
    if ON_MAC:
        found += [p for p in table.all if p not in found and p.env.get(RUN_VARIABLE) == run_id]
    return without_other_runs(found, table, keeper)


def without_other_runs(processes: list[Process], table: ProcessTable, own_keeper: int) -> list[Process]:
    """An agent can start runs of its own. Their dtach, keeper, harness and notifier are not ours to end."""
    keepers = [p for p in processes if p.pid != own_keeper and any(a.endswith(OWN_PROGRAMS) for a in p.argv)]
    spared = {member.pid for keeper in keepers for member in (keeper, *table.descendants(keeper.pid))}
    return [process for process in processes if process.pid not in spared]
