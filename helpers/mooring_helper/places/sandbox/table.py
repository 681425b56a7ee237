"""A container's processes, as the host's own /proc shows them. Nothing in the sandbox is asked, so it cannot lie."""

from __future__ import annotations

import os

from ...base.documents import Json
from ...base.errors import CannotTell
from ...system.linux.processes import read_detail
from ...system.processes import Process, ProcessTable, read_table
from .folder import TOOLS

NOT_RUNNING = ("created", "configured", "initialized", "exited", "stopped")


def container_table(container: Json | None) -> ProcessTable:
    """The processes of a container that the engine has just described, numbered as it sees them."""
    if container is None or container["State"].get("Status") in NOT_RUNNING:
        return ProcessTable([], None)
    state = container["State"]
    if state.get("Status") != "running":
        raise CannotTell(f"the sandbox's container is {state.get('Status')}")
    everything = read_table()
    init = everything.by_pid.get(state.get("Pid"))
    namespace = _namespace(init) if init else None
    # An engine in a virtual machine, or in another PID namespace, gives a number that means nothing here.
    if not init or namespace in (None, everything.namespace) or _numbers(init, b"NSpid")[-1:] != [1]:
        raise CannotTell("the engine calls the sandbox's container running, but its processes are out of sight")
    group = read_detail(init, "cgroup")
    own_group = container["Id"].encode() in group
    members = {
        process.pid: process
        for process in everything.all
        # A process can hide its namespace, but not its cgroup or its parent.
        if _namespace(process) == namespace or (own_group and read_detail(process, "cgroup") == group)
    }
    for pid in list(members):
        if members[pid].parent not in members:
            members.update((child.pid, child) for child in everything.descendants(pid))
    return ProcessTable(_renumber(list(members.values()), len(_numbers(init, b"NSpid")) - 1), namespace)


def without_sandboxes(table: ProcessTable) -> ProcessTable:
    """The host's own processes. Those of a sandbox run as the same user, and could pose as writers of its stores."""
    mark = f"/tools {TOOLS} ".encode()
    own = (p for p in table.all if _namespace(p) == table.namespace or mark not in read_detail(p, "mountinfo"))
    return ProcessTable(own, table.namespace)


def _renumber(processes: list[Process], depth: int) -> list[Process]:
    inner = {}
    for process in processes:
        pids, sessions = _numbers(process, b"NSpid"), _numbers(process, b"NSsid")
        if len(pids) > depth and len(sessions) > depth:  # Otherwise it has just ended.
            process.pid, process.session = pids[depth], sessions[depth]
            inner[process.proc_pid] = process
    for process in inner.values():
        process.parent = inner[process.parent].pid if process.parent in inner else 0
    return list(inner.values())


def _numbers(process: Process, key: bytes) -> list[int]:
    """One number for each PID namespace that the process is in, outermost first."""
    line = read_detail(process, "status").partition(b"\n" + key + b":")[2].partition(b"\n")[0]
    return [int(number) for number in line.split()]


def _namespace(process: Process) -> int | None:
    try:
        return os.stat(f"/proc/{process.proc_pid}/ns/pid").st_ino
    except OSError:
        return None
