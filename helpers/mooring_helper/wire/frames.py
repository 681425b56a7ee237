"""The frames of the link. `src/hosts/wire/frames.ts` describes them."""

from __future__ import annotations

import os
import threading
from typing import Callable, Iterator

CALL, REPLY, OPENED, FAILED, DATA, END, CLOSE, CREDIT, HEARTBEAT = range(1, 10)

START = 0xFF
HEADER_BYTES = 10
MAX_PAYLOAD_BYTES = 64 << 20
WINDOW_BYTES = 1 << 20


def read_frames(read: Callable[[int], bytes]) -> Iterator[tuple[int, int, bytes]]:
    """Yields kind, id and payload, until the input ends or holds something that is no frame."""
    while True:
        header = read(HEADER_BYTES)
        length = int.from_bytes(header[6:], "big")
        if len(header) < HEADER_BYTES or header[0] != START or length > MAX_PAYLOAD_BYTES:
            return
        payload = read(length)
        if len(payload) < length:
            return
        yield header[1], int.from_bytes(header[2:6], "big"), payload


class Sender:
    """Writes whole frames, from any thread. Once the client is gone they are dropped, and `ended` is set."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._lock = threading.Lock()
        self.ended = threading.Event()

    def send(self, kind: int, ident: int, payload: bytes | memoryview = b"") -> None:
        rest = memoryview(bytes((START, kind)) + ident.to_bytes(4, "big") + len(payload).to_bytes(4, "big") + payload)
        with self._lock:
            try:
                while rest:
                    rest = rest[os.write(self._fd, rest) :]
            except OSError:
                self.ended.set()
