"""Runs a shell or a command with the variables that it reads from the helper, for as long as the helper stays.

An engine keeps a command's variables, and lets the command live on when its client has vanished.

Usage: shell.py SOCKET DIRECTORY [COMMAND...]
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

GRACE_S = 2.0


def hang_up_after(helper: socket.socket, child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        helper.recv(1)
    # An interactive shell has a process group of its own, and passes the signal on to its jobs.
    child.send_signal(signal.SIGHUP)
    os.killpg(0, signal.SIGHUP)
    time.sleep(GRACE_S)
    child.kill()


def main(path: str, directory: str, command: list[str]) -> int:
    helper = socket.socket(socket.AF_UNIX)
    helper.connect(path)
    with helper.makefile("rb") as stream:
        variables = json.loads(stream.readline())
    with suppress(PermissionError):  # It leads a session already.
        os.setsid()
    # Unlike an ignored signal, a handled one is not inherited.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    try:
        argv = command or [shutil.which("bash") or "sh"]
        child = subprocess.Popen(argv, cwd=directory, env={**os.environ, **variables})
    except OSError as error:
        print(f"{error.filename}: {error.strerror}", file=sys.stderr)
        return 127
    threading.Thread(target=hang_up_after, args=(helper, child), daemon=True).start()
    status = child.wait()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2], sys.argv[3:]))
