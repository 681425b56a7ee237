"""What a request returns to answer with a byte stream as well as a reply."""

from __future__ import annotations

from contextlib import closing, suppress
from typing import TYPE_CHECKING, Callable, Generator, Generic, TypeVar

if TYPE_CHECKING:
    import socket


Reply = TypeVar("Reply")


class Stream(Generic[Reply]):
    """Joins the client's stream to `sock`, a connected socket, which the link then owns and closes."""

    def __init__(self, reply: Reply, sock: socket.socket, work: Callable[[], None] | None = None) -> None:
        self.reply = reply
        self.sock = sock
        # Runs in a thread of its own. The stream ends cleanly only once this has returned.
        self.work = work


def serve(reply: Reply, handler: Callable[[socket.socket], None]) -> Stream[Reply]:
    """Runs `handler` on the other end of the client's stream. What it raises reaches the client as an error.

    A lost link looks to the handler like the end of its input, so it must check that what it received is whole.
    """
    import socket

    ours, theirs = socket.socketpair()

    def work() -> None:
        try:
            handler(theirs)
        finally:
            # Closing alone would do nothing while a file made from the socket is still open.
            with suppress(OSError):
                theirs.shutdown(socket.SHUT_RDWR)
            theirs.close()

    return Stream(reply, ours, work)


def lines(reply: Reply, chunks: Generator[bytes, None, None]) -> Stream[Reply]:
    """Streams what `chunks` yields, which is advanced only as fast as the client reads."""

    def write(sock: socket.socket) -> None:
        with closing(chunks):  # It lets go of its files now, not at some later collection.
            for chunk in chunks:
                sock.sendall(chunk)

    return serve(reply, write)
