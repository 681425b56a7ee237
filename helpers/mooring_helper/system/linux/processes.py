"""Looking at processes through /proc."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cached_property

from ...base.errors import CannotTell
from ..process import Process, ProcessTable

MAX_READ = 1 << 20


class LinuxProcess(Process):
    def __init__(self, proc_pid: int, stat: bytes) -> None:
        head, _, tail = stat.rpartition(b")")
        fields = tail.split()
        self.proc_pid = proc_pid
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
        try:
            names = os.listdir(f"/proc/{self.proc_pid}/fd")
        except OSError:
            return {}
        links = ((int(name), self._link(f"fd/{name}")) for name in names)
        return {fd: path for fd, path in links if path}

    @property
    def started_ms(self) -> int:
        import time

        age_s = time.clock_gettime(time.CLOCK_BOOTTIME) - self.start_ticks / os.sysconf("SC_CLK_TCK")
        return int((time.time() - age_s) * 1000)

    def holds_lock(self, fd: int, file: os.stat_result) -> bool:
        with suppress(OSError):
            is_same = os.path.samestat(os.stat(f"/proc/{self.proc_pid}/fd/{fd}"), file)
            return is_same and b"WRITE" in read_detail(self, f"fdinfo/{fd}")
        return False

    def _strings(self, name: str) -> list[str]:
        raw = read_detail(self, name).rstrip(b"\0")
        return [os.fsdecode(item) for item in raw.split(b"\0")] if raw else []

    def _link(self, name: str) -> str | None:
        try:
            return os.readlink(f"/proc/{self.proc_pid}/{name}")
        except OSError:
            return None


def read_detail(process: Process, name: str) -> bytes:
    """One of its files in /proc."""
    try:
        with open(f"/proc/{process.proc_pid}/{name}", "rb") as file:
            return file.read(MAX_READ)
    except OSError:
        return b""


def read_process(pid: int) -> Process | None:
    """The live process with this pid. Raises CannotTell if it may exist but cannot be read."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            raw = file.read(4096)
    except (FileNotFoundError, ProcessLookupError):
        return None
    except OSError as error:
        raise CannotTell(f"process {pid} cannot be inspected: {error.strerror}") from error
    process = LinuxProcess(pid, raw) if raw else None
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
            and re.search(rb"NSpid:.*\s%d\n" % pid, read_detail(process, "status"))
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
