"""Carries one stream between the link and its socket, within the credit that each side has granted."""

from __future__ import annotations

import contextlib
import queue
import socket
import threading
from typing import Any, Callable

from ..system.polling import POLLOUT, Poll
from . import frames
from .failures import describe
from .streams import Stream

CHUNK_BYTES = 128 << 10
CREDIT_BYTES = frames.WINDOW_BYTES // 4


class Pump:
    def __init__(self, ident: int, stream: Stream[Any], sender: frames.Sender) -> None:
        self._id = ident
        self._sock = stream.sock
        self._work = stream.work
        self._sender = sender
        self._inbox: queue.SimpleQueue[memoryview | None] = queue.SimpleQueue()
        self._changed = threading.Condition()
        self._credit = frames.WINDOW_BYTES
        self._queued = 0  # Chunks that are in the inbox, or on their way from it.
        self._owed = 0
        self._closed = False
        self._input_ended = threading.Event()
        self._failure: BaseException | None = None
        self._threads: list[threading.Thread] = []
        self._sock.setblocking(True)

    def receive(self, kind: int, payload: bytes) -> None:
        """Takes a frame from the client. It never blocks."""
        if kind == frames.DATA:
            self._take(memoryview(payload))
        elif kind == frames.END:
            self._inbox.put(None)
        elif kind == frames.CREDIT:
            with self._changed:
                self._credit += int.from_bytes(payload, "big")
                self._changed.notify_all()
        elif kind == frames.CLOSE:
            self.close()

    def close(self) -> None:
        """Ends the stream. Input that has arrived is still delivered if the socket takes it at once."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._inbox.put(None)

    def wait(self, seconds: float | None) -> None:
        for thread in list(self._threads):
            thread.join(seconds)

    def run(self) -> None:
        """Returns when both directions have ended."""
        worker = self._start(self._run_work) if self._work else None
        self._start(self._carry_in)
        self._carry_out()
        if worker:
            worker.join()
        if self._failure:
            self._sender.send(frames.FAILED, self._id, describe(self._failure))
        elif not self._closed:
            self._sender.send(frames.END, self._id)
        if worker or self._failure:
            self.close()
        self._input_ended.wait()
        self.close()
        self.wait(None)
        self._sock.close()
        self._sender.send(frames.CLOSE, self._id)

    def _start(self, target: Callable[[], None]) -> threading.Thread:
        thread = threading.Thread(target=target, daemon=True)
        thread.start()
        self._threads.append(thread)
        return thread

    def _run_work(self) -> None:
        try:
            if self._work:
                self._work()
        except BaseException as error:
            self._failure = error

    def _take(self, chunk: memoryview) -> None:
        """What the socket takes at once skips the inbox: waking another thread would delay every key."""
        with self._changed:
            # Credit is left to `_carry_in`, since sending it can block.
            if not self._queued and not self._closed and self._owed + len(chunk) < CREDIT_BYTES:
                with contextlib.suppress(OSError):
                    sent = self._sock.send(chunk, socket.MSG_DONTWAIT)
                    self._owed += sent
                    chunk = chunk[sent:]
            if chunk:
                self._queued += 1
                self._inbox.put(chunk)

    def _carry_out(self) -> None:
        buffer = memoryview(bytearray(CHUNK_BYTES))
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._credit > 0 or self._closed)
                if self._closed:
                    return
                room = min(self._credit, CHUNK_BYTES)
            try:
                chunk = buffer[: self._sock.recv_into(buffer, room)]
            except OSError as error:
                # On a Unix socket a reset only means that the peer left some input unread.
                if self._sock.family != socket.AF_UNIX or not isinstance(error, ConnectionResetError):
                    self._failure = error
                return
            if not chunk:
                return
            with self._changed:
                self._credit -= len(chunk)
            self._sender.send(frames.DATA, self._id, chunk)

    def _carry_in(self) -> None:
        with contextlib.suppress(OSError):
            for chunk in iter(self._inbox.get, None):
                self._deliver(chunk)
                self._owed += len(chunk)
                if self._owed >= CREDIT_BYTES:
                    self._sender.send(frames.CREDIT, self._id, self._owed.to_bytes(4, "big"))
                    self._owed = 0
                with self._changed:
                    self._queued -= 1
            self._sock.shutdown(socket.SHUT_WR)
        self._input_ended.set()
        # `_carry_out` may be blocked on a quiet peer, and only a shutdown wakes it.
        with self._changed:
            self._changed.wait_for(lambda: self._closed)
        with contextlib.suppress(OSError):
            self._sock.shutdown(socket.SHUT_RDWR)

    def _deliver(self, rest: memoryview) -> None:
        while rest:
            try:
                rest = rest[self._sock.send(rest, socket.MSG_DONTWAIT) :]
            except BlockingIOError:
                if self._closed:
                    raise
                writable = Poll()
                writable.register(self._sock.fileno(), POLLOUT)
                writable.poll(250)
