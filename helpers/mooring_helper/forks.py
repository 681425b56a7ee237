"""Sharing work among the host's cores. Threads cannot, since one runs Python at a time."""

from __future__ import annotations

import gc
import os
from contextlib import ExitStack, suppress
from typing import BinaryIO, Callable, Iterator, NoReturn, Sequence, TypeVar

T = TypeVar("T")

MAX_PROCESSES = 4
MIN_JOBS_EACH = 2


def share_out(work: Callable[[T], bytes], jobs: Sequence[T]) -> Iterator[bytes]:
    """Like `map`, with forks of this process doing some of the jobs. What a fork fails to deliver is done here.

    `work` must change nothing and use no open file. Nor may it import or use SQLite: another thread may have held
    one of their locks at the fork, and the fork would wait for it for ever.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    count = max(1, min(cores, MAX_PROCESSES, len(jobs) // MIN_JOBS_EACH))
    with ExitStack() as cleanup:
        forks = {}
        for turn in range(1, count):
            with suppress(OSError):
                forks[turn] = _fork(work, jobs[turn::count], cleanup)
        for at, job in enumerate(jobs):
            results = forks.get(at % count)
            result = _receive(results) if results else None
            yield work(job) if result is None else result


def _fork(work: Callable[[T], bytes], jobs: Sequence[T], cleanup: ExitStack) -> BinaryIO:
    reading, writing = os.pipe()
    try:
        pid = os.fork()
        if pid == 0:
            _serve(work, jobs, writing)
        cleanup.callback(_reap, pid)
    except OSError:
        os.close(reading)
        raise
    finally:
        os.close(writing)
    # Closed before the fork is waited for, which ends one that still has results to write.
    return cleanup.enter_context(open(reading, "rb"))


def _serve(work: Callable[[T], bytes], jobs: Sequence[T], writing: int) -> NoReturn:
    try:
        gc.disable()  # An inherited object that is collected could close a descriptor that is now another file's.
        # It must keep neither the link nor another request's lease alive.
        os.dup2(writing, 1)
        os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        with open(1, "wb") as results:
            for result in map(work, jobs):
                results.write(len(result).to_bytes(8, "big") + result)
                results.flush()
    finally:
        os._exit(0)


def _receive(results: BinaryIO) -> bytes | None:
    header = results.read(8)
    length = int.from_bytes(header, "big")
    result = results.read(length)
    return result if len(header) == 8 and len(result) == length else None


def _reap(pid: int) -> None:
    with suppress(ChildProcessError):
        os.waitpid(pid, 0)
