"""Notices changes among a host's live threads soon, and at next to no cost while there are none.

A look reads every process and lease, and takes milliseconds. A glance only stats the few folders in which keepers,
harnesses and other helpers leave a trace of what they do. So glances are frequent, and a look follows when one differs.
Looks are also taken unprompted, for what leaves no trace, such as a process that was killed.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import NamedTuple, Set, Tuple

from ..base.errors import CannotTell
from ..base.state import state_path
from ..base.tree import Tree
from ..places.place import all_places
from ..places.sites import discover
from .occupancy import Occupancy

Stamps = Set[Tuple[object, ...]]


class Pace(NamedTuple):
    """How long to pause after some work, so that it takes no more than `share` of a core."""

    share: float
    min_s: float
    max_s: float

    def pause_s(self, cost_s: float) -> float:
        return min(self.max_s, max(self.min_s, cost_s / self.share))


GLANCES = Pace(0.003, 0.15, 1.0)
GLANCES_WITH_NOTHING_LIVE = Pace(0.001, 0.35, 1.0)
PROMPTED_LOOKS = Pace(0.1, 0.0, 2.0)
UNPROMPTED_LOOKS = Pace(0.002, 2.0, 10.0)


class Lookout:
    def __init__(self) -> None:
        self.pause_s = GLANCES.min_s  # Until `has_news` should be asked again.
        self._folders: list[tuple[Tree, str]] = []
        self._traces: Stamps = set()
        self._records: Stamps = set()
        self._live: Stamps | None = None
        self._next_prompted_s = self._next_unprompted_s = 0.0

    def has_news(self) -> bool:
        """Whether anything has changed since the last call. The first says so too."""
        before_s, now_s = time.thread_time(), time.monotonic()
        # The ledger, and the folders of the trash and of names and pins. They tell of threads that are not live.
        records = _stamps([(Tree(), state_path())])
        traces = _stamps(self._folders)
        glance_s = time.thread_time() - before_s
        has_news, self._records = records != self._records, records
        if now_s >= (self._next_unprompted_s if traces == self._traces else self._next_prompted_s):
            # A folder that only this look finds was not glanced at, so the next glance differs and covers the gap.
            self._traces = traces
            has_news |= self._look()
        self.pause_s = (GLANCES if self._live else GLANCES_WITH_NOTHING_LIVE).pause_s(glance_s)
        return has_news

    def _look(self) -> bool:
        before_s = time.thread_time()
        earlier, self._live, self._folders = self._live, set(), []
        for occupancy in map(Occupancy, all_places()):
            self._add_place(occupancy, self._live)
        cost_s, now_s = time.thread_time() - before_s, time.monotonic()
        # The first look also loads the stores' code.
        self._next_prompted_s = now_s + (0 if earlier is None else PROMPTED_LOOKS.pause_s(cost_s))
        self._next_unprompted_s = now_s + UNPROMPTED_LOOKS.pause_s(0 if earlier is None else cost_s)
        return self._live != earlier

    def _add_place(self, occupancy: Occupancy, live: Stamps) -> None:
        place = occupancy.place
        # A keeper renames each new record into its run's folder.
        self._folders.append((place.tree, f"{place.run_folder}/runs"))
        for run_id, (state, _, run) in occupancy.runs.items():
            live.add((run_id, state, run and (run.activity_ms, run.controller.get("epoch"))))
        for site in discover(place, occupancy.table):
            try:
                statuses = occupancy.statuses(site, {})
            except CannotTell:
                live.add((site.key,))
                continue
            for thread, status in statuses.items():
                live.add((site.key, thread, status.state, status.describe(site.key, thread)["activity"]))
            # A writer that has no keeper shows its activity only in its harness's files.
            if any(status.writers for status in statuses.values()):
                self._folders += [(place.tree, folder) for folder in site.store.watched_folders()]


def _stamps(folders: list[tuple[Tree, str]]) -> Stamps:
    stamps: Stamps = set()
    for tree, folder in folders:
        with suppress(OSError):
            stamps.update(_stamp(name, found) for name, found in tree.scan(folder).items())
    return stamps


def _stamp(name: str, found: os.stat_result) -> tuple[object, ...]:
    return name, found.st_ino, found.st_mtime_ns, found.st_size
