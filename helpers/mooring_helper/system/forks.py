"""Sharing work among the host's cores. Threads cannot, since one runs Python at a time."""

from __future__ import annotations

import fcntl
import gc
import os
import select
import struct
from contextlib import ExitStack, suppress
from typing import Callable, Iterator, NoReturn, Sequence, TypeVar

T = TypeVar("T")

MAX_PROCESSES = 4
MIN_JOBS_EACH = 2
TICKET = struct.Struct("I")  # A job's index.
HEADER = struct.Struct("II")  # A job's index, and the length of its result.
MAX_TICKETS = 4096 // TICKET.size  # What any pipe takes without blocking. Further jobs are done here.
F_SETPIPE_SZ = 1031


def share_out(work: Callable[[T], bytes], jobs: Sequence[T]) -> Iterator[tuple[T, bytes]]:
    """Each job with its result, in any order. Forks do some of the jobs; what they fail to deliver is done here.

    `work` must change nothing and use no open file. Nor may it import or use SQLite: another thread may have held
    one of their locks at the fork, and the fork would wait for it for ever.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    forks = min(cores, MAX_PROCESSES, len(jobs) // MIN_JOBS_EACH) - 1
    left = dict(enumerate(jobs))
    if forks > 0:
        yield from ((left.pop(at), result) for at, result in _work_together(work, jobs, forks))
    yield from ((job, work(job)) for job in left.values())


def _work_together(work: Callable[[T], bytes], jobs: Sequence[T], forks: int) -> Iterator[tuple[int, bytes]]:
    """Whichever process is free takes the next ticket from one pipe, so a slow core holds up no other."""
    with ExitStack() as cleanup:
        tickets, issuing = os.pipe()
        cleanup.callback(os.close, tickets)
        with open(issuing, "wb") as pipe:
            pipe.write(b"".join(map(TICKET.pack, range(min(len(jobs), MAX_TICKETS)))))
        pipes = []
        with suppress(OSError):
            for _ in range(forks):
                pipes.append(_fork(work, jobs, tickets, cleanup))
        for at in _take(tickets):
            yield at, work(jobs[at])
            yield from _collect(pipes, wait=False)
        yield from _collect(pipes, wait=True)


def _take(tickets: int) -> Iterator[int]:
    return (TICKET.unpack(ticket)[0] for ticket in iter(lambda: os.read(tickets, TICKET.size), b""))


def _fork(work: Callable[[T], bytes], jobs: Sequence[T], tickets: int, cleanup: ExitStack) -> int:
    reading, writing = os.pipe()
    try:
        with suppress(OSError):
            fcntl.fcntl(writing, F_SETPIPE_SZ, 1 << 20)
        pid = os.fork()
        if pid == 0:
            _serve(work, jobs, tickets, writing)
        # Waited for after its pipe is closed, which ends a fork that still has results to write.
        cleanup.callback(_reap, pid)
    finally:
        cleanup.callback(os.close, reading)
        os.close(writing)
    return reading


def _serve(work: Callable[[T], bytes], jobs: Sequence[T], tickets: int, writing: int) -> NoReturn:
    try:
        gc.disable()  # An inherited object that is collected could close a descriptor that is now another file's.
        # It must keep neither the link nor another request's lease alive.
        os.dup2(tickets, 0)
        os.dup2(writing, 1)
        os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        with open(1, "wb") as results:
            for at in _take(0):
                result = work(jobs[at])
                results.write(HEADER.pack(at, len(result)) + result)
                results.flush()
    finally:
        os._exit(0)


def _collect(pipes: list[int], wait: bool) -> Iterator[tuple[int, bytes]]:
    """The results that have come; with `wait`, all that will. A pipe that has ended leaves the list."""
    for pipe in list(pipes):
        poll = select.poll()
        poll.register(pipe, select.POLLIN)
        try:
            while wait or poll.poll(0):
                at, length = HEADER.unpack(_read(pipe, HEADER.size))
                yield at, _read(pipe, length)
        except EOFError:
            pipes.remove(pipe)


def _read(pipe: int, length: int) -> bytes:
    data = b""
    while len(data) < length:
        chunk = os.read(pipe, length - len(data))
        if not chunk:
            raise EOFError
        data += chunk
    return data


def _reap(pid: int) -> None:
    with suppress(ChildProcessError):
        os.waitpid(pid, 0)
