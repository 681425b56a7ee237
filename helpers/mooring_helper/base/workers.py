"""Doing many small things that each wait for the disk, as a sync does, or whatever frees a block."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable, Sequence, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

THREADS = 16

T = TypeVar("T")


class Workers:
    """Threads that are started only for enough work, and end with the `with` block."""

    def __init__(self) -> None:
        self._pool: Executor | None = None

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown()

    def do_each(self, work: Callable[[T], object], items: Sequence[T]) -> None:
        """In any order. After a failure some may be left undone, and others go on until the block ends."""

        def do_share(share: Sequence[T]) -> None:
            for item in share:
                work(item)

        if len(items) < THREADS:
            do_share(items)
            return
        from concurrent.futures import ThreadPoolExecutor

        self._pool = self._pool or ThreadPoolExecutor(THREADS)
        list(self._pool.map(do_share, [items[start::THREADS] for start in range(THREADS)]))


def do_each(work: Callable[[T], object], items: Sequence[T]) -> None:
    with Workers() as workers:
        workers.do_each(work, items)
