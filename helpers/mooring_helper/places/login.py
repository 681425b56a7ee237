"""The environment of the user's login shell, where nvm's PATH and API keys are set."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import Iterable

from ..base.durable import read_document, write_document
from ..base.state import home, state_path
from ..base.tree import Tree

SHELL_WAIT_S = 20.0
MAX_OUTPUT = 8 << 20
RC_FILES = (
    *(".profile", ".bash_profile", ".bash_login", ".bashrc", ".bash_aliases", ".bashrc.d", ".pam_environment"),
    *(".zshenv", ".zprofile", ".zshrc", ".zlogin", ".cshrc", ".tcshrc", ".login"),
    *(".config/fish/config.fish", ".config/fish/conf.d", ".config/fish/fish_variables"),
    *("/etc/profile", "/etc/profile.d", "/etc/bash.bashrc", "/etc/zsh", "/etc/environment"),
)


def login_shell() -> str:
    import pwd

    with suppress(KeyError):
        return os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    return "/bin/sh"


def read_environment() -> dict[str, str]:
    """Read afresh. An rc file that hangs or exits in an interactive shell gets a second try without one."""
    return _ask_shell(["-i"]) or _ask_shell([]) or dict(os.environ)


def remembered_variables(names: Iterable[str]) -> dict[str, str]:
    """The login shell's values of variables that hold paths, without starting it unless an rc file has changed."""
    wanted = sorted(names)
    stamp = [login_shell(), *wanted, *(_stamp(os.path.join(home(), name)) for name in RC_FILES)]
    path = state_path("cache", "login.json")
    with suppress(OSError):
        saved = read_document(Tree(), path)
        if saved and saved.get("v") == 1 and saved.get("stamp") == stamp:
            return dict(saved["variables"])
    # What this one client happens to have set must not be taken for the login shell's own.
    inherited = {name: value for name, value in os.environ.items() if name not in wanted}
    env = _ask_shell(["-i"], inherited) or _ask_shell([], inherited) or {}
    variables = {name: env[name] for name in wanted if name in env}
    with suppress(OSError):
        write_document(Tree(), path, {"v": 1, "stamp": stamp, "variables": variables}, sync=False)
    return variables


def _stamp(path: str) -> str:
    try:
        found = os.stat(path)
    except OSError:
        return ""
    return f"{found.st_mtime_ns}:{found.st_size}"


def _ask_shell(flags: list[str], inherited: dict[str, str] | None = None) -> dict[str, str] | None:
    import select
    import subprocess

    shell, token = login_shell(), os.urandom(8).hex()
    # The quotes keep a shell that echoes its input from printing the marker early.
    marker = f"echo mooring''{token}"
    command = f"{marker}; /usr/bin/env -0; {marker}"
    try:
        child = subprocess.Popen(
            [f"-{os.path.basename(shell)}", *flags, "-c", command],
            executable=shell,
            cwd=home(),
            env={**(os.environ if inherited is None else inherited), "TERM": "xterm-256color"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            bufsize=0,
        )
    except OSError:
        return None
    assert child.stdin and child.stdout
    separator, output = f"mooring{token}\n".encode(), b""
    deadline = time.monotonic() + SHELL_WAIT_S
    with child:
        # An rc file that ends in `exec zsh` never reaches `-c`; the shell that it starts reads this instead.
        with suppress(OSError):
            child.stdin.write(f"\n{command}\n".encode())
        child.stdin.close()
        while output.count(separator) < 2 and len(output) < MAX_OUTPUT:
            ready = select.select([child.stdout], [], [], max(0.0, deadline - time.monotonic()))[0]
            chunk = child.stdout.read(1 << 16) if ready else b""
            if not chunk:
                break
            output += chunk
        child.kill()
    parts = output.split(separator)
    if len(parts) < 3:
        return None
    pairs = (os.fsdecode(item).partition("=") for item in parts[1].split(b"\0"))
    return {name: value for name, equals, value in pairs if name and equals}
