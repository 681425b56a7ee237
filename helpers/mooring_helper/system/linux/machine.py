"""The machine, as /proc and /etc describe it."""

from __future__ import annotations

import os
import time


def boot_id() -> str:
    return _read("/proc/sys/kernel/random/boot_id")


def machine_id() -> str:
    return _read("/etc/machine-id") or os.uname().nodename


def uptime_ms() -> int:
    """A clock that nobody can set, and that reads the same in a container."""
    return int(time.clock_gettime(time.CLOCK_BOOTTIME) * 1000)


def account_id(home: str) -> str:
    """Equal for two logins that share one home on one running machine; different for clones of one disk."""
    found = os.stat(home)
    return f"{boot_id()}:{os.uname().nodename}:{found.st_dev}:{found.st_ino}"


def mounts() -> list[tuple[str, str]]:
    """Each mount point with the type of its filesystem, in the order of mounting."""
    with open("/proc/self/mounts", errors="surrogateescape") as lines:
        rows = [line.split(" ") for line in lines]
    return [(row[1].replace("\\040", " "), row[2]) for row in rows]


def _read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read(128).strip()
    except OSError:
        return ""
