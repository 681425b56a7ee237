"""Where Mooring keeps its state on a host."""

from __future__ import annotations

import os
import re
import time

STORE_KEY = re.compile(r"[0-9a-f]{10}\Z")


def home() -> str:
    return os.path.expanduser("~")


def state_path(*parts: str) -> str:
    """XDG variables are ignored: two logins with different environments must find the same leases."""
    return os.path.join(home(), ".local", "state", "mooring", *parts)


def now_ms() -> int:
    return int(time.time() * 1000)
