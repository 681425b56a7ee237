"""Whether the process that wrote an entry of Claude Code's registry still lives. A killed one leaves its entry."""

from __future__ import annotations

import os
import re

from ...base.documents import Json
from ...system import ON_MAC
from ...system.processes import Process, ProcessTable, find_nested, read_process
from ..values import count, mtime_ms

INITIAL_NAMESPACE = 0xEFFFFFFC  # The kernel's own PID namespace, from which every process can be seen.
CLOCK_SLACK_MS = 2000


def identify(entry: Json, file: os.stat_result, table: ProcessTable, in_sandbox: bool) -> tuple[str, Process | None]:
    """Whether the entry is "live", "stale" or "unseen"; and its process, where that is in `table`."""
    if ON_MAC:
        return _identify_on_mac(entry, file, table)
    pid = count(entry.get("pid"))
    start = re.fullmatch("[0-9]{1,20}", str(entry.get("procStart")))
    ticks = int(start[0]) if start else None
    domain = re.fullmatch(r"linux:(\w*):pid:\[([0-9]{1,20})\]", str(entry.get("pidDomain")))
    namespace = int(domain[2]) if domain else table.namespace
    if namespace == table.namespace:
        process = table.by_pid.get(pid) or (None if in_sandbox else read_process(pid))
        if process and _is_same(process, ticks, entry):
            return "live", table.by_pid.get(pid)
    if in_sandbox or not entry.get("pidDomain"):
        return "stale", None
    if not domain:
        return "unseen", None
    inner = find_nested(pid, ticks) if namespace != table.namespace else None
    if inner:
        return "live", table.by_pid.get(inner.pid)
    same_machine = domain[1] == _machine_id()
    on_local_disk = os.major(file.st_dev) != 0
    sees_its_place = table.namespace in (namespace, INITIAL_NAMESPACE)
    if sees_its_place and (same_machine or on_local_disk):
        return "stale", None
    # A host that is itself a container gets a new namespace with each start. Containers that have no machine id
    # cannot be told from their neighbours.
    init = read_process(1)
    before_our_start = init is not None and mtime_ms(file) < init.started_ms
    if before_our_start and same_machine and domain[1] and namespace != INITIAL_NAMESPACE:
        return "stale", None
    return "unseen", None


def is_entry_of(entry: Json, start_ticks: int, namespace: int) -> bool:
    return str(entry.get("procStart")) == str(start_ticks) and str(entry.get("pidDomain")).endswith(f"[{namespace}]")


def is_daemon_alive(lock: Json, table: ProcessTable) -> bool:
    """Whether the process that Claude's `daemon.lock` names still lives. On a Mac, any process with its pid counts."""
    if ON_MAC:
        return count(lock.get("pid")) in table.by_pid
    ticks = str(lock.get("procStart"))
    return ticks.isdecimal() and table.find(lock.get("pid"), int(ticks[:20])) is not None


def _identify_on_mac(entry: Json, file: os.stat_result, table: ProcessTable) -> tuple[str, Process | None]:
    """By pid and time alone, since the forms that `procStart` and `pidDomain` take on a Mac are not known."""
    if str(entry.get("pidDomain")).startswith("linux:") and os.uname().sysname != "Linux":
        return "unseen", None  # It was written in a container, which runs in a virtual machine.
    pid = count(entry.get("pid"))
    process = table.by_pid.get(pid) or read_process(pid)
    if process and process.started_ms <= mtime_ms(file) + CLOCK_SLACK_MS:
        return "live", table.by_pid.get(pid)
    return "stale", None


def _is_same(process: Process, ticks: int | None, entry: Json) -> bool:
    if ticks is not None:
        return process.start_ticks == ticks
    return process.started_ms <= count(entry.get("startedAt")) + CLOCK_SLACK_MS  # Older versions record no ticks.


def _machine_id() -> str:
    try:
        with open("/etc/machine-id", encoding="ascii", errors="replace") as file:
            return file.read(64).strip()
    except OSError:
        return ""
