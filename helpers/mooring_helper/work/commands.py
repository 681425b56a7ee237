"""Commands that a client runs in a directory of the host. Each lasts no longer than its stream."""

from __future__ import annotations

import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
import termios
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from ..system.polling import POLLIN, Poll

if TYPE_CHECKING:
    from ..base import protocol

STDOUT, STDERR, STATUS = 1, 2, 255
CHUNK_BYTES = 128 << 10
LOOK_EVERY_MS = 200
GRACE_S = 2.0

# The master of each terminal that is open, by the id of its command.
_terminals: dict[str, int] = {}


class Command:
    def __init__(
        self, ident: str, argv: list[str], directory: str, env: dict[str, str], size: protocol.TerminalSize | None
    ) -> None:
        self._id = ident
        if size:
            master, slave = os.openpty()
            _terminals[ident] = master
            resize(ident, size)
            self._input, self._outputs, theirs = os.dup(master), {master: STDOUT}, [slave] * 3
            argv = [sys.executable, "-I", "-S", os.path.join(os.path.dirname(__file__), "on_terminal.py"), *argv]
        else:
            (stdin, self._input), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
            self._outputs, theirs = {out: STDOUT, err: STDERR}, [stdin, stdout, stderr]
        try:
            self._child = subprocess.Popen(
                argv,
                cwd=directory,
                env=env,
                stdin=theirs[0],
                stdout=theirs[1],
                stderr=theirs[2],
                start_new_session=True,
            )
        except BaseException:
            os.close(self._input)
            self._close_outputs()
            raise
        finally:
            for fd in set(theirs):
                os.close(fd)

    def attend(self, sock: socket.socket) -> None:
        """Carries input and output until the command has ended, or the client has gone."""
        threading.Thread(target=self._carry_in, args=(sock,), daemon=True).start()
        try:
            with suppress(ConnectionError):
                self._carry_out(sock)
                status = self._child.wait()
                _send(sock, STATUS, bytes([status if status >= 0 else 128 - status]))
        finally:
            self._close_outputs()
            self._hang_up()

    def _carry_in(self, sock: socket.socket) -> None:
        with suppress(OSError), open(self._input, "wb") as sink:
            while chunk := sock.recv(CHUNK_BYTES):
                sink.write(chunk)
                sink.flush()

    def _carry_out(self, sock: socket.socket) -> None:
        """Returns once the command has ended and its output has paused, since a job that it left may keep that open."""
        still_open = dict(self._outputs)
        while still_open:
            has_ended = self._child.poll() is not None
            poll = Poll()
            for fd in still_open:
                poll.register(fd, POLLIN)
            ready = poll.poll(0 if has_ended else LOOK_EVERY_MS)
            if has_ended and not ready:
                return
            if not ready:
                _send(sock, STDOUT, b"")  # It fails once the client has gone.
            for fd, _ in ready:
                chunk = _read(fd)
                if chunk:
                    _send(sock, still_open[fd], chunk)
                else:
                    del still_open[fd]
        while not self._ends_within(LOOK_EVERY_MS / 1000):
            _send(sock, STDOUT, b"")

    def _close_outputs(self) -> None:
        _terminals.pop(self._id, None)
        for fd in self._outputs:
            os.close(fd)

    def _hang_up(self) -> None:
        """Until it is waited for, its pid cannot be another's."""
        for number in (signal.SIGHUP, signal.SIGKILL):
            if self._child.poll() is None:
                with suppress(OSError):
                    os.killpg(self._child.pid, number)
                self._ends_within(GRACE_S)

    def _ends_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(seconds)
        return self._child.returncode is not None


def resize(ident: str, size: protocol.TerminalSize) -> None:
    """The command may have ended already."""
    with suppress(KeyError, OSError):
        fcntl.ioctl(_terminals[ident], termios.TIOCSWINSZ, struct.pack("HHHH", size["rows"], size["cols"], 0, 0))


def _read(fd: int) -> bytes:
    """A terminal that nothing has open fails, where a pipe would end."""
    try:
        return os.read(fd, CHUNK_BYTES)
    except OSError:
        return b""


def _send(sock: socket.socket, source: int, chunk: bytes) -> None:
    sock.sendall(struct.pack(">B3xI", source, len(chunk)) + chunk)
