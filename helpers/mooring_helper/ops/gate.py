"""Running any command under a thread's lease."""

from __future__ import annotations

import os
import select
import socket
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from ..base.documents import Json
from ..keeper import frames
from ..runs.launching import launch
from ..system.polling import POLLHUP, POLLIN, Poll
from ..wire.streams import Stream, serve

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["run"]

CHUNK = 1 << 16


def run(params: protocol.GateRun) -> Stream[protocol.GateRunReply]:
    """The client's bytes are the command's input. Back go frames of output, each led by 1 or 2, then how it ended."""
    (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
    try:
        events = launch(params, [stdin, stdout, stderr]).events
    except BaseException:
        for fd in (to_stdin, from_stdout, from_stderr):
            os.close(fd)
        raise
    finally:
        for fd in (stdin, stdout, stderr):
            os.close(fd)

    def relay(client: socket.socket) -> None:
        threading.Thread(target=_feed, args=(client, to_stdin), daemon=True).start()
        try:
            _report(client, events, {from_stdout: b"\1", from_stderr: b"\2"})
        finally:
            events.close()  # If the command still runs, its keeper now stops it.
            os.close(from_stdout)
            os.close(from_stderr)

    return serve({}, relay)


def _feed(client: socket.socket, stdin: int) -> None:
    with suppress(OSError), open(stdin, "wb") as pipe:
        for chunk in iter(lambda: client.recv(CHUNK), b""):
            pipe.write(chunk)
            pipe.flush()


def _report(client: socket.socket, events: socket.socket, outputs: dict[int, bytes]) -> None:
    poll = Poll()
    poll.register(client.fileno(), POLLHUP)
    for fd in (events.fileno(), *outputs):
        poll.register(fd, POLLIN)
    ended: Json | None = None
    while ended is None:
        for fd, _ in poll.poll():
            if fd == client.fileno():
                return
            if fd == events.fileno():
                event = frames.receive_message(events)
                ended = event if event.get("event") == "exited" else None
            elif not _forward(client, fd, outputs[fd]):
                poll.unregister(fd)
    # Something that the command detached may hold the pipes open, so only what is in them now is taken.
    for fd, label in outputs.items():
        for _ in range(32):
            if not (select.select([fd], [], [], 0)[0] and _forward(client, fd, label)):
                break
    client.sendall(frames.message(ended))


def _forward(client: socket.socket, fd: int, label: bytes) -> bool:
    data = os.read(fd, CHUNK)
    if data:
        client.sendall(frames.frame(frames.BYTES, label + data))
    return bool(data)
