"""Outliving the login where systemd-logind kills a user's processes at logout."""

from __future__ import annotations

import glob
import os
import re
import shutil
import subprocess
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ...base import protocol


CONFIGURATION = ("/usr/lib/systemd", "/run/systemd", "/etc/systemd")
MANAGER = ("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")
SETTINGS = ("KillUserProcesses", "KillOnlyUsers", "KillExcludeUsers")


class Policy(NamedTuple):
    kills: bool
    only: list[str]
    excluded: list[str]


def kills_at_logout() -> bool:
    """Whether logind ends this user's processes. As in logind, the two lists overrule the switch."""
    policy = _ask_logind() or _read_configuration()
    if not policy.kills and not policy.only:
        return False
    import pwd

    try:
        user = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        user = ""
    if user in (policy.excluded or ["root"]):
        return False
    return user in policy.only if policy.only else policy.kills


def _ask_logind() -> Policy | None:
    """Only logind itself knows the default that it was built with."""
    if not os.path.isdir("/run/systemd/seats"):
        return None
    import shlex

    lines = (_output(["busctl", "get-property", *MANAGER, *SETTINGS]) or b"").decode(errors="replace").splitlines()
    if len(lines) != len(SETTINGS):
        return None
    # Such as: b true, as 0, as 1 "root"
    return Policy(lines[0] == "b true", shlex.split(lines[1])[2:], shlex.split(lines[2])[2:])


def _read_configuration() -> Policy:
    files = [f"{folder}/logind.conf" for folder in CONFIGURATION]
    drop_ins = [path for folder in CONFIGURATION for path in glob.glob(f"{folder}/logind.conf.d/*.conf")]
    values: dict[str, list[str]] = {name: [] for name in SETTINGS}
    for path in files + sorted(drop_ins, key=os.path.basename):
        with suppress(OSError), open(path, errors="replace") as file:
            for name, value in re.findall(rf"^\s*({'|'.join(SETTINGS)})[ \t]*=(.*)", file.read(), re.MULTILINE):
                # An assignment adds to the earlier ones, and an empty one clears them.
                values[name] = [*values[name], *value.split()] if value.strip() else []
    switches, only, excluded = values.values()
    return Policy(bool(switches) and switches[-1].lower() in ("yes", "y", "true", "t", "on", "1"), only, excluded)


def own_scope(warnings: list[protocol.HostWarning]) -> list[str]:
    """The command prefix that takes a run out of the login's scope. Warns where that is needed and is not enough."""
    if not kills_at_logout():
        return []
    prefix = ["systemd-run", "--user", "--scope", "--quiet", "--collect"]
    works = shutil.which("systemd-run") is not None and _output([*prefix, "true"]) is not None
    if not works or not lingers():
        message = "logind has KillUserProcesses=yes, so this run cannot outlive the login."
        warnings.append({"message": message, "remedy": {"kind": "enable_linger_there"}})
    return prefix if works else []


def lingers() -> bool | None:
    """Whether this user's services outlive their last login. None where there is no logind to ask."""
    answer = _output(["loginctl", "show-user", str(os.getuid()), "--property=Linger"])
    return None if answer is None else answer == b"Linger=yes\n"


def _output(argv: list[str]) -> bytes | None:
    try:
        return subprocess.check_output(argv, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=10)
    except (OSError, subprocess.SubprocessError):
        return None
