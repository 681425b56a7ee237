"""One client of the keeper. Writing to it never blocks."""

from __future__ import annotations

import socket
from collections import deque
from typing import Callable

from ..base.documents import Json, parse_object
from . import frames
from .loop import Loop

RECEIPT_BYTES = 1024


class Connection:
    def __init__(self, loop: Loop, sock: socket.socket) -> None:
        self.on_message: Callable[[Json], None] = lambda _: None
        self.on_bytes: Callable[[bytes], None] = lambda _: None
        self.on_receipt: Callable[[int], None] = lambda _: None
        self.on_drained: Callable[[], None] = lambda: None
        self.on_closed: Callable[[], None] = lambda: None
        self.backlog = 0
        self.total = 0  # Bytes ever given to `send`.
        self.gives_receipts = False
        self._unreceipted = 0
        self.is_open = True
        self._loop = loop
        self._sock = sock
        self._fd = sock.fileno()
        self._incoming = bytearray()
        self._begun = memoryview(b"")  # The rest of the frame that is on its way.
        self._waiting: deque[bytes] = deque()
        self._finishing = False
        sock.setblocking(False)
        self.set_reading(True)

    def set_reading(self, reading: bool) -> None:
        if reading and self.is_open:
            self._loop.readers[self._fd] = self._read
        elif self.is_open:
            self._loop.readers.pop(self._fd, None)

    def send(self, frame: bytes) -> None:
        if self.is_open and not self._finishing:
            self._waiting.append(frame)
            self.backlog += len(frame)
            self.total += len(frame)
            if self._fd not in self._loop.writers:
                self._write()

    def drop_backlog(self) -> None:
        """Forgets the frames that have not begun to leave."""
        self._waiting.clear()
        self.backlog = len(self._begun)

    def finish(self, last: Json) -> None:
        """Sends a last message. From now on whatever the client sends is thrown away."""
        self.on_message, self.on_bytes = lambda _: None, lambda _: None
        self.on_drained = self.close
        self.set_reading(True)
        self.send(frames.message(last))
        self._finishing = True

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._loop.readers.pop(self._fd, None)
            self._loop.writers.pop(self._fd, None)
            self._sock.close()
            self.drop_backlog()
            self.on_closed()

    def _read(self) -> None:
        try:
            data = self._sock.recv(1 << 16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self.close()
        self._incoming += data
        while self.is_open and len(self._incoming) >= frames.HEADER.size:
            kind, length = frames.HEADER.unpack_from(self._incoming)
            end = frames.HEADER.size + length
            if length > frames.MAX_PAYLOAD:
                self.close()
            if len(self._incoming) < end:
                return
            payload = bytes(self._incoming[frames.HEADER.size : end])
            del self._incoming[:end]
            if kind == frames.BYTES:
                self.on_bytes(payload)
                self._count_keys(length)
            elif kind == frames.RECEIPT and length == frames.COUNT.size:
                self.on_receipt(*frames.COUNT.unpack(payload))
            elif kind == frames.MESSAGE:
                self.on_message(parse_object(payload) or {})

    def _count_keys(self, count: int) -> None:
        self._unreceipted += count
        if self.gives_receipts and self._unreceipted >= RECEIPT_BYTES:
            self.send(frames.frame(frames.RECEIPT, frames.COUNT.pack(self._unreceipted)))
            self._unreceipted = 0

    def _write(self) -> None:
        while self._begun or self._waiting:
            if not self._begun:
                self._begun = memoryview(self._waiting.popleft())
            try:
                sent = self._sock.send(self._begun)
            except BlockingIOError:
                self._loop.writers[self._fd] = self._write
                return
            except OSError:
                # The client has gone. What it sent before that is still read, and then ends the connection.
                self._waiting.clear()
                self._begun, self.backlog = memoryview(b""), 0
                self._loop.writers.pop(self._fd, None)
                return
            self._begun = self._begun[sent:]
            self.backlog -= sent
        self._begun = memoryview(b"")
        self._loop.writers.pop(self._fd, None)
        self.on_drained()
