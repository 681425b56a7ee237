"""Plans for many threads of one store that take each step together, and so share its looks and its syncs.

Each has the lease, the entry and the states that it would have alone, so any release settles it after a crash.
"""

from __future__ import annotations

from contextlib import contextmanager
from typing import Iterator

from ..plans.records import TrashEntry
from ..plans.recovery import Failure


class Batch:
    """What has become of each plan, by its entry's id. One that fails drops out, and the others go on."""

    def __init__(self) -> None:
        self.going: dict[str, TrashEntry] = {}
        self.done: list[TrashEntry] = []
        self.failures: dict[str, Exception] = {}

    @property
    def entries(self) -> list[TrashEntry]:
        return list(self.going.values())

    def fail(self, entry_id: str, error: Exception) -> None:
        self.going.pop(entry_id, None)
        self.failures[entry_id] = error

    @contextmanager
    def step_of(self, entry_id: str) -> Iterator[None]:
        try:
            yield
        except Failure as error:
            self.fail(entry_id, error)
