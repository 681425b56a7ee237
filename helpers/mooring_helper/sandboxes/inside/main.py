"""A container's main process. It ends the container when it has been idle, and lets harnesses end first.

Usage: main.py IDLE_SECONDS, where 0 means never.
"""

from __future__ import annotations

import os
import signal
import sys
import time
from contextlib import suppress

GRACE_S = 8.0  # Within the ten seconds that an engine waits by default.


def read_each(name: str) -> list[bytes]:
    """One file from /proc of each process but the init."""
    found = []
    for pid in os.listdir("/proc"):
        if pid.isdigit() and pid != "1":
            with suppress(OSError), open(f"/proc/{pid}/{name}", "rb") as file:
                found.append(file.read(4096))
    return found


def has_run() -> bool:
    return any(b"/keeper/__main__.py" in argv for argv in read_each("cmdline"))


def has_shell() -> bool:
    """Whatever was started from outside has no parent here."""
    return any(b"\nPPid:\t0\n" in status for status in read_each("status"))


def wait_for_stop(idle_s: float) -> None:
    stops = {signal.SIGTERM, signal.SIGINT}
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    if not idle_s:
        signal.sigwait(stops)
        return
    used, announced = time.monotonic(), 0
    while not signal.sigtimedwait(stops, min(max(idle_s / 10, 0.1), 5.0)):
        # The helper touches this folder before it starts anything, so nothing is too brief to be noticed.
        touched = os.stat(os.path.dirname(__file__)).st_mtime_ns
        if has_run() or has_shell() or touched != announced:
            used, announced = time.monotonic(), touched
        elif time.monotonic() - used >= idle_s:
            return


def end_the_rest() -> None:
    """An engine signals only the init, and kills everything else without warning once that has gone."""
    with suppress(ProcessLookupError):
        os.kill(-1, signal.SIGTERM)
    deadline = time.monotonic() + GRACE_S
    while has_run() and time.monotonic() < deadline:
        time.sleep(0.05)


if __name__ == "__main__":
    # Signalling every process is harmless only in a container, whose init has started this one.
    if os.getppid() != 1 or os.environ.get("MOORING_SANDBOX") is None:
        sys.exit("This program is the main process of a sandbox's container.")
    wait_for_stop(float(sys.argv[1]))
    end_the_rest()
