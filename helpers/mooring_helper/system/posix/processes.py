"""Looking at processes through `ps`, which joins their arguments and variables with spaces."""

from __future__ import annotations

import calendar
import os
import re
import time
from functools import cached_property

from ...base.errors import CannotTell
from ..process import Process, ProcessTable
from . import lsof
from .programs import output

COLUMNS = ("ppid", "uid", "stat", "lstart", "comm")
ROW = re.compile(
    r"(?P<parent>\d+) +(?P<uid>-?\d+) +(?P<state>\S+) +\w+ (?P<start>\w+ +\d+ [\d:]+ \d+) *(?P<program>.*)"
)
VARIABLE = re.compile(r" ([A-Za-z_]\w*)=", re.ASCII)
MAX_SPACES_IN_PATH = 4
# `lsof` is slow to start, and slower with every process. After this many, all the others are asked for at once.
SINGLE_LOOKS = 6
NAMESPACE = 1  # A Mac has only one.


class Details:
    """What `ps` and `lsof` say about some processes. Each is run when it is first needed, for all of them."""

    def __init__(self, pids: list[int]) -> None:
        self._pids = pids
        self._files: dict[int, dict[str, lsof.OpenFile]] = {}

    @cached_property
    def commands(self) -> dict[int, str]:
        return _ps("ww", ["args"], self._pids)

    @cached_property
    def commands_with_env(self) -> dict[int, str]:
        return _ps("eww", ["args"], self._pids)

    def files(self, pid: int) -> dict[str, lsof.OpenFile]:
        if pid not in self._files:
            asked = [pid] if len(self._files) < SINGLE_LOOKS else self._pids
            # Our own files prove that `lsof` worked, so that silence about another process means that it has none.
            found = lsof.open_files({*asked, os.getpid()})
            if os.getpid() not in found:
                raise CannotTell("lsof shows no open files")
            self._files.update((one, found.get(one, {})) for one in asked)
        return self._files[pid]


class PosixProcess(Process):
    def __init__(self, pid: int, session: int, row: re.Match[str], details: Details) -> None:
        self.pid = self.proc_pid = pid
        self.name = os.path.basename(row["program"])
        self.parent = int(row["parent"])
        self.session = session
        self.start_ticks = _seconds(row["start"])
        self._program = row["program"]
        self._details = details

    @cached_property
    def argv(self) -> list[str]:
        return split_command(self._details.commands.get(self.pid, ""))

    @cached_property
    def env(self) -> dict[str, str]:
        command, whole = self._details.commands.get(self.pid, ""), self._details.commands_with_env.get(self.pid, "")
        if not command or not whole.startswith(command):
            return {}
        parts = VARIABLE.split(whole[len(command) :])
        return dict(zip(parts[1::2], parts[2::2]))

    @property
    def hides_env(self) -> bool:
        return not self.env

    @cached_property
    def cwd(self) -> str | None:
        try:
            directory = self._details.files(self.pid).get("cwd")
        except CannotTell:
            return None
        return directory.path if directory else None

    @cached_property
    def executable(self) -> str | None:
        return os.path.realpath(self._program) if os.path.isabs(self._program) else self._program

    @cached_property
    def open_files(self) -> dict[int, str]:
        return {int(fd): file.path for fd, file in self._details.files(self.pid).items() if fd.isdigit()}

    @property
    def started_ms(self) -> int:
        return self.start_ticks * 1000

    def holds_lock(self, fd: int, file: os.stat_result) -> bool:
        """A Mac does not say who holds a lock, so whoever has the file open for writing counts."""
        opened = self._details.files(self.pid).get(str(fd))
        return opened is not None and opened.is_writable and opened.inode == str(file.st_ino)


def split_command(command: str) -> list[str]:
    """The arguments, as far as they can be told: a path with spaces stays whole only if it exists."""
    words, argv = command.split(), []
    while words:
        count = 1
        if words[0].startswith("/") and not os.path.lexists(words[0]):
            counts = range(2, MAX_SPACES_IN_PATH + 2)
            count = next((one for one in counts if os.path.lexists(" ".join(words[:one]))), 1)
        argv.append(" ".join(words[:count]))
        del words[:count]
    return argv


def read_process(pid: int) -> Process | None:
    """The live process with this pid. Raises CannotTell if it may exist but cannot be read."""
    if pid <= 0 or _session(pid) is None:
        return None
    return next(iter(_read([pid], None)), None)


def read_table() -> ProcessTable:
    """The processes that this user owns, or all of them for root."""
    return ProcessTable(_read(None, os.getuid() or None), NAMESPACE)


def own_namespace() -> int:
    return NAMESPACE


def _read(pids: list[int] | None, owner: int | None) -> list[Process]:
    rows = {}
    for pid, text in _ps("ww", list(COLUMNS), pids).items():
        row = ROW.fullmatch(text)
        if row is None:
            raise CannotTell(f"what ps says about process {pid} is not understood")
        if not _is_dead(row["state"]) and owner in (None, int(row["uid"])) and (pids is None or pid in pids):
            rows[pid] = row
    sessions = {pid: _session(pid) for pid in rows}
    details = Details(list(rows))
    return [PosixProcess(pid, session, rows[pid], details) for pid, session in sessions.items() if session is not None]


def _ps(flags: str, columns: list[str], pids: list[int] | None) -> dict[int, str]:
    """The columns by pid. Flags with no dash mean the same on both systems. Our own row proves that `ps` worked."""
    chosen = [f"ax{flags}"] if pids is None else [flags, "-p", ",".join(map(str, {*pids, os.getpid()}))]
    text = output("ps", *chosen, *(word for column in ("pid", *columns) for word in ("-o", f"{column}=")))
    rows = {int(pid): rest.rstrip(" ") for pid, rest in re.findall(r"^ *(\d+) +(.*)$", text, re.MULTILINE)}
    if os.getpid() not in rows:
        raise CannotTell("ps shows no processes")
    return rows


def _session(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except (ProcessLookupError, OverflowError):
        return None
    except OSError as error:
        raise CannotTell(f"process {pid} cannot be inspected: {error.strerror}") from error


def _seconds(start: str) -> int:
    return calendar.timegm(time.strptime(start, "%b %d %H:%M:%S %Y"))


def _is_dead(state: str) -> bool:
    """A zombie that is marked as having threads can still write."""
    return state.startswith("Z") and "l" not in state
