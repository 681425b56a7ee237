"""A container's main process. It ends the container when it has been idle, and lets harnesses end first.

Usage: main.py IDLE_SECONDS, where 0 means never.
"""

from __future__ import annotations

import fcntl
import os
import signal
import sys
import time
from contextlib import suppress
from typing import Callable

# Together within the ten seconds that an engine waits by default.
KEEPERS_GRACE_S = 7.0
OTHERS_GRACE_S = 2.0


def find(name: str, text: bytes) -> list[int]:
    """The processes, but for the init and this one, that have `text` in the file of that name in /proc."""
    found = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(OSError), open(f"/proc/{pid}/{name}", "rb") as file:
            if pid not in (1, os.getpid()) and text in file.read(4096):
                found.append(pid)
    return found


def keepers() -> list[int]:
    return list(set(find("cmdline", b"/keeper/__main__.py")) - set(find("stat", b" (dtach) ")))


def shells() -> list[int]:
    """Whatever was started from outside has no parent here."""
    return find("status", b"\nPPid:\t0\n")


def wait_for_stop(idle_s: float) -> None:
    stops = {signal.SIGTERM, signal.SIGINT}
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    if not idle_s:
        signal.sigwait(stops)
        return
    # The helper touches this folder before it starts anything, and then checks that the folder is locked.
    tools = os.open(os.path.dirname(__file__), os.O_RDONLY)
    fcntl.flock(tools, fcntl.LOCK_SH)
    used, touched = time.monotonic(), os.fstat(tools).st_mtime_ns
    while not signal.sigtimedwait(stops, min(max(idle_s / 10, 0.1), 5.0)):
        is_due = time.monotonic() - used >= idle_s
        if is_due:
            fcntl.flock(tools, fcntl.LOCK_UN)
        if keepers() or shells() or os.fstat(tools).st_mtime_ns != touched:
            fcntl.flock(tools, fcntl.LOCK_SH)
            used, touched = time.monotonic(), os.fstat(tools).st_mtime_ns
        elif is_due:
            return


def end(processes: Callable[[], list[int]], grace_s: float) -> None:
    for pid in processes():
        with suppress(OSError):
            os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + grace_s
    while processes() and time.monotonic() < deadline:
        time.sleep(0.02)


if __name__ == "__main__":
    # Signalling every process is harmless only in a container, whose init has started this one.
    if os.getppid() != 1 or os.environ.get("MOORING_SANDBOX") is None:
        sys.exit("This program is the main process of a sandbox's container.")
    wait_for_stop(float(sys.argv[1]))
    # An engine signals only the init, and kills everything else without warning once that has gone.
    end(keepers, KEEPERS_GRACE_S)
    end(lambda: find("stat", b""), OTHERS_GRACE_S)
