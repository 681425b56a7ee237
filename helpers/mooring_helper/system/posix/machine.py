"""The machine, as a Mac's own programs describe it."""

from __future__ import annotations

import os
import re
import time
from functools import lru_cache

from .programs import output

_ask_once = lru_cache(maxsize=None)(output)


def boot_id() -> str:
    return _uuid(_ask_once("sysctl", "-n", "kern.bootsessionuuid"))


def machine_id() -> str:
    """Not its name, which changes with the network."""
    return _uuid(_ask_once("ioreg", "-rd1", "-c", "IOPlatformExpertDevice").partition('"IOPlatformUUID"')[2])


def uptime_ms() -> int:
    """A clock that nobody can set, and that goes on while the machine sleeps."""
    return int(time.clock_gettime(time.CLOCK_MONOTONIC_RAW) * 1000)


def account_id(home: str) -> str:
    """Equal for two logins that share one home on one running machine; different for clones of one disk."""
    found = os.stat(home)
    return f"{boot_id()}:{found.st_dev}:{found.st_ino}"


def mounts() -> list[tuple[str, str]]:
    """Each mount point with the type of its filesystem, in the order of mounting."""
    rows = re.findall(r"^.*? on (/.*?)(?: type (\S+))? \(([\w.]+)[^()]*\)$", _ask_once("mount"), re.MULTILINE)
    return [(point, kind or first_option) for point, kind, first_option in rows]


def _uuid(text: str) -> str:
    found = re.search(r"[0-9A-Fa-f-]{36}", text)
    return found[0] if found else ""
