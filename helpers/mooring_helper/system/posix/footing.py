"""Checks on the machine itself that what this folder relies on holds there."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import lru_cache

from ...base.durable import read_document, write_document
from ...base.errors import CannotTell
from ...base.state import state_path
from ...base.tree import Tree
from . import locks, machine, processes

CONTENDER = os.path.join(os.path.dirname(__file__), "contender.py")
CLOCK_SLACK_MS = 5000


@lru_cache(maxsize=None)
def find_flaw() -> str | None:
    """What does not hold, as a clause. A pass is remembered until the next boot."""
    path = state_path("cache", "footing.json")
    try:
        passed = {"v": 1, "boot": machine.boot_id()}
        if not passed["boot"] or not machine.machine_id():
            return "it gives no id of its boot or of itself"
        if read_document(Tree(), path) == passed:
            return None
        with Tree().folder(state_path(), create=True), tempfile.NamedTemporaryFile(dir=state_path()) as file:
            flaw = _try_with(file.fileno(), file.name)
    except CannotTell as error:
        return error.message
    except OSError as error:
        return f"its locks could not be tried: {error}"
    if flaw is None:
        with suppress(OSError):
            write_document(Tree(), path, passed, sync=False)
    return flaw


def _try_with(fd: int, path: str) -> str | None:
    if not locks.take(fd):
        return "a new file cannot be locked"
    started_ms = time.time() * 1000
    argv = [sys.executable, "-I", "-S", CONTENDER, path]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as contender:
        assert contender.stdout
        if contender.stdout.readline() != b"kept out\n":
            return "a lock does not keep a second process out"
        table = processes.read_table()
        seen_ms = time.time() * 1000
    me, other = table.by_pid.get(os.getpid()), table.by_pid.get(contender.pid)
    if me is None or other is None or other.parent != me.pid or me.session != os.getsid(0):
        return "ps does not show Mooring's own processes"
    if not started_ms - CLOCK_SLACK_MS <= other.started_ms <= seen_ms + CLOCK_SLACK_MS:
        return "ps gives a wrong start time"
    if me.open_files.get(fd) != os.path.realpath(path) or not me.holds_lock(fd, os.fstat(fd)):
        return "lsof does not show a file that Mooring has open"
    return None
