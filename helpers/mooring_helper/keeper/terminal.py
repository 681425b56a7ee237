"""The harness's terminal: dtach's pty with the keeper as its only client, or a pty of the keeper's own."""

from __future__ import annotations

import fcntl
import os
import select
import socket
import struct
import termios
import time
from contextlib import suppress
from typing import Callable

from ..system.calls import PTY_INPUT_BYTES
from .loop import Loop

IUTF8 = 0o40000
# Overfilling the pty blocks dtach, which then stops reading output too.
BATCH_BYTES, UNREAD_LIMIT = PTY_INPUT_BYTES // 2, PTY_INPUT_BYTES * 3 // 4
PUSH, ATTACH = 0, 1
# Below the size from which malloc maps fresh pages for every read, be it of one byte.
READ_BYTES = 96 << 10
FLOOD_BYTES, GATHER_S = 2 << 10, 0.0005


class Terminal:
    """A pty that the keeper holds itself."""

    def __init__(self, loop: Loop, master: int, slave: int) -> None:
        self.on_output: Callable[[bytes], None] = lambda _: None
        self.on_lost: Callable[[], None] = lambda: None
        self.on_input_sent: Callable[[], None] = lambda: None
        self.slave = slave
        self.pending = bytearray()
        self.resized_s = 0.0
        self._size = (0, 0)
        self._loop = loop
        self._master = master
        self._retry_s = 0.0
        self._is_lost = False
        os.set_blocking(master, False)
        self._attributes = termios.tcgetattr(slave)
        self._attributes[0] |= IUTF8
        self.reset()
        loop.readers[master] = self._read

    def reset(self) -> None:
        termios.tcsetattr(self.slave, termios.TCSANOW, self._attributes)

    def set_size(self, rows: int, cols: int) -> None:
        if (rows, cols) != self._size:
            self._size, self.resized_s = (rows, cols), time.monotonic()
        with suppress(OSError):
            fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, cols, 0, 0))

    def type(self, data: bytes) -> None:
        self.pending += data
        self._pace()

    def has_unread_input(self) -> bool:
        return bool(self.pending or not self._is_delivered() or _count(self.slave, termios.FIONREAD))

    def has_unread_output(self) -> bool:
        return bool(select.select([self._master], [], [], 0)[0])

    def discard_input(self, limit_s: float = 5.0) -> bool:
        """Makes sure that the harness reads nothing typed so far. False if that cannot be confirmed."""
        self.pending.clear()
        deadline = time.monotonic() + limit_s
        while not self._is_lost:
            delivered = self._is_delivered()
            with suppress(termios.error):
                termios.tcflush(self.slave, termios.TCIFLUSH)
            if delivered:
                break
            if time.monotonic() > deadline:
                return False
            # dtach takes no input while its output is not read.
            if select.select([self._master], [], [], 0.001)[0]:
                self._read()
        return True

    def drain_output(self) -> None:
        """Returns once all that the harness wrote has passed through, by sending a marker after it."""
        marker, seen, deliver = f"\x1b_{os.urandom(8).hex()}\x1b\\".upper().encode(), bytearray(), self.on_output
        self.on_output = seen.extend
        with suppress(OSError, termios.error):
            termios.tcflow(self.slave, termios.TCOON)
            fd = os.open("/dev/tty", os.O_WRONLY | os.O_NONBLOCK)
            try:
                self._loop.run_until(lambda: self._is_lost or select.select([], [fd], [], 0)[1], 2.0)
                os.write(fd, marker)
                self._loop.run_until(lambda: self._is_lost or marker in seen or len(seen) > 1 << 20, 5.0)
            finally:
                os.close(fd)
        self.on_output = deliver
        deliver(bytes(seen.replace(marker, b"")))

    def _is_delivered(self) -> bool:
        return True

    def _gather(self, last_read: int) -> None:
        """A pty holds too little for output to be left in it."""

    def _push(self, data: bytes) -> int:
        return os.write(self._master, data)

    def _pace(self) -> None:
        if self._is_lost:
            self.pending.clear()
        if not self.pending:
            return
        room = min(BATCH_BYTES, UNREAD_LIMIT - _count(self.slave, termios.FIONREAD)) if self._is_delivered() else 0
        sent = 0
        if room > 0:
            with suppress(OSError):
                sent = self._push(bytes(self.pending[:room]))
        del self.pending[:sent]
        # No event tells that the harness has read, so this polls, ever more slowly, while input waits.
        self._retry_s = 0.0005 if sent else min(0.05, self._retry_s * 1.5 + 0.0005)
        if self.pending:
            self._loop.after(self._retry_s, self._pace)
        self.on_input_sent()

    def _read(self) -> None:
        try:
            data = os.read(self._master, READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if data:
            self.on_output(data)
            self._gather(len(data))
        else:
            self._is_lost = True
            self._loop.readers.pop(self._master, None)
            self.on_lost()


class DtachTerminal(Terminal):
    def __init__(self, loop: Loop, sock: socket.socket, slave: int) -> None:
        super().__init__(loop, sock.detach(), slave)
        os.write(self._master, _packet(ATTACH, b"") + _packet(PUSH, b""))
        # Until dtach has taken the ATTACH it throws output away.
        if not self.discard_input(60.0):
            raise TimeoutError("dtach does not answer")

    def _is_delivered(self) -> bool:
        return _count(self._master, termios.TIOCOUTQ) == 0

    def _gather(self, last_read: int) -> None:
        """dtach passes a flood on in pieces of 4 KiB. Taking several at once spares every later hop as many frames."""
        if FLOOD_BYTES <= last_read < READ_BYTES // 2:
            time.sleep(GATHER_S)

    def _push(self, data: bytes) -> int:
        # The empty packet at the end leaves the socket only after the others have reached the pty.
        packets = [_packet(PUSH, data[at : at + 8]) for at in range(0, len(data), 8)]
        os.write(self._master, b"".join([*packets, _packet(PUSH, b"")]))
        return len(data)


def _packet(kind: int, data: bytes) -> bytes:
    return bytes([kind, len(data)]) + data.ljust(8, b"\0")


def _count(fd: int, request: int) -> int:
    try:
        return int(struct.unpack("i", fcntl.ioctl(fd, request, b"\0\0\0\0"))[0])
    except OSError:
        return 0
