"""Looking at processes through /proc."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cached_property
from typing import Iterable

from ..base.errors import CannotTell

MAX_READ = 1 << 20


class Process:
    """One live process. `pid`, `parent` and `session` are numbered as its own place sees them.

    Details are read on first use. Those of a process that has ended, or that hides them, are empty.
    """

    def __init__(self, proc_pid: int, stat: bytes) -> None:
        head, _, tail = stat.rpartition(b")")
        fields = tail.split()
        self.proc_pid = proc_pid  # Its number in our own /proc: the one to signal.
        self.pid = proc_pid
        self.name = os.fsdecode(head.partition(b"(")[2])
        self.parent = int(fields[1])
        self.session = int(fields[3])
        self.start_ticks = int(fields[19])
        # A leader can be a zombie while its other threads still write.
        self.is_dead = fields[0] in (b"Z", b"X") and int(fields[17]) <= 1

    @cached_property
    def argv(self) -> list[str]:
        return self._strings("cmdline")

    @cached_property
    def env(self) -> dict[str, str]:
        return {name: value for name, _, value in (item.partition("=") for item in self._strings("environ"))}

    @cached_property
    def cwd(self) -> str | None:
        return self._link("cwd")

    @cached_property
    def executable(self) -> str | None:
        return self._link("exe")

    @cached_property
    def open_files(self) -> dict[int, str]:
        """Paths by descriptor, as the process itself would spell them."""
        try:
            names = os.listdir(f"/proc/{self.proc_pid}/fd")
        except OSError:
            return {}
        links = ((int(name), self._link(f"fd/{name}")) for name in names)
        return {fd: path for fd, path in links if path}

    @property
    def started_ms(self) -> int:
        """When it started, by the host's clock."""
        import time

        age_s = time.clock_gettime(time.CLOCK_BOOTTIME) - self.start_ticks / os.sysconf("SC_CLK_TCK")
        return int((time.time() - age_s) * 1000)

    def holds_lock(self, fd: int, file: os.stat_result) -> bool:
        """Whether this descriptor is that very file, and holds a write lock on it."""
        with suppress(OSError):
            is_same = os.path.samestat(os.stat(f"/proc/{self.proc_pid}/fd/{fd}"), file)
            return is_same and b"WRITE" in self.read(f"fdinfo/{fd}")
        return False

    def read(self, name: str) -> bytes:
        try:
            with open(f"/proc/{self.proc_pid}/{name}", "rb") as file:
                return file.read(MAX_READ)
        except OSError:
            return b""

    def _strings(self, name: str) -> list[str]:
        raw = self.read(name).rstrip(b"\0")
        return [os.fsdecode(item) for item in raw.split(b"\0")] if raw else []

    def _link(self, name: str) -> str | None:
        try:
            return os.readlink(f"/proc/{self.proc_pid}/{name}")
        except OSError:
            return None


class ProcessTable:
    """This user's live processes in one place, at one moment."""

    def __init__(self, processes: Iterable[Process], namespace: int | None) -> None:
        self.by_pid = {process.pid: process for process in processes}
        self.namespace = namespace  # The inode of the place's PID namespace; None where nothing runs.

    @property
    def all(self) -> list[Process]:
        return list(self.by_pid.values())

    def find(self, pid: object, start_ticks: object) -> Process | None:
        """The process with this identity. A reused pid is not it."""
        process = self.by_pid.get(pid) if isinstance(pid, int) else None
        return process if process and process.start_ticks == start_ticks else None

    def descendants(self, pid: int) -> list[Process]:
        children: dict[int, list[Process]] = {}
        for process in self.by_pid.values():
            children.setdefault(process.parent, []).append(process)
        found = children.pop(pid, [])
        for process in found:
            found.extend(children.pop(process.pid, []))
        return found


def read_process(pid: int) -> Process | None:
    """The live process with this pid. Raises CannotTell if it may exist but cannot be read."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            raw = file.read(4096)
    except (FileNotFoundError, ProcessLookupError):
        return None
    except OSError as error:
        raise CannotTell(f"process {pid} cannot be inspected: {error.strerror}") from error
    process = Process(pid, raw) if raw else None
    return None if process is None or process.is_dead else process


def own_namespace() -> int:
    """The inode of this process's PID namespace."""
    return os.stat("/proc/self/ns/pid").st_ino


def find_nested(pid: int, start_ticks: int | None) -> Process | None:
    """The process, of any user, that has this identity in a PID namespace below ours."""
    for name in os.listdir("/proc"):
        process = read_process(int(name)) if name.isdigit() else None
        if (
            process
            and process.start_ticks == start_ticks
            and re.search(rb"NSpid:.*\s%d\n" % pid, process.read("status"))
        ):
            return process
    return None


def read_table() -> ProcessTable:
    """The processes that this user owns, or all of them for root."""
    try:
        names = os.listdir("/proc")
        namespace = own_namespace()
    except OSError as error:
        raise CannotTell(f"processes cannot be inspected here: /proc: {error.strerror}") from error
    uid = os.getuid()
    found = (read_process(int(name)) for name in names if name.isdigit() and _is_owned(name, uid))
    return ProcessTable(filter(None, found), namespace)


def _is_owned(pid: str, uid: int) -> bool:
    try:
        # Unlike the files in it, the folder keeps its owner when a process makes itself undumpable.
        return uid == 0 or os.stat(f"/proc/{pid}").st_uid == uid
    except OSError:
        return False
