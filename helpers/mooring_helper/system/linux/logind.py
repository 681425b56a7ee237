"""Outliving the login where systemd-logind kills a user's processes at logout."""

from __future__ import annotations

import glob
import os
import re
import shutil
import subprocess
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...base import protocol


CONFIGURATION = ("/usr/lib/systemd", "/run/systemd", "/etc/systemd")


def kills_at_logout() -> bool:
    files = [f"{folder}/logind.conf" for folder in CONFIGURATION]
    drop_ins = [path for folder in CONFIGURATION for path in glob.glob(f"{folder}/logind.conf.d/*.conf")]
    value = "no"
    for path in files + sorted(drop_ins, key=os.path.basename):
        try:
            with open(path, errors="replace") as file:
                value = [value, *re.findall(r"^\s*KillUserProcesses\s*=\s*(\S+)", file.read(), re.MULTILINE)][-1]
        except OSError:
            continue
    return value.lower() in ("yes", "true", "on", "1")


def own_scope(warnings: list[protocol.HostWarning]) -> list[str]:
    """The command prefix that takes a run out of the login's scope. Warns where that is needed and is not enough."""
    if not kills_at_logout():
        return []
    prefix = ["systemd-run", "--user", "--scope", "--quiet", "--collect"]
    works = shutil.which("systemd-run") is not None and _output([*prefix, "true"]) is not None
    if not works or _output(["loginctl", "show-user", str(os.getuid()), "--property=Linger"]) != b"Linger=yes\n":
        message = "logind has KillUserProcesses=yes, so this run cannot outlive the login."
        warnings.append({"message": message, "remedy": {"kind": "enable_linger_there"}})
    return prefix if works else []


def _output(argv: list[str]) -> bytes | None:
    try:
        return subprocess.check_output(argv, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=10)
    except (OSError, subprocess.SubprocessError):
        return None
