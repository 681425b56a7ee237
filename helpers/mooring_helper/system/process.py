"""A process and a table of them, as every system gives them."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Iterable


class Process(ABC):
    """One live process. `pid`, `parent` and `session` are numbered as its own place sees them.

    Details are read on first use. Those of a process that has ended, or that hides them, are empty.
    """

    pid: int
    proc_pid: int  # Its number where the helper runs: the one to signal.
    name: str
    parent: int
    session: int
    start_ticks: int  # When it started, in the system's own unit. With the pid, this identifies it.

    @cached_property
    @abstractmethod
    def argv(self) -> list[str]: ...

    @cached_property
    @abstractmethod
    def env(self) -> dict[str, str]: ...

    @cached_property
    @abstractmethod
    def cwd(self) -> str | None: ...

    @cached_property
    @abstractmethod
    def executable(self) -> str | None: ...

    @cached_property
    @abstractmethod
    def open_files(self) -> dict[int, str]:
        """Paths by descriptor, as the process itself would spell them."""

    @property
    @abstractmethod
    def started_ms(self) -> int:
        """When it started, by the host's clock."""

    @abstractmethod
    def holds_lock(self, fd: int, file: os.stat_result) -> bool:
        """Whether this descriptor is that very file, and holds a write lock on it."""

    @property
    def hides_env(self) -> bool:
        """Whether `env` is empty only because the system does not show it."""
        return False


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
