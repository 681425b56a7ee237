"""The user's set-up command, which runs before an agent starts."""

from __future__ import annotations

import codecs
import os
import select
import signal
import socket
import subprocess
from contextlib import suppress

from ..base.documents import encode
from ..places.login import read_environment

EXIT_POLL_S = 0.05
GRACE_S = 5.0


def run_setup(command: str, directory: str, client: socket.socket) -> int:
    """Sends its output as lines of JSON, and gives its status. It is ended if the client leaves first."""
    child = subprocess.Popen(
        ["sh", "-c", command],
        cwd=directory,
        env={**read_environment(), "PWD": directory, "TERM": "dumb"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert child.stdout
    with child:
        try:
            _relay(child, child.stdout.fileno(), client)
        except BaseException:
            _end(child)
            raise
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def _relay(child: subprocess.Popen[bytes], output: int, client: socket.socket) -> None:
    """Returns when the command has exited, though a server that it started may still hold its output open."""
    decoder, sources = codecs.getincrementaldecoder("utf-8")("replace"), [output, client.fileno()]
    while True:
        has_exited = child.poll() is not None
        ready = select.select(sources, [], [], 0 if has_exited else EXIT_POLL_S)[0]
        if client.fileno() in ready:
            raise ConnectionAbortedError("The client left during the set-up command.")
        if ready:
            # One read takes all that a pipe can hold.
            chunk = os.read(output, 1 << 20)
            client.sendall(encode({"output": decoder.decode(chunk)}) + b"\n")
            if not chunk:
                sources.remove(output)
        if has_exited:
            return


def _end(child: subprocess.Popen[bytes]) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(OSError):
            os.killpg(child.pid, number)
        with suppress(subprocess.TimeoutExpired):
            child.wait(GRACE_S)
            return
